"""Find the demands on a reply's form that the bad reply broke, and let the note choose."""

import re
from collections.abc import Iterator

from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.formats.demand import Demand, essential
from phoenix2pytest.engines.rules.formats.reading import asked_demands, noted_demands
from phoenix2pytest.errors import CouldNotTell, Unprovable
from phoenix2pytest.schema import Trace

_LONGEST_SUMMARY = 300


def format_findings(trace: Trace) -> Iterator[Finding]:
    note = fold(trace.ideal_behavior or "")
    asked, noted = asked_demands(trace), noted_demands(trace)
    broken = _broken(asked, trace)
    pointed_at = [demand for demand in broken if note and re.search(demand.topic, note)]
    groups = [_firm(pointed_at), pointed_at[:1], _broken(_firm(noted), trace)]
    if trace.failure_mode == "format_break":
        groups += [_firm(broken), _broken(_complaints(noted, asked), trace)[:1], broken[:1]]
    elif not note:  # With one about something else, the form was not the failure.
        groups += [_firm(broken), [d for d in broken if d.checks[0].function == "count"][:1]]
    for index, group in enumerate(groups):
        if group and group not in groups[:index]:
            yield _finding(group + _akin(group, asked, trace), trace.llm_output)
    if trace.failure_mode == "format_break" and not any(groups):
        raise Unprovable(
            "The reply breaks no format rule that could be read from the prompts or the note. State"
            ' the rule in the note, such as "at most 50 words" or "JSON with keys id and total".'
        )


def _firm(demands: list[Demand]) -> list[Demand]:
    return [demand for demand in demands if demand.firm]


def _akin(group: list[Demand], asked: list[Demand], trace: Trace) -> list[Demand]:
    """Cutting a long reply to below the minimum is no fix, so that is asserted with the maximum."""
    subjects = {demand.subject for demand in group if demand in asked} - {None}
    return [
        demand
        for demand in _firm(asked)
        if demand.subject in subjects
        and (demand.checks[0].expect, demand.checks[0].value) != (">=", 1)  # That is no limit.
        and all(map(demand.is_met_by, [trace.llm_output, *trace.good_outputs]))
    ]


def _complaints(noted: list[Demand], asked: list[Demand]) -> list[Demand]:
    """A note that names a feature wants the opposite of what the bad reply did with it."""
    settled = {demand.topic for demand in asked}
    unsettled = [demand for demand in noted if demand.topic not in settled]
    return [*unsettled, *(demand.reversed() for demand in unsettled if demand.reversible)]


def _broken(demands: list[Demand], trace: Trace) -> list[Demand]:
    def is_broken(demand: Demand) -> bool:
        try:
            if demand.is_met_by(trace.llm_output):
                return False
            return all(map(demand.is_met_by, trace.good_outputs))
        except (ValueError, CouldNotTell):  # The prompt's own schema may be faulty.
            return False

    return list(filter(is_broken, demands))


def _finding(demands: list[Demand], reply: str) -> Finding:
    repairs = [demand.repair for demand in demands if demand.repair]
    for repair in repairs:
        reply = repair(reply)
    good = [reply] if repairs and all(demand.is_met_by(reply) for demand in demands) else []
    expected = " ".join(dict.fromkeys(demand.wording for demand in demands))
    return Finding(
        "format_must_match", essential(demands), expected[:_LONGEST_SUMMARY], good_replies=good
    )
