"""The proof of one candidate: it fails on every wrong reply and passes on every right one."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field

from phoenix2pytest.candidate import Candidate, Check
from phoenix2pytest.checks.verdict import quoted
from phoenix2pytest.engines.vocabulary import compares_samples, misuse
from phoenix2pytest.errors import CallsUnseen, CouldNotTell
from phoenix2pytest.example import Example, standing
from phoenix2pytest.judge.grading import MOST_REPLIES, Grade, grade, identity
from phoenix2pytest.material import Asker
from phoenix2pytest.prove.trial import FailedAssertion, Trial
from phoenix2pytest.redact import STAND_IN
from phoenix2pytest.render.source import render_body
from phoenix2pytest.reply import Judge, Reply, Ruling
from phoenix2pytest.schema import AssertionStrategy, Trace, TraceScenario
from phoenix2pytest.strategies import SAMPLED, misfit

_STANDS_IN = (
    "{} only stands in for a redacted value, which the application would give as it really is; "
    "if that is public, add it to redact_exempt_patterns"
)
_OTHER_DIGITS = str.maketrans("0123456789", "3456789012")


class Objection(Exception):
    """Why a candidate was rejected."""

    def __init__(self, message: str, example: Example | None = None) -> None:
        super().__init__(message)
        self.example = example
        """The reply that the test got wrong, if it is another than the recorded one."""


@dataclass(frozen=True)
class ProvenTest:
    trace: TraceScenario
    candidate: Candidate
    engine: str
    body: str
    run_on: list[Example]
    """It failed on the wrong ones and on an empty reply, and passed on the right ones."""
    rejected: list[tuple[str, str]] = field(default_factory=list)
    """The engine and the objection of each candidate that came before this one."""

    def objection_to(self, *texts: str | Reply, judge: Judge | None = None) -> str | None:
        """Why the test fails an application that gives these replies in turn, if it does."""
        if len(texts) == 1 and all(map(compares_samples, self.candidate.checks)):
            raise CouldNotTell("This test compares several replies, so one alone shows nothing.")
        replies = [t if isinstance(t, Reply) else Reply(t, world=self.trace) for t in texts]
        failure = Trial(self.body, judge).failure(replies)
        return failure.explanation() if failure else None


def prove(
    trace: Trace, candidate: Candidate, engine: str, judge: Asker | None = None
) -> ProvenTest:
    """With no `judge`, a judged test is run as --p2p-verify runs it: on the labels alone."""
    _require_well_formed(candidate)
    _require_sayable(trace, candidate)
    labelled = {**dict(trace), "failure_mode": candidate.failure_mode}
    scenario = TraceScenario.model_construct(**labelled)
    recorded, *others = scenario.examples
    examples = [recorded, *standing(others, candidate.examples)]
    panel = _OneSitting(judge, scenario, examples) if judge else None
    try:
        body = render_body(trace.user_prompt, candidate.strategy, candidate.checks)
        trial = Trial(body, panel or (_by_label(trace, examples) if candidate.judged else None))
        caught = _failure_on_recorded(trial, scenario, candidate.strategy)
        run_on = [recorded, *_run_on(trial, scenario, examples[1:])]
        if not trial.failure([Reply("", world=trace)]):
            raise Objection("the test passes on an empty reply")
        if panel:
            panel.require_agreement()
    except (CouldNotTell, ValueError) as error:
        raise Objection(f"the test reached no verdict: {error}") from error
    if not candidate.evidence:
        candidate = candidate.model_copy(update={"evidence": getattr(caught.found, "evidence", "")})
    return ProvenTest(scenario, candidate, engine, body, run_on)


def tells_apart(trace: Trace, strategy: AssertionStrategy, exact: Sequence[Check]) -> bool:
    """Whether checks that were proven on another trace are right about this one's replies too."""
    trial = Trial(render_body(trace.user_prompt, strategy, exact))
    try:
        _failure_on_recorded(trial, trace, strategy)
        _run_on(trial, trace, trace.examples[1:])
    except (Objection, CouldNotTell, ValueError):
        return False
    return True


def _by_label(trace: Trace, examples: Sequence[Example]) -> Judge:
    right = {identity(example.as_reply(trace)) for example in examples if example.right}
    return lambda reply, *_: Ruling(identity(reply) in right, "the case knows this very reply")


