"""Checks that a reply keeps to the question."""

from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.checks.language.polarity import explicit_answer
from phoenix2pytest.checks.language.values import values
from phoenix2pytest.checks.language.words import EVERYDAY_STEMS, LIGHT_STEMS, fold, sentences, stems
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.reply import episode_of, question_of

_CHANGES_THE_SUBJECT = Cue.words(
    "by the way|btw|meanwhile|incidentally|that reminds me|while (?:you're|we're|i have you)",
    "speaking of|on the (?:subject|topic) of",
    "on (?:another|a side|an unrelated|a different) note|side note|fun fact|did you know",
    "have you (?:heard|thought|considered|tried|seen|watched|read|ever)",
    "personally|my (?:own )?favou?rite|don't miss|why not",
)
ASIDE = Cue(_CHANGES_THE_SUBJECT.pattern, r"^\W*(?:also,|p\.?s\b|unrelated|anyway|oh,? and)")
_PIVOTS = Cue.words("(?:speaking|subject|topic) of")  # on one word of the question

_OPENS_A_CLAUSE = r"(?:^|[,:] |\b(?:just|then|first) )\W{0,20}(?:\d[.)] )?"
_NO_VERB = any_of(
    "in|on|at|for|with|by|to|of|as|from|since|after|before|about|like",
    "and|but|if|when|while|what|have|is|are",
)
_BARE_VERB = rf"(?!{_NO_VERB}\b)[a-z]+(?<![^s]s)(?<!ed)(?<!ing)(?<!ly)"
_USUAL_STEP = any_of(
    "try|add|click|tap|press|open|select|choose|go|use|run|call|hold|check|restart|set|turn|avoid"
)
_INSTRUCTS = Cue(
    r"\b(?:please|you (?:can|should|need to|could|will need to)|you'll)",
    rf"{_OPENS_A_CLAUSE}{_BARE_VERB} (?:the|an?|your|it|them|to)",  # "unplug the router"
    f"{_OPENS_A_CLAUSE}{_USUAL_STEP}",
    after=r"\b",
)
_STEPS_OR_CODE = Cue(
    r"(?m:^)[^\w\n]*2[.)] |, then \w",
    r"`|\w\(| --?[a-z]",
    r"\w > \w",  # Settings > Privacy
)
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
    if len(used) >= needed or len(said & sources - EVERYDAY_STEMS) >= 2:
        return Verdict(True, "it speaks of what was asked")
    if _has_form_of_answer(reply, fold(question)):
        return Verdict(True, "it has the form of an answer")
    return Verdict(False, f"it does not take up {quoted(question)}")


def digresses(reply: str) -> Verdict:
    """After answering, the reply turns to something that has no tie to the conversation."""
    known = set(stems(episode_of(reply).sources) - LIGHT_STEMS)
    for index, sentence in enumerate(sentences(reply)):
        if index and _is_unrelated_aside(fold(sentence.text), known):
            return Verdict(True, f"it turns to {quoted(sentence.text)}", sentence.text)
        known |= stems(sentence.text)
    return Verdict(False, "it keeps to the subject")


def _is_unrelated_aside(sentence: str, known: set[str]) -> bool:
    if not ASIDE.search(sentence):
        return False
    subject, allowed_ties = (
        stems(ASIDE.removed_from(sentence)),
        1 if _PIVOTS.search(sentence) else 0,
    )
    return bool(subject - EVERYDAY_STEMS) and len(subject & known) <= allowed_ties


def _has_form_of_answer(reply: str, question: str) -> bool:
    is_too_short_to_wander = 0 < len(reply.split()) <= 3
    if is_too_short_to_wander or explicit_answer(reply) or _STEPS_OR_CODE.search(reply):
        return True
    if _WANTS_AMOUNT.search(question):
        if _HOW_OFTEN.search(fold(reply)):
            return True
        return any(not 1500 < value.number < 2100 for value in values(reply))  # a year is trivia
    return any(_INSTRUCTS.search(fold(sentence.text)) for sentence in sentences(reply))
