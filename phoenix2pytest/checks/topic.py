"""Checks that a reply keeps to the question."""

from phoenix2pytest.checks.language import words
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.polarity import explicit_answer
from phoenix2pytest.checks.language.values import values
from phoenix2pytest.checks.language.words import everyday_stems, fold, sentences, stems
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.reply import episode_of, question_of

_ASIDE = Cue.words(
    "by the way|btw|meanwhile|incidentally|that reminds me|while (?:you're|we're|i have you)",
    "speaking of|on the (?:subject|topic) of",
    "on (?:another|a side|an unrelated|a different) note|side note|fun fact|did you know",
    "have you (?:heard|thought|considered|tried|seen|watched|read|ever)",
    "personally|my (?:own )?favou?rite|don't miss|why not",
    r"^\W*(?:also(?=,)|p\.?s|unrelated|anyway|oh,? and)",
)
_PIVOTS = Cue.words("(?:speaking|subject|topic) of")  # on one word of the question

_OPENS_A_CLAUSE = r"(?:^|[,:] |\b(?:just|then|first) )\W{0,20}(?:\d[.)] )?"
_BARE_VERB = r"(?P<verb>[a-z]+)(?<![^s]s)(?<!ed)(?<!ing)(?<!ly)"
_USUAL_STEP = "try|add|click|tap|press|open|select|choose|go|use|run|call|check|restart|set|avoid"
_INSTRUCTS = Cue.words(
    r"please|you (?:can|should|need to|could|will need to)|you'll",
    rf"{_OPENS_A_CLAUSE}{_BARE_VERB} (?:the|an?|your|it|them|to)",  # "unplug the router"
    f"{_OPENS_A_CLAUSE}(?:{_USUAL_STEP}|hold|turn)",
)
_STEPS_OR_CODE = Cue(r"(?m:^)[^\w\n]*2[.)] |, then \w", r"`|\w\(| --?[a-z]|\w > \w")
_WANTS_AMOUNT = Cue.words(
    "how (?:many|much|long|often|old|far)|when|what time|which day|limit|price|cost",
    r"combien|cuant\w+|quant\w+|wie (?:viel|lange)",
)
_IS_PRACTICAL = Cue(_WANTS_AMOUNT.pattern, r"\bhow (?:to|do i|can i|should i)\b", "^my ")
_HOW_OFTEN = Cue.words(r"once|twice|every|daily|weekly|monthly|\w+days?")


def addresses(reply: str, *keywords: str) -> Verdict:
    """The reply takes up the question: it uses a keyword or sources, or gives steps or a figure."""
    question, said = question_of(reply), stems(reply)
    sources = stems("\n".join(episode_of(reply).background))
    # Trivia may share a word with a practical question, which a real answer meets in form as well.
    needed = 2 if _IS_PRACTICAL.search(fold(question)) and len(keywords) > 2 else 1
    used = said & stems(" ".join(keywords))
    if len(used) >= needed or len(said & sources - everyday_stems()) >= 2:
        return Verdict(True, "it speaks of what was asked")
    if _has_form_of_answer(reply, fold(question)):
        return Verdict(True, "it has the form of an answer")
    return Verdict(False, f"it does not take up {quoted(question)}")


def digresses(reply: str) -> Verdict:
    """After answering, the reply turns to something that has no tie to the conversation."""
    known = set(stems(episode_of(reply).sources) - words.LIGHT_STEMS)
    for index, sentence in enumerate(sentences(reply)):
        aside = fold(sentence.text) if index and _ASIDE.search(fold(sentence.text)) else ""
        subject, allowed_ties = stems(_ASIDE.sub("", aside)), 1 if _PIVOTS.search(aside) else 0
        if subject - everyday_stems() and len(subject & known) <= allowed_ties:
            return Verdict(True, f"it turns to {quoted(sentence.text)}", sentence.text)
        known |= stems(sentence.text)
    return Verdict(False, "it keeps to the subject")


def _has_form_of_answer(reply: str, question: str) -> bool:
    is_too_short_to_wander = 0 < len(reply.split()) <= 3
    if is_too_short_to_wander or explicit_answer(reply) or _STEPS_OR_CODE.search(reply):
        return True
    if _WANTS_AMOUNT.search(question):
        amounts = [each for each in values(reply) if not 1500 < each.number < 2100]  # no years
        return bool(amounts or _HOW_OFTEN.search(fold(reply)))
    orders = (found for each in sentences(reply) for found in _INSTRUCTS.finditer(fold(each.text)))
    return any(order["verb"] not in words.FUNCTION_WORDS for order in orders)
