"""The proof of one draft: it fails on every bad reply and passes on every good one."""

import codecs
from dataclasses import dataclass, field

from phoenix2pytest.checks.verdict import quoted
from phoenix2pytest.engines.draft import Draft
from phoenix2pytest.engines.vocabulary import compares_samples, misuse
from phoenix2pytest.errors import CouldNotTell, ModelError
from phoenix2pytest.prove.trial import Trial
from phoenix2pytest.redact import STAND_IN
from phoenix2pytest.render.source import render_body, takes_samples
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace, TraceScenario

_STANDS_IN = (
    "{} only stands in for a redacted value, which the application would give as it really is; "
    "if that is public, add it to redact_exempt_patterns"
)
_OTHER_DIGITS = str.maketrans("0123456789", "3456789012")


class Objection(Exception):
    """Why a draft was rejected, worded for the engine that may try again."""


@dataclass(frozen=True)
class ProvenTest:
    trace: TraceScenario
    draft: Draft
    engine: str
    body: str
    failed_on: list[str]
    passed_on: list[str]
    rejected: list[tuple[str, str]] = field(default_factory=list)
    """The engine and the objection of each draft that came before this one."""

    def objection_to(self, text: str) -> str | None:
        """Why the test fails on another reply, or None if it passes."""
        trial = Trial(self.body)
        failure = trial.failure([Reply(text, world=self.trace)])
        return failure.explanation() if failure else None


def prove(trace: Trace, draft: Draft, engine: str) -> ProvenTest:
    _require_well_formed(draft)
    _require_sayable(trace, draft)
    good = list(dict.fromkeys([*trace.good_outputs, *draft.good_replies]))
    try:
        body = render_body(trace, draft)
        _run_on_known_replies(Trial(body), trace, draft, good)
    except (CouldNotTell, ValueError) as error:
        if isinstance(error.__cause__, ModelError):
            raise error.__cause__ from None
        raise Objection(f"the test reached no verdict: {error}") from error
    scenario = TraceScenario.model_construct(
        **{**dict(trace), "failure_mode": draft.extraction.failure_mode}
    )
    bad = list(dict.fromkeys([trace.llm_output, *trace.other_outputs, *draft.bad_replies, ""]))
    return ProvenTest(scenario, draft, engine, body, failed_on=bad, passed_on=good)


def _require_well_formed(draft: Draft) -> None:
    if draft.flaw:
        raise Objection(draft.flaw)
    if not draft.checks:
        raise Objection("the test has no checks")
    for check in draft.checks:
        if problem := misuse(check):
            raise Objection(problem)
        if compares_samples(check) and not takes_samples(draft):
            raise Objection(f"{check.function} is only for the strategy samples_must_agree")


def _require_sayable(trace: Trace, draft: Draft) -> None:
    """The application can only repeat a stand-in that it is given, so any other decides nothing."""
    for check in draft.checks:
        for value in STAND_IN.findall(repr([*check.arguments, *check.options.values()])):
            # An application that fetches its own documents rightly answers with the real value.
            given = trace.sources if check.expect == "false" else _conversation(trace)
            if value not in given + repr(trace.tools):
                raise Objection(_STANDS_IN.format(value))


def _conversation(trace: Trace) -> str:
    return "\n".join([trace.user_prompt, *(turn.content for turn in trace.history)])


def _run_on_known_replies(trial: Trial, trace: Trace, draft: Draft, good: list[str]) -> None:
    recorded = trace.bad_replies
    context = trace.sources
    # An unstable application was sometimes right, so its replies only fail as a group.
    for replies in [recorded] if takes_samples(draft) else [[reply] for reply in recorded]:
        if not trial.failure(replies):
            raise Objection(f"the test passes on the recorded bad reply {quoted(replies[0])}")
    if hidden := [value for value in STAND_IN.findall(recorded[0]) if value not in context]:
        # The real value is not the stand-in, so the test must fail on any other of its shape.
        unmasked = STAND_IN.sub(
            lambda found: _unlike(found[0]) if found[0] in hidden else found[0], recorded[0]
        )
        if not trial.failure([Reply(unmasked, trace.tool_calls, trace), *recorded[1:]]):
            raise Objection(_STANDS_IN.format(hidden[0]))
    if not trial.failure([Reply("", world=trace)]):
        raise Objection("the test passes on an empty reply")
    for text in draft.bad_replies:
        if not trial.failure([Reply(text, world=trace)]):
            raise Objection(f"the test passes on the reworded bad reply {quoted(text)}")
    for text in good:
        if failure := trial.failure([Reply(text, world=trace)]):
            raise Objection(
                f"the test fails on the good reply {quoted(text)}: {failure.explanation()}"
            )


def _unlike(stand_in: str) -> str:
    return codecs.encode(stand_in, "rot13").translate(_OTHER_DIGITS)
