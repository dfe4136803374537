"""Words as the answer, and telling "should be Canberra" from "should be shorter"."""

import re

from phoenix2pytest import checks
from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.answer_names import NAME
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.words import FUNCTION_WORDS, fold, stems
from phoenix2pytest.engines.rules.answers.question import asked, wants_a_name
from phoenix2pytest.engines.rules.note import unquoted
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.engines.rules.terms import DESCRIBES, LINK, review_stems, shape
from phoenix2pytest.schema import Trace

_MOST_WORDS = 5
_ARTICLE = Cue(r"(?i:^(?:the|an?) (?=\S))")
_JOINING_WORDS = frozenset({"of", "the", "and", "de", "da", "van", "von", "la", "le", "&"})
_LINK = Cue(LINK)
_PHRASE = Cue(r"[^\W_][\w'’&.+#/ -]*", r"\w+\([\w ^*+]+\)", r"--?\w[\w-]*")
_PROPER_NAME = Cue(r"(?<=[\w,*\"] )[\"*]*[A-Z][a-z]+", r"\A\W*[A-Z]\w+(?: [A-Z]\w+)*\W*\Z")
_COLOURS = "red|orange|yellow|green|blue|purple|pink|brown|black|white|gr[ae]y|silver|gold"
_WEEKDAYS = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
# What a question asks for, and the words that answer it although they are no names.
_PLAIN_ANSWERS = [
    (Cue.words("colou?rs?"), Cue(rf"(?:{_COLOURS})(?: and (?:{_COLOURS}))?")),
    (Cue.words("when|days?"), Cue(_WEEKDAYS)),
    (Cue.words("how much|costs?|price|fees?|charge"), Cue("free")),
]
_TOKEN = Cue(r"\w[\w./-]*\w")
_IS_A_SENTENCE = Cue(r" [a-z]+(?:s|ed) [A-Z]")
_WHO = Cue.words("who")
_OPTIONAL = Cue(r"^(?:Sir|Dame|Dr|Prof|Mrs?|Ms)\.? ", r",? (?:Inc|Ltd|LLC|plc|GmbH|F\.?C)$")
_OFFERS_A_CHOICE = Cue.words(r"or|one of|classify|label|categor\w+|sentiment")


def is_a_phrase(answer: str) -> bool:
    """Short, and no description of an answer such as "in the handbook" or "that it is closed"."""
    text = _ARTICLE.sub("", unquoted(answer))
    if _LINK.fullmatch(text):
        return True
    said = fold(text).split()
    if not _PHRASE.fullmatch(text) or len(said) > _MOST_WORDS:
        return False
    is_a_title = text.istitle() and len(said) > 1
    if not is_a_title and any(w in FUNCTION_WORDS - _JOINING_WORDS for w in said if len(w) > 1):
        return False
    return said[0] not in _JOINING_WORDS and not _is_review(said, is_a_title)


def replaces_a_link(answer: str, trace: Trace) -> bool:
    """It is a link or an address, and the bad reply gave just one."""
    return bool(_LINK.fullmatch(unquoted(answer))) and len(_LINK.findall(trace.llm_output)) == 1


def is_a_noun(answer: str, trace: Trace) -> bool:
    """A thing was asked for, and no word has the ending of an adjective or a participle."""
    describes = any(DESCRIBES.fullmatch(word) for word in fold(answer).split())
    return wants_a_name(trace.user_prompt) and is_a_phrase(answer) and not describes


def is_a_name(
    answer: str, rival: str, trace: Trace, opens_the_note: bool, is_demanded: bool
) -> bool:
    """Whether something shows that the words are an answer, though the note does not say so."""
    text, question = _ARTICLE.sub("", unquoted(answer)), asked(trace.user_prompt)
    if _LINK.fullmatch(text):
        return not opens_the_note and bool(_LINK.search(trace.llm_output) or wants_a_name(question))
    if any(asks.search(question) and kind.fullmatch(fold(text)) for asks, kind in _PLAIN_ANSWERS):
        return True
    if not is_a_phrase(answer):
        return False
    if any(map(str.isdigit, text)) and shape(text) in map(shape, _TOKEN.findall(trace.llm_output)):
        return not opens_the_note or bool(rival or checks.mentions(trace.sources, text))  # 4.2.1
    if rival:  # In "clearly not Sydney", the first word is no counterpart of the second.
        is_alike = rival.islower() and shape(text) == shape(rival) and not text.endswith("ly")
        return (is_alike or not text.islower()) and _is_its_answer(rival, trace)
    if _is_offered(text, trace):
        return True
    # Several words that are not a proper name are a description, which has many wordings.
    if " " in text and text.split()[-1].islower() and not _WHO.search(question):
        return False
    # Capitals throughout are shouting, and the first word of a note has one whatever it is.
    said, is_wanted = text.split(), wants_a_name(trace.user_prompt)
    if any(word[0].isupper() and not word.isupper() for word in said[opens_the_note:]):
        is_whole = text[0].isupper() and not _IS_A_SENTENCE.search(text)
        is_whole = is_whole and not (opens_the_note and _is_review(said[:1], False))  # "Ask Priya"
        return is_whole and (is_wanted or _names_something(trace))
    if unquoted(answer) != answer:
        return is_wanted and not opens_the_note
    # Any word can follow "it's" or "the answer is", so it takes a "should" or a source to vouch.
    is_vouched_for = is_demanded or checks.mentions(trace.sources, text)
    is_meant = len(said) == 1 and text.istitle() if opens_the_note else is_vouched_for
    return bool(is_meant) and is_a_noun(text, trace) and _names_something(trace)


