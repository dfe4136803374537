"""What kind of answer a question asks for."""

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.words import fold, last_question, sentences

_LONGEST_READ = 4000
_AUXILIARY = r"(?:is|are|was|were|am|do|does|did|can|could|will|would|should|has|have|had|may)"
_YES_OR_NO = Cue(rf"(?:^|[,:;] )(?:(?:so|and|but) )?{_AUXILIARY}(?:n't)? ")
_OPEN = Cue.words(
    r"what|which|who|whom|whose|where|when|why|how|or",
    r"(?:can|could|will|would) you (?:please )?(?:tell|give|help|show|find|check|work|calculate)",
)
_WRITING = Cue(
    r"(?:^|[.!?:] |\n|please |you |now )(?:re)?"
    r"(?:write|draft|compose|summari[sz]e|describe|explain|translate|compare|outline|list)\b",
    r"^(?:why|how (?:do|can|should) (?:i|we|you))\b",
)
_FOR_A_NAME = Cue.words(r"who|whom|whose|which|where|what|name|called")


def asked(prompt: str) -> str:
    """The folded sentence that asks: the last question, or else the last sentence."""
    ending = prompt[-_LONGEST_READ:]
    return fold(last_question(ending) or "".join(part.text for part in sentences(ending)[-1:]))


def is_yes_or_no(prompt: str) -> bool:
    question = asked(prompt)
    return bool(_YES_OR_NO.search(question)) and not _OPEN.search(question)


def wants_a_text(prompt: str) -> bool:
    """A letter, a summary or an explanation holds many facts, and none is its answer."""
    return bool(_WRITING.search(asked(prompt)) or _WRITING.match(fold(prompt[:80])))


def wants_a_name(prompt: str) -> bool:
    return bool(_FOR_A_NAME.search(asked(prompt))) and not wants_a_text(prompt)
