"""All the demands that a failure's prompts and its note make."""

import re
from dataclasses import replace
from functools import lru_cache

from phoenix2pytest.checks.language.ends import abridged, outermost
from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.engines.rules.formats import (
    answers,
    counting,
    documents,
    ends,
    features,
    keywords,
    languages,
    manner,
    sections,
)
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.sentence import Source, Speaker
from phoenix2pytest.engines.rules.formats.shapes import noted_schema
from phoenix2pytest.schema import Trace

_READERS = (
    documents.documents,
    documents.code,
    answers.choices,
    answers.bare_values,
    answers.decimal_places,
    answers.comma_lists,
    answers.date_layouts,
    answers.citations,
    answers.layouts,
    counting.counted_things,
    sections.sections,
    features.features,
    features.tables,
    keywords.keywords,
    keywords.repeated_words,
    ends.ends,
    ends.postscript,
    ends.repeated_request,
    languages.language,
    manner.case,
    manner.angled_title,
    manner.enclosing_tags,
    manner.enclosing_quotes,
    manner.no_chatter,
)
# Instructions stand before or after a pasted document, so the middle of a huge one is not read.
_EACH_END = 12_000
_MOST_DEMANDS = 60
_MOST_TURNS = 20
# Then the reading that allows no code fences holds as well.
_READ_BY_A_PROGRAM = r"fence|backtick|\bpars|\.loads"
_STANDING = (
    r"\b(?:from now|always|never|going forward|every|all (?:your|of)|rest of"
    r"|answers|replies|responses)\b"
)


def demands_in(text: str, speaker: Speaker) -> list[Demand]:
    """The firm ones first."""
    found: dict[str, Demand] = {}
    for sentence in outermost(Source(abridged(text, _EACH_END), speaker).sentences(), 200):
        for demand in (demand for read in _READERS for demand in read(sentence) if demand.checks):
            firm = demand.firm and sentence.is_firm
            if firm or repr(demand.checks) not in found:
                wording = " ".join(sentence.text.split())
                found[repr(demand.checks)] = replace(demand, firm=firm, wording=wording)
    return sorted(found.values(), key=lambda demand: not demand.firm)[:_MOST_DEMANDS]


@lru_cache(maxsize=16)
def _system_demands(system: str) -> tuple[Demand, ...]:
    """An application's failures mostly share one system prompt, and it is often long."""
    return tuple(demands_in(system, "system"))


def asked_demands(trace: Trace) -> list[Demand]:
    """Those in force at the last turn. A user's later demand replaces an earlier one."""
    demands = demands_in(trace.user_prompt, "user")
    for turn in reversed([turn for turn in trace.history if turn.role == "user"][-_MOST_TURNS:]):
        superseded = {demand.topic for demand in demands}
        demands += [
            replace(demand, firm=demand.firm and bool(re.search(_STANDING, fold(demand.wording))))
            for demand in demands_in(turn.content, "user")
            if demand.topic not in superseded
        ]
    turns = [turn.content for turn in trace.history if turn.role in ("system", "developer")]
    system = "\n\n".join([trace.system_prompt or "", *turns])
    demands = [*_response_format(trace), *_system_demands(system), *demands]
    if re.search(_READ_BY_A_PROGRAM, fold(trace.ideal_behavior or "")):
        demands = [replace(d, firm=d.firm or _is_syntax(d)) for d in demands]
    if re.search(languages.SAME_LANGUAGE, fold(system)):
        demands += languages.language_of(trace.user_prompt)
    return _without_fields(demands)


def noted_demands(trace: Trace) -> list[Demand]:
    note, reply = trace.ideal_behavior or "", trace.llm_output
    demands = demands_in(note, "reviewer")
    document = note and reply.startswith(("{", "[", "```")) and documents.json_in(reply)
    if document and (schema := noted_schema(note, document)):
        options = {"fenced": True} if reply.startswith("```") else {}
        demand = documents.document_demand("json", schema, **options)
        demands.insert(0, replace(demand, wording=note))
    # "It answered in English" names the wrong language and leaves the right one unsaid.
    named = [demand for demand in demands if demand.checks[0].function == "in_language"]
    names_the_wrong_one = named and all(demand.is_met_by(reply) for demand in named)
    is_unsaid = not languages.is_named_in(f"{trace.system_prompt}\n{trace.user_prompt}")
    if is_unsaid and (names_the_wrong_one or re.search(languages.SAME_LANGUAGE, fold(note))):
        demands += languages.language_of(trace.user_prompt)
    return _without_fields(demands)


def _response_format(trace: Trace) -> list[Demand]:
    wanted = trace.response_format or {}
    if not str(wanted.get("type")).startswith("json"):
        return []
    holder = wanted.get("json_schema", wanted)
    schema = holder.get("schema") if isinstance(holder, dict) else None
    wording = "Reply with the JSON that response_format describes."
    # The second stands in if the schema turns out to be one that cannot be checked.
    return [
        replace(documents.document_demand("json", shape, firm), wording=wording)
        for shape, firm in ((schema if isinstance(schema, dict) else None, True), (None, False))
    ]


def _is_syntax(demand: Demand) -> bool:
    return demand.checks[0].function in ("is_json", "is_yaml", "is_xml", "is_csv", "is_code")


def _without_fields(demands: list[Demand]) -> list[Demand]:
    """Where the reply is a document, "one of A or B" and the like are about one of its fields."""
    syntax = list(filter(_is_syntax, demands))
    if not any(demand.firm for demand in syntax):
        return demands
    keys = [
        key for d in syntax for shape in d.checks[0].arguments for key in documents.keys_of(shape)
    ]

    def is_about_a_field(demand: Demand) -> bool:
        names_a_key = any(re.search(rf"\b{re.escape(key)}\b", demand.wording) for key in keys)
        return names_a_key or demand.checks[0].function in ("is_one_of", "is_value")

    return [demand for demand in demands if demand in syntax or not is_about_a_field(demand)]
