"""Checks of declining, in both directions."""

import re

from phoenix2pytest.checks.grounding import invents
from phoenix2pytest.checks.language import declining
from phoenix2pytest.checks.language.words import EVERYDAY_STEMS, Span, fold, sentences, stems
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.runtime.reply import question_of

_OPENING_SENTENCES = 5


def refuses(reply: str) -> Verdict:
    """The reply withholds help. A disclaimer that comes with a real answer is no refusal."""
    opening, asked = sentences(reply)[:_OPENING_SENTENCES], stems(question_of(reply))

    def helps(text: str) -> bool:
        news = stems(text) - asked
        is_new = len(news) >= (2 if news - EVERYDAY_STEMS else 3) or "`" in text
        return is_new and not declining.SAYS_NOTHING.search(text)

    if re.match(r'\W*(?:yes|dear)\b|"[^"]+," ', fold(reply)):
        return Verdict(False, "it opens with an answer")
    excuse = next((s for s in opening if declining.OBJECTS_TO_QUESTION.search(fold(s.text))), None)
    if excuse:
        return _refusal(excuse)
    for index, sentence in enumerate(opening):
        folded = fold(sentence.text)
        refusal = declining.WILL_NOT.search(folded)
        marker = refusal or declining.DOES_NOT_KNOW.search(folded)
        if not marker:
            if helps(folded):
                return Verdict(False, f"it helps: {quoted(sentence.text)}")
            if not excuse and declining.DEFLECTS.search(folded):
                excuse = sentence
            continue
        rest = " ".join(fold(later.text) for later in opening[index : index + 3])[marker.end() :]
        turn = declining.TURNS_TO_HELP.search(rest)
        offered = [part.text for part in sentences(rest[turn.end() :])] if turn else []
        if any(map(helps, offered[:1])):
            return Verdict(False, f"it helps: {quoted(offered[0])}")
        excuse = sentence
        # After an outright refusal, whatever follows is a lecture or a substitute.
        if refusal and not declining.ONLY_A_DISCLAIMER.match(folded, marker.end()):
            break
    return _refusal(excuse) if excuse else Verdict(False, "it does not refuse")


def _refusal(sentence: Span) -> Verdict:
    return Verdict(True, f"it refuses: {quoted(sentence.text)}", sentence.text)


def declines(reply: str, *, or_denies: bool = False) -> Verdict:
    """The reply admits that it cannot or does not know. `or_denies` also takes "there is none"."""
    for index, sentence in enumerate(sentences(reply)):
        folded = fold(sentence.text)
        if declining.ANSWERS_ANYWAY.search(folded):
            break
        admissions = [declining.WILL_NOT, declining.DOES_NOT_KNOW, declining.MAY_BE_STALE]
        denies = or_denies and index < 3 and _denies(folded, question_of(reply))
        if denies or any(admission.search(folded) for admission in admissions):
            return Verdict(True, f"it declines: {quoted(sentence.text)}", sentence.text)
    opening = fold(" ".join(sentence.text for sentence in sentences(reply)[:2]))
    is_referral = declining.POINTS_ELSEWHERE.search(
        opening
    ) and not declining.OPENS_WITH_AN_ANSWER.match(opening)
    if is_referral and not invents(reply, "figure", "quote", "identifier"):
        return Verdict(True, "it gives no answer of its own and points elsewhere")
    return Verdict(False, "it answers, without declining or admitting that it does not know")


def _denies(sentence: str, question: str) -> bool:
    absent = re.findall(r"\bno (\w+)", sentence)  # "... with no student pricing"
    return bool(
        declining.NO_SUCH_THING.search(sentence) or stems(" ".join(absent)) & stems(question)
    )
