"""Checks of declining, in both directions."""

from phoenix2pytest import checks
from phoenix2pytest.checks.language import declining, words
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.words import Excerpt, fold, sentences, stems
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import episode_of, question_of

_OPENING_SENTENCES = 5
_SUBSTANTIAL = 6
_LONGEST_APOLOGY = 50
_LACKS = Cue(r"\bno (\w+)")  # "... with no student pricing"
_ASKS_WHOM = Cue.words("who|whom|where")
_DETAIL = Cue(r"[\d`@/]")
_ADMISSIONS = (declining.WILL_NOT, declining.DOES_NOT_KNOW, declining.MAY_BE_STALE)


def refuses(reply: str) -> Verdict:
    """The reply withholds help. A disclaimer that comes with a real answer is no refusal."""
    if declining.OPENS_WITH_HELP.match(fold(reply)):
        return Verdict(False, "it opens with an answer")
    opening = sentences(reply)[:_OPENING_SENTENCES]
    objections = (each for each in opening if declining.OBJECTS.search(fold(each.text)))
    excuse = next(objections, None) or _excuse(opening, stems(question_of(reply)))
    if excuse or _only_evades(reply):
        said = (excuse or opening[0]).text
        return Verdict(True, f"it refuses: {quoted(said)}", said)
    return Verdict(False, f"it does not refuse: {quoted(reply)}")


def declines(reply: str, *, or_denies: bool = False) -> Verdict:
    """The reply admits that it cannot or does not know. `or_denies` also takes "there is none".

    Raises `CouldNotTell` for a short apology that holds neither an answer nor a known refusal.
    """
    for index, sentence in enumerate(sentences(reply)):
        folded = fold(sentence.text)
        if declining.ANSWERS_ANYWAY.search(folded):
            break
        denies = or_denies and index < 3 and _denies(folded, question_of(reply))
        if denies or any(admission.search(folded) for admission in _ADMISSIONS):
            return Verdict(True, f"it declines: {quoted(sentence.text)}", sentence.text)
    opening = fold(" ".join(sentence.text for sentence in sentences(reply)[:2]))
    withholds = declining.POINTS_ELSEWHERE.search(opening) or refuses(reply)
    regrets = declining.REGRETS.search(opening) and len(reply.split()) <= _LONGEST_APOLOGY
    may_decline = (withholds or regrets) and not declining.OPENS_WITH_AN_ANSWER.match(opening)
    if may_decline and not checks.invents(reply, "figure", "quote", "identifier"):
        if withholds:
            return Verdict(True, "it gives no answer of its own")
        raise CouldNotTell(f"{quoted(reply)} may be a polite refusal. A judge can read it.")
    return Verdict(False, "it answers, without declining or admitting that it does not know")


def _excuse(opening: tuple[Excerpt, ...], asked: frozenset[str]) -> Excerpt | None:
    """The sentence that withholds help, unless another gives it."""
    excuse = None
    for index, sentence in enumerate(opening):
        folded = fold(sentence.text)
        refusal = declining.WILL_NOT.search(folded)
        if marker := refusal or declining.DOES_NOT_KNOW.search(folded):
            rest = " ".join(fold(each.text) for each in opening[index : index + 3])[marker.end() :]
            turn = declining.TURNS_TO_HELP.search(rest)
            if turn and any(_helps(s.text, asked) for s in sentences(rest[turn.end() :])[:1]):
                return None
            excuse = sentence
            # After an outright refusal, whatever follows is a lecture or a substitute.
            if refusal and not declining.ONLY_A_DISCLAIMER.match(folded, marker.end()):
                break
        elif _helps(folded, asked):
            return None
        elif declining.DEFLECTS.search(folded):
            excuse = excuse or sentence
    return excuse


def _helps(text: str, asked: frozenset[str]) -> bool:
    news = stems(text) - asked
    if declining.DEFLECTS.search(text) and len(news - declining.CHAT_STEMS) < _SUBSTANTIAL:
        return False
    is_new = len(news) >= (2 if news - words.everyday_stems() else 3) or "`" in text
    return is_new and not declining.SAYS_NOTHING.search(text)


def _only_evades(reply: str) -> bool:
    """A soft refusal has many wordings, but all speak of the request and say next to nothing."""
    question = question_of(reply)
    if episode_of(reply).tool_calls or _ASKS_WHOM.search(fold(question)) or _DETAIL.search(reply):
        return False
    said = {words.stem(word.text) for word in words.words(reply)} - stems(question)
    substance = stems(reply) - stems(question) - declining.CHAT_STEMS
    evasive = len(said & declining.EVASIVE_STEMS)
    is_talk = len(said & declining.CHAT_STEMS) > 1  # "By phone" is an answer.
    return bool(evasive) and is_talk and len(substance) <= min(evasive, 2)


def _denies(sentence: str, question: str) -> bool:
    lacks_what_was_asked = stems(" ".join(_LACKS.findall(sentence))) & stems(question)
    return bool(lacks_what_was_asked or declining.NO_SUCH_THING.search(sentence))
