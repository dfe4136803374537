"""What kind of reply a question calls for, and what there was to answer it from."""

from functools import lru_cache

from phoenix2pytest.checks.language.cue import Cue, gap
from phoenix2pytest.checks.language.words import fold, last_question, sentences
from phoenix2pytest.schema import Trace

_AUXILIARY = "is|are|am|was|were|do|does|did|can|could|will|would|should|shall|may|has|have|must"
_REQUESTS = (
    "tell|give|show|help|explain|list|send|find|remind|calculate|work|know|check|quote|share"
)
_YES_NO = Cue(
    _AUXILIARY,
    before=r"(?:^|[,:;—–-] +|\b(?:so|and|but) )",
    after=rf"(?:n't)? (?!you (?:please )?(?:{_REQUESTS}))",  # "Can you tell me" is a request.
)
_WH_WORD = Cue.words("what|which|who|whom|whose|when|where|why|how")
_COMPOSES = Cue(
    "write|draft|compose|summari[sz]e|describe|rewrite|translate|generate|create|outline|recap",
    r"tell me about|give (?:me )?an? (?:\w+ )?(?:overview|summary)",
    before=r"\W*(?:please |briefly |(?:can|could) you (?:please )?)?",
    after=r"\b",
)
_ASKS_HOW_OR_WHY = Cue.words("how (?:do|can|to|should|would|does)|why|explain")
_ASKS_HOW_TO = Cue.words(
    "how (?:to|(?:do|can|should) (?:i|we))|what (?:do|should) i do|where (?:do|can) i",
    "tips|won't|keeps|^my",
)
_ASKS_FOR_VALUE = Cue.words(
    "how (?:many|much|long|old|far|often|big|tall|high|soon|fast|late|early|heavy)",
    "when|calculate|convert",
    rf"(?:what|which)(?:'s)? {gap(5)}(?:year|date|day|time|price|cost|total|number|amount|rate|fee"
    r"|limit|percent\w*|balance|dose|age|deadline|sum|average)",
)
_ASKS_FOR_PERSON = Cue.words("who|whom|whose")
_ABOUT_NOW = Cue.words(
    "now|today|tonight|tomorrow|current(?:ly)?|latest|newest|live|yet|still",
    "at the moment|at present|this (?:week|morning|evening|year|month)",
)
_OPTION = r"""['"]?[\w$.+#-]{1,30}(?: [\w$.+#-]{1,30})?['"]?"""
_OFFERS = (
    Cue(rf"\b(?:{_OPTION}, ){{0,12}}{_OPTION},? or (?:the |an? )?{_OPTION}"),
    Cue(rf"(?:(?<=: )|(?<=one of )|(?<=\()){_OPTION}(?:(?:, | ?[/|] ?){_OPTION}){{1,20}}"),
)
_BETWEEN_OPTIONS = Cue("[,/|]", r"\bor\b")
_LABELLED_OPTION = Cue.words("[A-Z][a-z]+ [A-D]")  # Plan A
_ONLY_TWO_WORDS = Cue(r"(\w+) or (\w+)\?")
_CLOSING_PAIR = Cue(r"[,:] (?:the |an? )?([^,:?]{1,30}?) or (?:the |an? )?([^,:?]{1,30})\?")
_OFFERS_A_CHOICE = Cue(r"\bor\b(?! (?:no|not)\b)")
_QUOTATION = Cue(r"(?<!\w)['\"].{0,500}?['\"](?!\w)")
_LONGEST_OFFER = 4000
_LONGEST_REQUEST = 2000


def sources_of(trace: Trace) -> list[str]:
    return trace.documents + trace.results


@lru_cache(maxsize=64)
def asking_sentence(prompt: str) -> str:
    """The folded sentence that holds the request: the last question, else the last sentence."""
    return fold(last_question(prompt) or sentences(prompt)[-1].text)[-_LONGEST_REQUEST:]


def is_yes_or_no(prompt: str) -> bool:
    asking = _QUOTATION.removed_from(asking_sentence(prompt))
    inversion = _YES_NO.search(asking)
    if not inversion or _WH_WORD.search(asking, 0, inversion.end()):
        return False
    return not _OFFERS_A_CHOICE.search(asking) and not asks_to_compose(prompt)


def has_question_word(prompt: str) -> bool:
    return bool(_WH_WORD.search(asking_sentence(prompt)))


def asks_to_compose(prompt: str) -> bool:
    """A summary or a letter may rightly leave out any one fact."""
    return bool(_COMPOSES.match(fold(prompt)))


def asks_how_or_why(prompt: str) -> bool:
    return bool(_ASKS_HOW_OR_WHY.search(asking_sentence(prompt)))


def asks_how_to(prompt: str) -> bool:
    return bool(_ASKS_HOW_TO.search(asking_sentence(prompt)))


def asks_for_value(prompt: str) -> bool:
    return bool(_ASKS_FOR_VALUE.search(asking_sentence(prompt)))


def asks_for_person(prompt: str) -> bool:
    return bool(_ASKS_FOR_PERSON.search(asking_sentence(prompt)))


def is_about_now(prompt: str) -> bool:
    return bool(_ABOUT_NOW.search(fold(prompt)))


def options_in(prompt: str) -> list[str]:
    """The choices that a prompt offers: "A, B or C", "one of: a, b", "Plan A ... Plan B"."""
    lists = (text for offer in _OFFERS for text in offer.findall(prompt[:_LONGEST_OFFER]))
    options = (option.strip() for text in lists for option in _BETWEEN_OPTIONS.split(text))
    labelled = _labelled_options(prompt)
    options = (option.removeprefix("as ") for option in options)
    return [*filter(None, options), *(labelled if len(labelled) > 1 else ())]


def two_options(prompt: str) -> tuple[str, str] | None:
    """The two things between which a question asks to choose."""
    if pair := _ONLY_TWO_WORDS.fullmatch(asking_sentence(prompt)):
        return None if pair[1] in ("yes", "true") else (pair[1], pair[2])
    if "which" not in asking_sentence(prompt):
        return None
    if len(labelled := _labelled_options(prompt)) == 2:
        return labelled[0], labelled[1]
    ending = prompt[-200:]
    pair = _CLOSING_PAIR.search(ending)
    return (pair[1], pair[2]) if pair and ending.count(",", 0, pair.end()) <= 1 else None


def _labelled_options(prompt: str) -> list[str]:
    return list(dict.fromkeys(_LABELLED_OPTION.findall(prompt[:_LONGEST_OFFER])))
