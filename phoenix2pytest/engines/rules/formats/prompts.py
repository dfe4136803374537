"""The demands of the prompts and of `response_format` that apply to the whole reply."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from phoenix2pytest import checks
from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.words import fold, sentences
from phoenix2pytest.engines.rules.formats.demand import FormatDemand
from phoenix2pytest.engines.rules.formats.grammar import demands_in
from phoenix2pytest.engines.rules.formats.languages import mirrored_language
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
_LOOSE = Cue.words(
    r"if|when|whenever|unless|except|where|otherwise|either",
    r"for (?:\w+ ){1,2}(?:questions|requests)",
    r"try|aim|ideally|prefer\w*|usually|generally|typically|default|possible|may(?! only)|e\.g",
    r"example|such as|how to|function|script|program|code that|called|titled|says|said",
)
_PART = Cue.words(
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
_NEGATION = Cue(r"\b(?:not|never|no|without|avoid|instead of|rather than)\b|n'?t\b")
_NEW_CLAUSE = Cue(r"[,;:]| and | but ")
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


class Instruction(NamedTuple):
    demand: FormatDemand
    is_conditional: bool = False
    """It applies only in some conversations, and a note must show that this is one."""


def instructions(trace: Trace) -> list[Instruction]:
    request = _without_material(trace.user_prompt)
    from_user = [each for each in _instructions(request) if not each.is_conditional]
    raised = {each.demand.topic for each in from_user}
    turns = [request, *(turn.content for turn in trace.history if turn.role == "user")]
    raised |= {topic for topic, cue in _RAISES.items() if any(map(cue.search, turns))}
    system = trace.system_prompt or ""
    found = [each for each in _instructions(system) if each.demand.topic not in raised] + from_user
    if "language" not in raised:
        found += map(Instruction, mirrored_language(fold(system), trace.user_prompt))
    prompts = fold(f"{system}\n{request}")
    # Only a program minds code fences, and only the system prompt speaks for one.
    for_a_program = _FORBIDS_FENCES.search(fold(request)) or any(
        each.demand.topic == "syntax" for each in _instructions(system)
    )
    if _ALLOWS_FENCES.search(prompts) or not for_a_program:
        found = [each._replace(demand=fenced(each.demand)) for each in found]
    return found


def response_format(trace: Trace) -> FormatDemand | None:
    wanted = trace.response_format or {}
    if not str(wanted.get("type")).startswith("json"):
        return None
    holder = wanted.get("json_schema", wanted)
    schema = holder.get("schema") if isinstance(holder, dict) else None
    try:
        checks.is_json("{}", schema if isinstance(schema, dict) else None)
    except ValueError:  # The schema cannot be checked, but the reply must still be JSON.
        schema = None
    check = Check.that("is_json", schema) if isinstance(schema, dict) else Check.that("is_json")
    expected = "It is the JSON that response_format describes."
    return FormatDemand("syntax", [check], expected, "reply fits the response format")


def fenced(demand: FormatDemand) -> FormatDemand:
    if demand.topic != "syntax":
        return demand
    lenient = [check.model_copy(update={"options": {"fenced": True}}) for check in demand.checks]
    return demand._replace(checks=lenient)


def _without_material(prompt: str) -> str:
    """Text that the user pasted gives no orders."""
    introduction = _INTRODUCES_MATERIAL.search(masked(prompt))
    return prompt[: introduction.end()] if introduction else prompt


@lru_cache(maxsize=64)
def _instructions(prompt: str) -> tuple[Instruction, ...]:
    plain = masked(prompt)
    found = [
        instruction
        for _, start, end in sentences(plain)
        if end - start <= _LONGEST_SENTENCE
        for instruction in _in_sentence(prompt[start:end], plain[start:end])
    ]
    has_parts = _ADDS_A_PART.search(plain)
    if _NAMES_A_SYNTAX.search(plain):  # A limit or a ban is then about one of its fields.
        found = [each for each in found if each.demand.topic == "syntax"]
    return tuple(
        each
        for each in found
        if not _is_disputed(each, found) and not (has_parts and _is_of_the_whole(each.demand))
    )


def _in_sentence(text: str, plain: str) -> Iterator[Instruction]:
    condition = _CONDITION.match(plain)
    if condition:
        text, plain = text[condition.end() :], plain[condition.end() :]
    if not _INSTRUCTS.match(plain):
        return
    demands = demands_in(text, plain)
    rest = without(plain, demands)
    topics = {demand.topic for demand in demands}
    # "At least 4 words in capitals" is one demand, not two.
    if _LOOSE.search(rest) or _PART.search(rest) or {"case", "length"} <= topics:
        return
    for demand in demands:
        start, end = demand.span
        is_negated = _NEGATION.search(_NEW_CLAUSE.split(rest[:start])[-1])
        is_led = demand.topic != "length" or _LEADS_TO_A_COUNT.search(rest[:start])
        is_closed = _CLOSES.match(rest, end) or (
            demand.topic == "syntax" and not rest.startswith(" or ", end)
        )
        if is_led and is_closed and not is_negated and not rest.startswith(", or ", end):
            yield Instruction(demand, bool(condition))


def without(plain: str, demands: list[FormatDemand]) -> str:
    """The sentence with its demands blanked out."""
    for demand in demands:
        start, end = demand.span
        plain = plain[:start] + " " * (end - start) + plain[end:]
    return plain


def _is_of_the_whole(demand: FormatDemand) -> bool:
    return demand.topic in ("length", "syntax", "bare", "bullets")


def _is_disputed(instruction: Instruction, others: list[Instruction]) -> bool:
    """Another sentence sets the same thing otherwise, so one of them is for special cases."""

    def setting(check: Check) -> object:
        unit = check.arguments if check.function in ("count", "occurrences") else None
        return check.function, unit, check.expect.rstrip("=")

    ours = instruction.demand.checks
    return instruction.demand.topic != "keywords" and any(
        check not in ours and setting(check) in map(setting, ours)
        for other in others
        for check in other.demand.checks
    )
