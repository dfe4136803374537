"""Find the case whose test already guards a failure, by running that test on its reply."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from phoenix2pytest.candidate import Check
from phoenix2pytest.case import Case
from phoenix2pytest.digests import digest
from phoenix2pytest.plan.identity import conversation_key, reply_key
from phoenix2pytest.plan.repeats import Repeats
from phoenix2pytest.prove.proof import ProvenTest, tells_apart
from phoenix2pytest.schema import UNSTABLE, Trace
from phoenix2pytest.strategies import SAMPLED

# One conversation can have thousands of cases. Past this many, a second test is the lesser cost.
_MOST_TESTS_TRIED = 8
_Key = str | tuple[str, str | None]


class Coverage:
    def __init__(self, cases: Iterable[Case]) -> None:
        self._index: defaultdict[_Key, dict[str, Case]] = defaultdict(dict)
        for case in cases:
            self.add(case)

    def add(self, case: Case) -> None:
        for key in _keys(case):
            self._index[key][case.id] = case

    def case_for(self, group: Repeats) -> Case | None:
        """A case of this conversation, mode and note whose test fails on this reply too."""
        if group.replaces:
            return None
        first, trace = group.first, group.failure.trace
        if seen := self._find(first.source.review):  # a person may have given it another note
            return next(iter(seen))
        mode, note = trace.failure_mode, trace.ideal_behavior
        if mode == UNSTABLE:
            cases = self._find((first.conversation, None))
            return next((case for case in cases if case.trace.failure_mode == mode), None)
        if group.failure.details:
            return None  # they say which checks are wanted, which `case_with` compares
        alike = (
            case
            for case in chain(self._find(first.reply), self._find((first.conversation, note)))
            if mode in (None, case.trace.failure_mode) and note in (None, case.trace.ideal_behavior)
        )
        return next((c for c in islice(alike, _MOST_TESTS_TRIED) if _catches(c, trace)), None)

    def case_with(self, group: Repeats, proven: ProvenTest) -> Case | None:
        """A case that has these very checks: its note asks for the same in other words."""
        if group.replaces:
            return None
        key = _checks_key(group.first.conversation, proven.trace, proven.candidate.checks)
        return next((case for case in self._find(key) if _catches(case, proven.trace)), None)

    def _find(self, key: _Key) -> Iterable[Case]:
        return self._index.get(key, {}).values()


def _checks_key(conversation: str, trace: Trace, checks: Sequence[Check]) -> str:
    return digest(conversation, trace.failure_mode, [dict(check) for check in checks])


def _keys(case: Case) -> set[_Key]:
    trace, conversation = case.trace, conversation_key(case.trace)
    return {
        reply_key(conversation, trace),
        _checks_key(conversation, trace, case.generated.checks if case.generated else []),
        (conversation, trace.ideal_behavior),
        (conversation, None),
        *(source.review for source in case.sources if source.said),
    }


def _catches(case: Case, trace: Trace) -> bool:
    if not (generated := case.generated):
        return False
    if generated.criteria and trace.examples[0] == case.trace.examples[0]:
        return True
    # A judge would cost a call, so only the exact checks are tried.
    exact = [check for check in generated.checks if not check.calls_a_model]
    strategy = SAMPLED if case.trace.failure_mode == UNSTABLE else generated.strategy
    return tells_apart(trace, strategy, exact)
