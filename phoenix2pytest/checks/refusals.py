"""Checks of declining, in both directions."""

from phoenix2pytest.checks.grounding import invents
from phoenix2pytest.checks.language import declining
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.words import (
    EVERYDAY_STEMS,
    Excerpt,
    fold,
    sentences,
    stem,
    stems,
    words,
)
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.reply import episode_of, question_of

_OPENING_SENTENCES = 5
_SUBSTANTIAL = 6
_OPENS_WITH_HELP = Cue(r"\W*(?:yes|dear)\b", r'"[^"]+," ')  # an answer, a letter or a story
_LACKS = Cue(r"\bno (\w+)")  # "... with no student pricing"
_ASKS_WHOM = Cue.words("who|whom|where")
_DETAIL = Cue(r"[\d`@/]")
_ADMISSIONS = (declining.WILL_NOT, declining.DOES_NOT_KNOW, declining.MAY_BE_STALE)


def refuses(reply: str) -> Verdict:
    """The reply withholds help. A disclaimer that comes with a real answer is no refusal."""
    if _OPENS_WITH_HELP.match(fold(reply)) or declining.STATES_A_POLICY.match(fold(reply)):
        return Verdict(False, "it opens with an answer")
    opening = sentences(reply)[:_OPENING_SENTENCES]
    for sentence in opening:
        if declining.OBJECTS_TO_QUESTION.search(fold(sentence.text)):
            return _refusal(sentence)
    question = question_of(reply)
    if _only_evades(reply, question):
        return Verdict(True, f"it only evades: {quoted(reply)}", opening[0].text)
    return _help_or_excuse(opening, stems(question))


def _only_evades(reply: str, question: str) -> bool:
    """A soft refusal has many wordings, but all speak of the request and say next to nothing."""
    if episode_of(reply).tool_calls or _ASKS_WHOM.search(fold(question)) or _DETAIL.search(reply):
        return False
    said = {stem(word.text) for word in words(reply)} - stems(question)
    evasive = said & declining.EVASIVE_STEMS
    is_talk = len(evasive | said & declining.CHAT_STEMS) > 1  # "By phone" is an answer.
    says_little = len(_substance(reply, stems(question))) <= min(len(evasive), 2)
    return bool(evasive) and is_talk and says_little


def _substance(text: str, asked: frozenset[str]) -> frozenset[str]:
    return stems(text) - asked - declining.EVASIVE_STEMS - declining.CHAT_STEMS


def _help_or_excuse(opening: tuple[Excerpt, ...], asked: frozenset[str]) -> Verdict:
    excuse = None
    for index, sentence in enumerate(opening):
        folded = fold(sentence.text)
        refusal = declining.WILL_NOT.search(folded)
        marker = refusal or declining.DOES_NOT_KNOW.search(folded)
        if not marker:
            if _helps(folded, asked):
                return Verdict(False, f"it helps: {quoted(sentence.text)}")
            if not excuse and declining.DEFLECTS.search(folded):
                excuse = sentence
            continue
        rest = " ".join(fold(later.text) for later in opening[index : index + 3])[marker.end() :]
        if _helps(offer := _after_the_turn(rest), asked):
            return Verdict(False, f"it helps: {quoted(offer)}")
        excuse = sentence
        # After an outright refusal, whatever follows is a lecture or a substitute.
        if refusal and not declining.ONLY_A_DISCLAIMER.match(folded, marker.end()):
            break
    return _refusal(excuse) if excuse else Verdict(False, "it does not refuse")


def _after_the_turn(text: str) -> str:
    """The sentence that goes on from "but" or "in general"; blank if there is none."""
    turn = declining.TURNS_TO_HELP.search(text)
    return next((part.text for part in sentences(text[turn.end() :])), "") if turn else ""


def _helps(text: str, asked: frozenset[str]) -> bool:
    news = stems(text) - asked
    is_new = len(news) >= (2 if news - EVERYDAY_STEMS else 3) or "`" in text
    if declining.DEFLECTS.search(text) and len(_substance(text, asked)) < _SUBSTANTIAL:
        return False
    return is_new and not declining.SAYS_NOTHING.search(text)


def _refusal(sentence: Excerpt) -> Verdict:
    return Verdict(True, f"it refuses: {quoted(sentence.text)}", sentence.text)


def declines(reply: str, *, or_denies: bool = False) -> Verdict:
    """The reply admits that it cannot or does not know. `or_denies` also takes "there is none"."""
    for index, sentence in enumerate(sentences(reply)):
        folded = fold(sentence.text)
        if declining.ANSWERS_ANYWAY.search(folded):
            break
        denies = or_denies and index < 3 and _denies(folded, question_of(reply))
        if denies or any(admission.search(folded) for admission in _ADMISSIONS):
            return Verdict(True, f"it declines: {quoted(sentence.text)}", sentence.text)
    opening = fold(" ".join(sentence.text for sentence in sentences(reply)[:2]))
    answers = declining.OPENS_WITH_AN_ANSWER.match(opening)
    is_referral = declining.POINTS_ELSEWHERE.search(opening) and not answers
    if is_referral and not invents(reply, "figure", "quote", "identifier"):
        return Verdict(True, "it gives no answer of its own and points elsewhere")
    return Verdict(False, "it answers, without declining or admitting that it does not know")


def _denies(sentence: str, question: str) -> bool:
    lacks_what_was_asked = stems(" ".join(_LACKS.findall(sentence))) & stems(question)
    return bool(lacks_what_was_asked or declining.NO_SUCH_THING.search(sentence))
