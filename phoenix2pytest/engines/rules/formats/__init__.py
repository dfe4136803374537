"""Find the demands on a reply's form that the bad reply broke, and let the note choose among them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from phoenix2pytest.checks.formats.style import language_odds
from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.formats import answers, features, manner, quantities, wording
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.documents import (
    SYNTAX_CHECKS,
    documents,
    json_demand,
    json_in,
    keys_of,
)
from phoenix2pytest.engines.rules.formats.sentence import Source, Speaker
from phoenix2pytest.engines.rules.formats.shapes import noted_schema
from phoenix2pytest.errors import CouldNotTell, Unprovable
from phoenix2pytest.schema import Trace

_READERS = (
    documents,
    answers.choices,
    answers.bare_values,
    answers.date_layouts,
    answers.layouts,
    quantities.counted_things,
    quantities.repeated_words,
    quantities.marked_sections,
    features.features,
    features.plain_text,
    features.tables,
    wording.named_words,
    wording.ends,
    wording.postscript,
    wording.repeated_request,
    manner.case,
    manner.language,
    manner.wrapping,
    manner.no_chatter,
)
# Instructions stand before or after a pasted document, so the middle of a huge one is not read.
_EACH_END = 12_000
_MOST_DEMANDS = 60
_STANDING = r"\b(?:from now|always|never|going forward|every|all (?:your|of|answers|repl|resp)|rest of|(?:answers|replies|responses)\b)"
_SAME_LANGUAGE = r"\b(?:same|wrong|user's|customer's|their|her|his|my) language|\blanguage (?:of the|(?:that )?(?:the )?(?:user|customer|they))"


def format_findings(trace: Trace) -> Iterator[Finding]:
    note, reply = fold(trace.ideal_behavior or ""), trace.llm_output
    asked = _asked(trace)
    broken = [demand for demand in asked if _is_broken(demand, trace)]
    noted = _noted(trace)
    pointed = [demand for demand in broken if note and re.search(demand.topic, note)]
    is_format = trace.failure_mode == "format_break"
    tiers = [
        [demand for demand in pointed if demand.firm],
        pointed[:1],
        [demand for demand in noted if demand.firm and _is_broken(demand, trace)],
    ]
    # Under another label, a note about something else means that the form was not the failure.
    if is_format or not note:
        tiers.append([demand for demand in broken if demand.firm])
    if is_format:
        tiers += [_complaints(noted, asked, trace)[:1], broken[:1]]
    for index, tier in enumerate(tiers):
        if tier and tier not in tiers[:index]:
            yield _finding(tier, asked, reply)
    if is_format and not any(tiers):
        raise Unprovable(
            "The reply breaks no format rule that could be read from the prompts or the note. State"
            ' the rule in the note, such as "at most 50 words" or "JSON with the keys id and total".'
        )


def demands_in(text: str, speaker: Speaker) -> list[Demand]:
    if len(text) > 2 * _EACH_END:
        text = f"{text[:_EACH_END]}\n\n{text[-_EACH_END:]}"
    found: dict[str, Demand] = {}
    for sentence in Source(text, speaker).sentences():
        for demand in (demand for read in _READERS for demand in read(sentence) if demand.checks):
            firm = demand.firm and sentence.is_firm
            if firm or repr(demand.checks) not in found:
                wording = " ".join(sentence.text.split())
                found[repr(demand.checks)] = replace(demand, firm=firm, wording=wording)
    return sorted(found.values(), key=lambda demand: not demand.firm)[:_MOST_DEMANDS]


def _asked(trace: Trace) -> list[Demand]:
    """The demands in force at the last turn."""
    system = [
        trace.system_prompt or "",
        *(m.content for m in trace.history if m.role in ("system", "developer")),
    ]
    demands = demands_in(trace.user_prompt, "user")
    for message in reversed([m for m in trace.history if m.role == "user"][-20:]):
        superseded = {demand.topic for demand in demands}
        demands += [
            replace(demand, firm=demand.firm and bool(re.search(_STANDING, fold(demand.wording))))
            for demand in demands_in(message.content, "user")
            if demand.topic not in superseded
        ]
    demands = [*_response_format(trace), *demands_in("\n\n".join(system), "system"), *demands]
    if re.search(_SAME_LANGUAGE, fold(system[0])):
        demands += _language_of_question(trace)
    return _outside_documents(demands)


def _response_format(trace: Trace) -> list[Demand]:
    wanted = trace.response_format or {}
    if not str(wanted.get("type")).startswith("json"):
        return []
    holder = wanted.get("json_schema", wanted)
    schema = holder.get("schema") if isinstance(holder, dict) else None
    schemas = [schema, {}] if isinstance(schema, dict) else [{}]
    wording = "Reply with the JSON that response_format describes."
    return [
        replace(json_demand(s, fenced=False, firm=s is schemas[0]), wording=wording)
        for s in schemas
    ]


def _outside_documents(demands: list[Demand]) -> list[Demand]:
    """Where the reply is a document, "one of A or B" and the like are about one of its fields."""
    syntax = [d.checks[0] for d in demands if d.firm and d.checks[0].function in SYNTAX_CHECKS]
    keys = [key for check in syntax for schema in check.arguments for key in keys_of(schema)]
    names_a_key = "|".join(rf"\b{re.escape(key)}\b" for key in keys) or "$^"
    return [
        demand
        for demand in demands
        if not syntax
        or demand.checks[0].function in SYNTAX_CHECKS
        or not (
            demand.checks[0].function in ("is_one_of", "is_value")
            or re.search(names_a_key, demand.wording)
        )
    ]


def _noted(trace: Trace) -> list[Demand]:
    note = trace.ideal_behavior or ""
    demands = demands_in(note, "reviewer")
    document = json_in(trace.llm_output) if trace.llm_output.startswith(("{", "[", "```")) else None
    if note and document and (schema := noted_schema(note, document)):
        fenced = trace.llm_output.startswith("```")
        demands.insert(0, replace(json_demand(schema, fenced), wording=note))
    languages = [demand for demand in demands if demand.checks[0].function == "in_language"]
    if re.search(_SAME_LANGUAGE, fold(note)) or (
        languages and all(d.is_met_by(trace.llm_output) for d in languages)
    ):
        demands += _language_of_question(trace)
    return _outside_documents(demands)


def _language_of_question(trace: Trace) -> list[Demand]:
    language, odds = max(language_odds(trace.user_prompt).items(), key=lambda pair: pair[1])
    check = Check("in_language", [language])
    wording = "Reply in the language of the question."
    return [Demand(manner.LANGUAGE_TOPIC, [check], wording=wording)] if odds > 0.5 else []


def _complaints(noted: list[Demand], asked: list[Demand], trace: Trace) -> list[Demand]:
    """A note that names a feature wants the opposite of what the bad reply did with it."""
    settled = {demand.topic for demand in asked}
    unsettled = [demand for demand in noted if demand.topic not in settled]
    readings = [*unsettled, *(demand.reversed() for demand in unsettled if demand.reversible)]
    return [demand for demand in readings if _is_broken(demand, trace)]


def _is_broken(demand: Demand, trace: Trace) -> bool:
    try:
        return not demand.is_met_by(trace.llm_output) and all(
            map(demand.is_met_by, trace.good_outputs)
        )
    except (ValueError, CouldNotTell):  # The prompt's own schema may be faulty.
        return False


def _finding(demands: list[Demand], asked: list[Demand], reply: str) -> Finding:
    checks = list({repr(check): check for demand in demands for check in demand.checks}.values())
    for demand in demands:
        reply = demand.repair(reply) if demand.repair else reply
    is_mended = any(d.repair for d in demands) and all(d.is_met_by(reply) for d in demands)
    expected = " ".join(dict.fromkeys(demand.wording for demand in demands))
    return Finding("format_must_match", checks, expected[:300], good_replies=[reply] * is_mended)