class _OneSitting:
    """The judge of a proof. It grades all the known replies in one call, when first asked."""

    def __init__(self, model: Asker, trace: Trace, examples: Sequence[Example]) -> None:
        self._model, self._trace, self._examples = model, trace, examples
        self._grades: dict[tuple[str, str], Grade] = {}

    def __call__(self, reply: Reply, criterion: str, _model: str | None) -> Ruling:
        if (criterion, identity(reply)) not in self._grades:
            known = [*self._trace.bad_replies, *(e.as_reply(self._trace) for e in self._examples)]
            distinct = {identity(one): one for one in [reply, *known]}
            waiting = [key for key in distinct if (criterion, key) not in self._grades]
            batch = sorted(waiting[:MOST_REPLIES])  # the same request, whichever reply came first
            replies = [distinct[key] for key in batch]
            grades = grade(self._model, criterion, replies, self._trace, self._examples)
            self._grades |= {(criterion, key): one for key, one in zip(batch, grades, strict=True)}
        return self._grades[criterion, identity(reply)].as_ruling(self._model.spec)

    def require_agreement(self) -> None:
        """Later runs check the judge on these replies, with no exact check to help it."""
        wrong = {identity(e.as_reply(self._trace)): e for e in self._examples if not e.right}
        for (_, key), one in self._grades.items():
            if key in wrong and one.verdict == "pass":
                raise Objection(f"the judge passes {_described(wrong[key])}: {one.reason}")


def _require_well_formed(candidate: Candidate) -> None:
    problems = [*map(misuse, candidate.checks), misfit(candidate.strategy, candidate.checks)]
    if problem := next(filter(None, problems), None):
        raise Objection(problem)


def _require_sayable(trace: Trace, candidate: Candidate) -> None:
    """An application may have the real value from elsewhere, so a stand-in decides nothing.

    A judge gets that redacted too. And a person may vouch for one that the application is sent.
    """
    is_confirmed = candidate.basis == "confirmed"
    sent = "\n".join([trace.user_prompt, *(turn.content for turn in trace.history)])
    for check in candidate.checks:
        allowed = trace.sources if check.calls_a_model else sent * is_confirmed
        for value in STAND_IN.findall(repr([*check.arguments, *check.options.values()])):
            if value not in allowed:
                raise Objection(_STANDS_IN.format(value))


def _failure_on_recorded(
    trial: Trial, trace: Trace, strategy: AssertionStrategy
) -> FailedAssertion:
    # An unstable application was sometimes right, so its replies only fail as a group.
    reply, *others = trace.bad_replies if strategy == SAMPLED else trace.bad_replies[:1]
    if not (failure := trial.failure([reply, *others])):
        raise Objection(f"the test passes on {_described(trace.examples[0])}")
    # The real value is not the stand-in, so the test must fail on any other of its shape.
    hidden = [value for value in STAND_IN.findall(reply) if value not in trace.sources]
    if hidden and not trial.judge:
        unmasked = STAND_IN.sub(lambda one: _unlike(one[0]) if one[0] in hidden else one[0], reply)
        if not trial.failure([Reply(unmasked, trace.tool_calls, trace), *others]):
            raise Objection(_STANDS_IN.format(hidden[0]))
    return failure


def _run_on(trial: Trial, trace: Trace, examples: Sequence[Example]) -> list[Example]:
    """Return the examples that gave a verdict, which must be the right one."""
    run_on = []
    for example in examples:
        try:
            failure = trial.failure([example.as_reply(trace)])
        except CallsUnseen:  # only its text was kept
            continue
        except CouldNotTell as error:
            raise Objection(f"the test reached no verdict: {error}", example) from error
        if failure and example.right:
            why = f"the test fails on {_described(example)}: {failure.explanation()}"
            raise Objection(why, example)
        if not failure and not example.right:
            raise Objection(f"the test passes on {_described(example)}", example)
        run_on.append(example)
    return run_on


def _unlike(stand_in: str) -> str:
    return codecs.encode(stand_in, "rot13").translate(_OTHER_DIGITS)


def _described(example: Example) -> str:
    bad = {"recorded": "recorded bad", "person": "bad"}.get(example.origin, "reworded bad")
    kind = "right" if example.right else bad
    return f"the {kind} reply {quoted(example.shown)}"