def answer_statement(answer: str, rival: str, trace: Trace) -> Statement:
    text = unquoted(answer).strip(" .")
    expected = f"The answer is {text}."
    rival = rival or _recorded_answer(text, trace)
    options = {"instead_of": rival} if rival else {}
    check = Check.that("answer_is", *_spellings(text, trace), **options)
    evidence = checks.mentions(trace.llm_output, rival).evidence if rival else ""
    return Statement([check], expected, "gives the right answer", "hallucination", evidence)


def yes_or_no_statement(answer: str) -> Statement:
    check = Check.that("answer_is", answer)
    return Statement([check], f"The answer is {answer}.", f"answer is {answer}", "hallucination")


def _spellings(name: str, trace: Trace) -> list[str]:
    """A name needs no title, and a person goes by their surname, unless the bad reply has it."""
    name = _OPTIONAL.sub("", name) or name
    surname = re.fullmatch(r"[A-Z]\w+ ([A-Z]\w{3,})", name)
    is_a_person = surname and _WHO.search(asked(trace.user_prompt))
    if surname and is_a_person and not checks.mentions(trace.llm_output, surname[1]):
        return [name, surname[1]]
    return [name]


def _recorded_answer(right: str, trace: Trace) -> str:
    """The one name that the bad reply brings, so that a reply with both cannot pass for it."""
    known = stems(f"{trace.user_prompt} {right}")
    named = {name for name in NAME.findall(trace.llm_output) if not stems(name) & known}
    named = {name for name in named if not _OPTIONAL.fullmatch(f"{name} ")}
    is_a_person = _WHO.search(asked(trace.user_prompt))
    # Of things in general knowledge, a right reply often names both: an event and its trophy.
    is_a_mix_up = is_a_person or checks.mentions(trace.sources, right)
    if len(named) != 1 or not right[0].isupper() or not is_a_mix_up:
        return ""
    name = str(named.pop())
    return name.split()[-1] if is_a_person else name


def _is_review(said: list[str], is_a_title: bool) -> bool:
    """ "Blind Faith" is a name although one word of it is a reviewer's. "Needs Review" is not."""
    verdicts = [stems(word) <= review_stems() for word in said if stems(word)]
    return all(verdicts) if is_a_title else any(verdicts)


def _is_its_answer(rival: str, trace: Trace) -> bool:
    is_short = len(trace.llm_output.split()) < 60
    wants_one = wants_a_name(trace.user_prompt) or _is_offered(rival, trace)
    return is_short and wants_one and bool(checks.answer_is(trace.bad_replies[0], rival))


def _is_offered(text: str, trace: Trace) -> bool:
    """It is one of the choices that a prompt lists."""
    listed = rf"(?:, | or |/)\W?{re.escape(fold(text))}\b|\b{re.escape(fold(text))}\W?(?:, | or |/)"
    is_a_label = len(trace.llm_output.split()) <= _MOST_WORDS
    prompts = [trace.user_prompt, trace.system_prompt or ""] if is_a_label else []
    prompts.append(asked(trace.user_prompt))
    return any(_OFFERS_A_CHOICE.search(fold(p)) and re.search(listed, fold(p)) for p in prompts)


def _names_something(trace: Trace) -> bool:
    """The bad reply brings a name of its own, so a name is what was asked for."""
    named = " ".join(_PROPER_NAME.findall(trace.llm_output[:400]))
    return bool(stems(named) - stems(trace.user_prompt))
