"""The demands of the prompts and of `response_format` that apply to the whole reply."""

from collections.abc import Iterator
from functools import lru_cache

from phoenix2pytest import checks
from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.words import fold, sentences
from phoenix2pytest.engines.rules.formats.grammar import (
    FormatDemand,
    demands_in,
    syntax_demand,
    without,
)
from phoenix2pytest.engines.rules.note import masked
from phoenix2pytest.schema import Trace

_LONGEST_SENTENCE = 400
_REPLY = r"(?:responses?|repl(?:y|ies)|answers?|outputs?)"
_INSTRUCTS = Cue(
    r"answer|reply|respond|write|rewrite|give|return|output|keep|use|limit|make|list|format|put",
    r"summari[sz]e|describe|explain|tell|provide|include|avoid|refrain|wrap|end|finish|start|begin",
    r"create|draft|compose|generate|convert|extract|do not|don'?t|never|no|only|just|nothing|stay",
    r"at (?:most|least)|max\w*|exactly|under|in|plain|json|number|\d+",
    r"(?:can|could) you|you (?:must|should|are not allowed|may only|always|never|only)",
    rf"(?:your|the|all|every) (?:entire |whole )?{_REPLY} (?:must|should|has to|needs? to|are)",
    r"(?:it|there) (?:must|should)",
    before=r"[\W\d]*?(?:(?:please|always|also|and|now|important:|note:) )*",
    after=r"\b",
)
_CONDITION = Cue(r"[\W\d]*(?:if|when|whenever|for|on) [^,]{1,120}, (?:then )?")
_IS_LOOSE_OR_OF_A_PART = Cue.words(
    r"if|when|whenever|unless|except|where|otherwise|either",
    r"for (?:\w+ ){1,2}(?:questions|requests)",
    r"try|aim|ideally|prefer\w*|usually|generally|typically|default|possible|may(?! only)|e\.g",
    r"example|such as|how to|function|script|program|code that|called|titled|says|said",
    rf"(?:each|every|per)(?! {_REPLY}| message)|titles?|headlines?|subject",
    r"sections?|fields?|values?",
    r"first|second|last|final|intro\w*|conclusion|caption|names?|column|inside|followed|then",
    r"and (?:a|an|add|give|list|include|explain|provide|write|suggest)|plus|versions|options",
    r"words|sentences|paragraphs|some|few|times|twice|once|separat\w+",
)
# What may stand on either side of a demand that is about the whole reply.
_LEADS_TO_A_COUNT = Cue(
    r"^\W*(?:please )?|[,:(] ?|  ",
    r"\b(?:in|using|use|be|have|has|contain|include|write|give(?: me)?|and|is|stay|list) ",
    r"(?<!start )(?<!begin )(?<!end )(?<!open )(?<!finish )\bwith |(?<!mum )(?<!total )\bof ",
    rf"\b(?:keep|make) (?:it|(?:(?:your|the|all|every) )?{_REPLY}) ",
    after=r"(?:(?:an?|only|just) )?\Z",
)
_CLOSES = Cue(
    r" *(?:$|[.,;:!?)])|  ",
    r" (?:and|please|only|about|on|that|why|how|explaining|describing|summari[sz]ing)\b",
    rf" (?:(?:anywhere )?in (?:your|the) (?:entire |whole )?{_REPLY}|at all|in total|with no)",
    r" (?:summary|answer|reply|response|poem|story|essay|description|email|review|explanation)\b",
)
_ADDS_A_PART = Cue.words(
    r"followed by|(?:then|also|and) (?:add|list|give|explain|provide|write|suggest)|after that",
    r"repeat the|two (?:different|versions)|separat\w+|divider|between (?:them|the|each)",
)
_NAMES_A_SYNTAX = Cue.words("json|yaml|xml|csv")
_IS_NEGATED = Cue(
    r"\b(?:not|never|no|without|avoid|instead of|rather than)\b|n'?t\b",
    after=r"(?:(?! and | but )[^,;:])*\Z",
)
_INTRODUCES_MATERIAL = Cue(
    r"\b(?:this|these|following|below|here(?: is|'s)|e-?mail|text|message|document)\b"
    r"[^\n:]{0,60}:\s"
)
_FORBIDS_FENCES = Cue.words(r"raw|no (?:markdown|code|other text)|nothing (?:but|else)|only")
_ALLOWS_FENCES = Cue(
    r"```", r"(?<!no )(?<!not use )(?<!without )\b(?:(?:code|json) block|markdown ticks)"
)
# A user who speaks of the topic may have set the system prompt's demand aside.
_RAISES = {
    "length": Cue.words(r"words?|sentences?|paragraphs?|detail\w*|long\w*|essay"),
    "language": Cue.words(r"translat\w+|language|in [A-Z]\w+"),
    "markdown": Cue.words(r"markdown|table|bold|code"),
}


