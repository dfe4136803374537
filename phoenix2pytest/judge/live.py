"""The judge of a running test. Every verdict comes with a check of the judge itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Lock

from phoenix2pytest.digests import digest
from phoenix2pytest.errors import CouldNotTell, P2PError
from phoenix2pytest.example import Example
from phoenix2pytest.judge.grading import Grade, grade, identity
from phoenix2pytest.material import Asker, done_by, given_to
from phoenix2pytest.reply import Reply, Ruling
from phoenix2pytest.schema import Trace

_BEING_ASKED: dict[str, Lock] = {}


class VerdictsInMemory(dict[str, object]):
    """Stands in for pytest's cache."""

    def set(self, key: str, value: object) -> None:
        self[key] = value


@dataclass
class LiveJudge:
    open_model: Callable[[str | None], Asker]
    """Is given the model that the test names, if it names one."""
    verdicts: VerdictsInMemory
    failure: Trace | None = None
    examples: Sequence[Example] = ()
    proven_criteria: Sequence[str] = ()
    """Those for which a judge has agreed with the examples that a model wrote."""
    on_call: Callable[[], None] = lambda: None
    """Told each time that the model is asked."""

    def __call__(self, reply: Reply, criterion: str, model: str | None) -> Ruling:
        is_same_world = self.failure is not None and reply.episode.has_world_of(self.failure)
        known = [(one, one.as_reply(reply.episode)) for one in self.examples if is_same_world]
        # A person's later word outranks what came before it.
        for example, same in reversed(known):
            if identity(same) == identity(reply) and same.calls_seen >= reply.calls_seen:
                why = f"the case knows this very reply to be {_label(example)}"
                return Ruling(example.right, f"{why}, so no judge was asked")
        try:
            judge = self.open_model(model)
            verdict = self._remembered(judge, criterion, reply, known)
        except CouldNotTell:
            raise
        except P2PError as error:
            raise CouldNotTell(f"The judge gave no verdict. {error}") from None
        return verdict.as_ruling(judge.spec)

    def _remembered(
        self, judge: Asker, criterion: str, reply: Reply, known: list[tuple[Example, Reply]]
    ) -> Grade:
        case = [self.failure and self.failure.ideal_behavior, *map(dict, self.examples)]
        asked = digest(judge.spec, criterion, given_to(reply.episode), done_by(reply), case)
        key = f"phoenix2pytest/verdicts/{asked}"
        # Another thread with the same reply waits, and finds the verdict.
        with _BEING_ASKED.setdefault(key, Lock()):
            if stored := self.verdicts.get(key, None):
                return Grade.model_validate(stored)
            verdict = self._checked(judge, criterion, reply, known)
            self.verdicts.set(key, verdict.model_dump())
        return verdict

    def _checked(
        self, judge: Asker, criterion: str, reply: Reply, known: list[tuple[Example, Reply]]
    ) -> Grade:
        """A right and a wrong reply are slipped in. Best are those whose label is not shown."""
        self.on_call()
        is_proven = criterion in self.proven_criteria
        usable = [pair for pair in known if is_proven and pair[0].origin == "model"]
        usable += [pair for pair in known if pair[0].is_vouched_for]
        controls = {pair[0].right: pair for pair in reversed(usable) if pair[1].calls_seen}.values()
        replies = [reply, *(control for _, control in controls)]
        verdict, *others = grade(judge, criterion, replies, self.failure, self.examples)
        for (example, control), other in zip(controls, others, strict=True):
            if other.verdict != ("pass" if example.right else "fail"):
                raise CouldNotTell(
                    f"{judge.spec} is no fit judge for this case: it says {other.verdict} to a"
                    f" reply that is known to be {_label(example)}"
                    f" ({control[:120]!r}: {other.reason}). Choose another with P2P_JUDGE_MODEL."
                )
        return verdict


def _label(example: Example) -> str:
    return "right" if example.right else "wrong"
