"""What a run has to do, as a function of what it read and what the suite holds."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from phoenix2pytest.case import Case, Source
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.plan.recognise import Match, recognise
from phoenix2pytest.plan.repeats import Repeats, grouped
from phoenix2pytest.read.failures import Failure, Reading
from phoenix2pytest.schema import Trace

CHANGED = "Its label, note or right replies changed. Run with --refresh to regenerate the test."
EDITED = (
    "Its label, note or right replies changed, but the test was edited or moved, so it stays. "
    "Delete the test and its case file to regenerate it."
)


@dataclass
class Plan:
    known: dict[Occurrence, Match]
    """Those that a case of the suite lists."""
    work: list[Repeats] = field(default_factory=list)
    """New failures, and those whose test is to be made again."""
    out_of_date: dict[Occurrence, str] = field(default_factory=dict)
    """Why a known failure's test no longer fits."""

    def sources_of(self, occurrences: Iterable[Occurrence]) -> defaultdict[str, set[Source]]:
        """How each case lists these now."""
        sources = defaultdict(set)
        for one in occurrences:
            if (match := self.known.get(one)) and match.source:
                sources[match.case.id].add(match.source)
        return sources


def plan_run(
    occurrences: Sequence[Occurrence],
    cases: Mapping[str, Case],
    *,
    refresh: bool,
    guessed: Collection[str],
    cleaned: Mapping[str, Trace],
    is_untouched: Callable[[Case], bool],
) -> Plan:
    """`guessed` are the ids of the cases whose tests rest on no evidence, and `cleaned` has the
    stored traces that today's redaction would change, as it would leave them.
    """
    plan = Plan(recognise(occurrences, cases.values(), cleaned))
    known = plan.known
    plan.out_of_date = {one: CHANGED for one, match in known.items() if match.changed}
    redone = {key: None for key in guessed if refresh and is_untouched(cases[key])}
    stale = {one for one, m in known.items() if refresh and (m.changed or m.case.id in redone)}
    leaving = plan.sources_of(stale)

    replaced = set()
    for group in grouped(one for one in occurrences if one in stale or one not in known):
        case = next((known[one].case for one in group.occurrences if one in stale), None)
        is_free = case is not None and case.id not in replaced
        if case and is_free and (case.id in redone or group.supersedes(case, leaving[case.id])):
            if not is_untouched(case):
                known |= {one: Match(case, None, True) for one in group.occurrences}
                plan.out_of_date |= dict.fromkeys(group.occurrences, EDITED)
                continue
            group.replaces = case
            replaced.add(case.id)
        plan.work.append(group)
    unread = (cases[key] for key in redone if key not in replaced)
    plan.work += [Repeats(Occurrence.of(Failure(c.id, c.trace)), replaces=c) for c in unread]
    return plan


def not_seen_again(cases: Iterable[Case], reading: Reading) -> list[Case]:
    """The cases that came from Phoenix alone, and none of whose spans was read as a failure."""
    read = {failure.trace.span_id for failure in reading.failures}
    return [
        case
        for case in cases
        if case.sources and all(one.url and one.span_id not in read for one in case.sources)
    ]