def instructions(trace: Trace, minds_fences: bool = False) -> list[FormatDemand]:
    request, system = _without_material(trace.user_prompt), trace.system_prompt or ""
    from_user = [each for each in _instructions(request) if not each.is_conditional]
    turns = [request, *(turn.content for turn in trace.history if turn.role == "user")]
    raised = {topic for topic, cue in _RAISES.items() if any(map(cue.search, turns))}
    raised |= {each.topic for each in from_user}
    from_system = _instructions(system)
    found = [each for each in from_system if each.topic not in raised] + from_user
    # Only a program minds code fences, and only the system prompt speaks for one.
    is_raw = _FORBIDS_FENCES.search(fold(request)) or any(d.topic == "syntax" for d in from_system)
    is_raw = is_raw and not _ALLOWS_FENCES.search(fold(f"{system}\n{request}"))
    return found if is_raw or minds_fences else list(map(fenced, found))


def response_format(trace: Trace) -> FormatDemand | None:
    wanted = trace.response_format or {}
    if not str(wanted.get("type")).startswith("json"):
        return None
    holder = wanted.get("json_schema", wanted)
    schemas = (
        [holder["schema"]]
        if isinstance(holder, dict) and isinstance(holder.get("schema"), dict)
        else []
    )
    try:
        checks.is_json("{}", *schemas)
    except ValueError:  # The schema cannot be checked, but the reply must still be JSON.
        schemas = []
    does, name = "is the JSON that response_format describes", "reply fits the response format"
    return syntax_demand("json", *schemas)._replace(does=does, name=name)


def fenced(demand: FormatDemand) -> FormatDemand:
    lenient = [check.model_copy(update={"options": {"fenced": True}}) for check in demand.checks]
    return demand._replace(checks=lenient) if demand.topic == "syntax" else demand


def _without_material(prompt: str) -> str:
    """Text that the user pasted gives no orders."""
    introduction = _INTRODUCES_MATERIAL.search(masked(prompt))
    return prompt[: introduction.end()] if introduction else prompt


@lru_cache(maxsize=64)
def _instructions(prompt: str) -> list[FormatDemand]:
    plain = masked(prompt)
    short = [(a, b) for _, a, b in sentences(plain) if b - a <= _LONGEST_SENTENCE]
    found = [each for a, b in short for each in _in_sentence(prompt[a:b], plain[a:b])]
    if _NAMES_A_SYNTAX.search(plain):  # A limit or a ban is then about one of its fields.
        found = [each for each in found if each.topic == "syntax"]
    if _ADDS_A_PART.search(plain):
        found = [
            each for each in found if each.topic not in ("length", "syntax", "bare", "bullets")
        ]
    return [each for each in found if each.topic == "keywords" or not _is_disputed(each, found)]


def _in_sentence(text: str, plain: str) -> Iterator[FormatDemand]:
    if condition := _CONDITION.match(plain):
        text, plain = text[condition.end() :], plain[condition.end() :]
    demands = demands_in(text, plain) if _INSTRUCTS.match(plain) else []
    rest = without(plain, demands)
    for demand in () if _IS_LOOSE_OR_OF_A_PART.search(rest) else demands:
        start, end = demand.span
        is_led = demand.topic != "length" or _LEADS_TO_A_COUNT.search(rest[:start])
        is_closed = demand.topic == "syntax" or _CLOSES.match(rest, end)
        is_a_choice = rest.startswith((" or ", ", or "), end)
        if is_led and is_closed and not is_a_choice and not _IS_NEGATED.search(rest[:start]):
            yield demand._replace(is_conditional=bool(condition))


def _is_disputed(ours: FormatDemand, demands: list[FormatDemand]) -> bool:
    """Another sentence sets the same thing otherwise, so one of them is for special cases."""

    def setting(check: Check) -> object:
        unit = check.arguments if check.function in ("count", "occurrences") else None
        return check.function, unit, check.expect.rstrip("=")

    others = (check for each in demands for check in each.checks if check not in ours.checks)
    return any(setting(check) in map(setting, ours.checks) for check in others)
