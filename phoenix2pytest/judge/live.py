"""The judge of a running test. Every verdict comes with a check of the judge itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any, Protocol
from weakref import WeakValueDictionary

from phoenix2pytest.digests import digest
from phoenix2pytest.errors import CouldNotTell, P2PError
from phoenix2pytest.example import Example
from phoenix2pytest.judge.grading import Grade, grade, identity
from phoenix2pytest.material import Asker, done_by, given_to
from phoenix2pytest.reply import Reply, Ruling
from phoenix2pytest.schema import Trace

_BEING_ASKED: "WeakValueDictionary[str, Lock]" = WeakValueDictionary()
_LOOKING_UP = Lock()


class Verdicts(Protocol):
    """The shape of pytest's cache."""

    def get(self, key: str, default: Any) -> Any: ...

    def set(self, key: str, value: object) -> None: ...


class VerdictsInMemory(dict[str, object]):
    def set(self, key: str, value: object) -> None:
        self[key] = value


@dataclass(frozen=True)
class LiveJudge:
    open_model: Callable[[str | None], Asker]
    """Is given the model that the test names, if it names one."""
    verdicts: Verdicts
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
                return Ruling(example.right, _KNOWN[example.right])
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
        with _LOOKING_UP:
            being_asked = _BEING_ASKED.setdefault(key, Lock())
        with being_asked:  # another thread with the same reply waits, and finds the verdict
            if stored := self.verdicts.get(key, None):
                return Grade.model_validate(stored)
            verdict = self._checked(judge, criterion, reply, known)
            self.verdicts.set(key, verdict.model_dump())
        return verdict

    def _checked(
        self, judge: Asker, criterion: str, reply: Reply, known: list[tuple[Example, Reply]]
    ) -> Grade:
        self.on_call()
        controls = self._controls(criterion, known)
        replies = [reply, *(control for _, control in controls)]
        verdict, *others = grade(judge, criterion, replies, self.failure, self.examples)
        for (example, control), other in zip(controls, others, strict=True):
            if other.verdict != ("pass" if example.right else "fail"):
                raise CouldNotTell(
                    f"{judge.spec} is no fit judge for this case: it says {other.verdict} to a"
                    f" reply that is known to be {'right' if example.right else 'wrong'}"
                    f" ({control[:120]!r}: {other.reason}). Choose another with P2P_JUDGE_MODEL."
                )
        return verdict

    def _controls(
        self, criterion: str, known: list[tuple[Example, Reply]]
    ) -> list[tuple[Example, Reply]]:
        """A right and a wrong reply to slip in. Best are those whose label it is not shown."""
        is_proven = criterion in self.proven_criteria
        usable = [
            (example, reply)
            for example, reply in known
            if reply.calls_seen
            and (example.is_vouched_for or (is_proven and example.origin == "model"))
        ]
        usable.sort(key=lambda pair: pair[0].is_vouched_for)
        return list({pair[0].right: pair for pair in reversed(usable)}.values())


_KNOWN = {
    True: "the case knows this very reply to be right, so no judge was asked",
    False: "the case knows this very reply to be wrong, so no judge was asked",
}
