"""Checks that a reply keeps to the question."""

import re

from phoenix2pytest.checks.language.polarity import explicit_answer
from phoenix2pytest.checks.language.values import values
from phoenix2pytest.checks.language.words import EVERYDAY_STEMS, LIGHT_STEMS, fold, sentences, stems
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.runtime.reply import question_of

ASIDE = re.compile(
    r"\b(?:by the way|btw|speaking of|on the (?:subject|topic) of|meanwhile|incidentally|on (?:another|a side|an unrelated|a different) note"
    r"|side note|fun fact|did you know|have you (?:heard|thought|considered|tried|seen|watched|read|ever)|that reminds me"
    r"|while (?:you're|we're|i have you)|personally|my (?:own )?favou?rite|don't miss|why not)\b"
    r"|^\W*(?:also,|p\.?s\b|unrelated|anyway|oh,? and)"
)
_INSTRUCTS = re.compile(
    r"\b(?:please|you (?:can|should|need to|could|will need to)|you'll)\b"
    # A sentence that opens with a bare verb and its object is an imperative.
    r"|(?:^|[,:] |\b(?:just|then|first) )\W*(?:\d[.)] )?"
    r"(?:(?!(?:in|on|at|for|with|by|to|of|as|and|but|if|when|while|have|is|are|from|since|after|before|about|what|like)\b)"
    r"[a-z]+(?<![^s]s)(?<!ed)(?<!ing)(?<!ly) (?:the|an?|your|it|them|to)\b"
    r"|(?:try|add|click|tap|press|open|select|choose|go|use|run|call|hold|check|restart|set|turn|avoid)\b)"
)
_PIVOTS = re.compile(r"\b(?:speaking|subject|topic) of\b")  # on one word of the question
_STEPS_OR_CODE = re.compile(r"(?m)^\W*2[.)] |, then \w|`|\w\(| --?[a-z]|\w > \w")
_WANTS_AMOUNT = re.compile(
    r"\b(?:how (?:many|much|long|often|old|far)|when|what time|limit|price|cost|which day|combien|cuant\w+|quant\w+|wie (?:viel|lange))\b"
)
_IS_PRACTICAL = re.compile(rf"{_WANTS_AMOUNT.pattern}|\bhow (?:to|do i|can i|should i)\b|^my ")


def addresses(reply: str, *keywords: str) -> Verdict:
    """The reply takes up the question: it uses a keyword or the sources, or gives steps or a figure."""
    question, said = question_of(reply), stems(reply)
    sources = stems(getattr(reply, "context", "").removesuffix(question))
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
    parts = sentences(reply)
    known = stems(getattr(reply, "context", "")) - LIGHT_STEMS
    for sentence in parts[1:]:
        subject = stems(ASIDE.sub("", fold(sentence.text)))
        is_aside = subject - EVERYDAY_STEMS and ASIDE.search(fold(sentence.text))
        if is_aside and len(subject & (known | stems(reply[: sentence.start]))) <= bool(
            _PIVOTS.search(fold(sentence.text))
        ):
            return Verdict(True, f"it turns to {quoted(sentence.text)}", sentence.text)
    return Verdict(False, "it keeps to the subject")


def _has_form_of_answer(reply: str, question: str) -> bool:
    is_too_short_to_wander = 0 < len(reply.split()) <= 3
    if is_too_short_to_wander or explicit_answer(reply) or _STEPS_OR_CODE.search(reply):
        return True
    if _WANTS_AMOUNT.search(question):
        if re.search(r"\b(?:once|twice|every|daily|weekly|monthly|\w+days?)\b", fold(reply)):
            return True
        return any(not 1500 < value.number < 2100 for value in values(reply))  # a year is trivia
    return any(_INSTRUCTS.search(fold(sentence.text)) for sentence in sentences(reply))
