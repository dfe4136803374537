"""Find a failure's test: what is stated costs nothing, so a model gets only the rest."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from phoenix2pytest.candidate import Candidate
from phoenix2pytest.case import Case
from phoenix2pytest.engines import Engines
from phoenix2pytest.engines.model.memory import Answers, Remembering
from phoenix2pytest.engines.rules import RulesEngine
from phoenix2pytest.errors import Unprovable
from phoenix2pytest.example import Example
from phoenix2pytest.material import Asker
from phoenix2pytest.prove.mending import Mending
from phoenix2pytest.prove.proof import Objection, ProvenTest
from phoenix2pytest.schema import UNSTABLE, ExtractorResponse, Trace
from phoenix2pytest.strategies import is_exact

BY_RULES = RulesEngine.name
NOT_STATED = "The note does not state what a right reply does."
NEEDS_A_WORD = "It needs a "
ASK_A_PERSON = "run `phoenix2pytest review`, or put it plainly in the note, as in `should be 68`"


def remedy(*, has_model: bool) -> str:
    model = "" if has_model else "model (--model PROVIDER/MODEL) or a "
    return f"{NEEDS_A_WORD}{model}person's word: {ASK_A_PERSON}."


@dataclass
class Search:
    """The search for one failure's test. `test` is the best that has been proven so far."""

    trace: Trace
    from_people: Sequence[Example] = ()
    """The replies that reviewers called right or wrong. Any test must agree with them."""
    kept: Candidate | None = None
    """A test that is to stay, mended if need be. No other is looked for."""
    kept_engine: str = BY_RULES
    veto: Callable[[ProvenTest], str | None] = lambda test: None
    """Why a test that passed the proof may still not be written."""
    test: ProvenTest | None = None
    rejected: list[tuple[str, str]] = field(default_factory=list)
    """The engine and the objection of each candidate that the proof turned down."""
    obstacle: str = NOT_STATED
    _missed: Example | None = None
    """The reply that the latest candidate got wrong."""

    @classmethod
    def again(cls, trace: Trace, old: Case | None) -> Self:
        """For the successor of a case. What people said of that one still holds."""
        if old and old.generated and old.generated.basis == "confirmed":
            kept, mode = old.candidate, trace.failure_mode
            # An unstable application's test has another shape, so that mode cannot come or go.
            if kept and mode and UNSTABLE not in (mode, kept.failure_mode):
                kept.failure_mode = mode
            return cls(trace, old.from_people, kept, old.generated.engine)
        return cls(trace, old.from_people if old else ())

    def try_rules(self, details: ExtractorResponse | None) -> ProvenTest | None:
        if self.kept:
            self._take_first_proven(self.kept_engine, [self.kept], None)
        else:
            candidates = RulesEngine().candidates(self._as_told, details)
            self._take_first_proven(BY_RULES, candidates, None)
        return self.test

    @property
    def is_settled(self) -> bool:
        """Whether a model could add nothing."""
        if self.kept:
            return bool(self.test) or not (self._missed and self._missed.is_vouched_for)
        stated = self.test and self.test.candidate
        return bool(stated and stated.covers_note and all(map(is_exact, stated.checks)))

    def try_model(self, engines: Engines, answers: Answers) -> None:
        """Raises what the model's server does. A stated test is still there afterwards."""
        judge = engines.judge and Remembering(engines.judge, answers)
        if self.kept and judge:
            self._take_first_proven(self.kept_engine, [self._mending.judged(self.kept)], judge)
        elif engines.model and not self.kept:
            stated = self.test.candidate.checks if self.test else []
            candidates = engines.model.candidates(self._as_told, stated, answers)
            self._take_first_proven(engines.model.name, candidates, judge)

    def outcome(self, *, has_model: bool) -> ProvenTest | Unprovable:
        if self.test:
            return replace(self.test, rejected=self.rejected)
        return Unprovable(f"{self.obstacle} {remedy(has_model=has_model)}", rejected=self.rejected)

    @property
    def _mending(self) -> Mending:
        return Mending(self.trace, self.from_people)

    @property
    def _as_told(self) -> Trace:
        """The trace with the right replies that reviewers gave, for an engine to go by."""
        right = [example.shown for example in self.from_people if example.right]
        if not right:
            return self.trace
        return self.trace.model_copy(update={"good_outputs": [*self.trace.good_outputs, *right]})

    def _take_first_proven(
        self, engine: str, candidates: Iterable[Candidate], judge: Asker | None
    ) -> None:
        try:
            for candidate in candidates:
                try:
                    test = self._mending.prove(candidate, engine, judge)
                    if not (reason := self.veto(test)):
                        self.test = test
                        return
                    self.obstacle = reason
                except Objection as objection:
                    self._missed = objection.example
                    self.rejected.append((engine, str(objection)))
                    self.obstacle = (
                        f'A test that "{candidate.expected}" was tried, but {objection}.'
                    )
        except Unprovable as reason:
            self.obstacle = str(reason)
