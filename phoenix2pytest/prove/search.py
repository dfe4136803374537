"""Find a failure's test: what is stated costs nothing, so a model gets only the rest."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from phoenix2pytest.candidate import Candidate
from phoenix2pytest.engines import Engines
from phoenix2pytest.engines.model.memory import Answers, Remembering
from phoenix2pytest.engines.rules import RulesEngine
from phoenix2pytest.errors import Unprovable
from phoenix2pytest.material import Asker
from phoenix2pytest.prove.proof import Objection, ProvenTest, prove
from phoenix2pytest.schema import ExtractorResponse, Trace
from phoenix2pytest.strategies import is_exact

NOT_STATED = "The note does not state what a right reply does."
ASK_A_PERSON = 'say it outright in the note, as in `should be 68` or `must say "30 days"`'


@dataclass
class Search:
    """The search for one failure's test. `test` is the best that has been proven so far."""

    trace: Trace
    test: ProvenTest | None = None
    rejected: list[tuple[str, str]] = field(default_factory=list)
    """The engine and the objection of each candidate that the proof turned down."""
    obstacle: str = NOT_STATED

    def try_rules(self, details: ExtractorResponse | None) -> None:
        rules = RulesEngine()
        self._take_first_proven(rules.name, rules.candidates(self.trace, details), None)

    @property
    def is_settled(self) -> bool:
        """Whether a model could add nothing."""
        stated = self.test and self.test.candidate
        return bool(stated and stated.covers_note and all(map(is_exact, stated.checks)))

    def try_model(self, engines: Engines, answers: Answers) -> None:
        """Raises what the model's server does. A stated test is still there afterwards."""
        if engines.model:
            stated = self.test.candidate.checks if self.test else []
            judge = engines.judge and Remembering(engines.judge, answers)
            candidates = engines.model.candidates(self.trace, stated, answers)
            self._take_first_proven(engines.model.name, candidates, judge)

    def outcome(self, *, has_model: bool) -> ProvenTest | Unprovable:
        if self.test:
            return replace(self.test, rejected=self.rejected)
        remedy = (
            f"It needs a person's word: {ASK_A_PERSON}."
            if has_model
            else f"It needs a model (--model PROVIDER/MODEL) or a person's word: {ASK_A_PERSON}."
        )
        return Unprovable(f"{self.obstacle} {remedy}", rejected=self.rejected)

    def _take_first_proven(
        self, engine: str, candidates: Iterable[Candidate], judge: Asker | None
    ) -> None:
        try:
            for candidate in candidates:
                try:
                    self.test = prove(
                        self.trace, candidate, engine, judge if candidate.judged else None
                    )
                    return
                except Objection as objection:
                    self.rejected.append((engine, str(objection)))
                    self.obstacle = (
                        f'A test that "{candidate.expected}" was tried, but {objection}.'
                    )
        except Unprovable as reason:
            self.obstacle = str(reason)
