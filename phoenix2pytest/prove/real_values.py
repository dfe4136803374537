"""Redaction never changes a verdict: a test that it would change is not written.

The real values are used in memory only, and no message quotes one.
"""

from dataclasses import dataclass
from typing import Any

from phoenix2pytest.candidate import Check
from phoenix2pytest.errors import CouldNotTell, Unprovable
from phoenix2pytest.prove.proof import Objection, ProvenTest, run_on_examples
from phoenix2pytest.prove.search import Search
from phoenix2pytest.prove.trial import Trial
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.redact import Redaction
from phoenix2pytest.render.source import render_body
from phoenix2pytest.strategies import SAMPLED

_REMEDY = "If that is public or made up, add it to redact_exempt_patterns."


@dataclass(frozen=True)
class RealValues:
    original: Failure
    redaction: Redaction[Failure]

    def require_answerable(self) -> None:
        if relied_on := self.redaction.relied_on:
            raise Unprovable(
                f"The right reply depends on a private value ({relied_on[0].kind}), and the"
                f" application would be sent a stand-in for it. {_REMEDY}"
            )

    def objection_to(self, test: ProvenTest) -> Unprovable | None:
        """With the real values put back, it must be the test that the real failure asks for."""
        candidate = test.candidate
        restored = [self._restored(check) for check in candidate.checks if not check.calls_a_model]
        is_misread = (
            test.engine == "rules" and candidate.basis == "stated" and not self._states(restored)
        )
        if is_misread or not (candidate.judged or self._holds(test, restored)):
            kinds = ", ".join(self.redaction.counts)
            return Unprovable(
                f"Replacing private data ({kinds}) would change what its test accepts. {_REMEDY}",
                rejected=test.rejected,
            )
        return None

    def _states(self, checks: list[Check]) -> bool:
        search = Search(self.original.trace)
        search.try_rules(self.original.details)
        stated = search.test.candidate.checks if search.test else []
        # Both ways, as a value may be spelt otherwise here than where it was first written.
        redacted = [self.redaction.data(check) for check in stated]
        return checks in (stated, list(map(self._restored, redacted)))

    def _holds(self, test: ProvenTest, checks: list[Check]) -> bool:
        trace, strategy = self.original.trace, test.candidate.strategy
        trial = Trial(render_body(trace.user_prompt, strategy, checks))
        try:
            return bool(run_on_examples(trial, trace, trace.examples, sampled=strategy == SAMPLED))
        except (Objection, CouldNotTell, ValueError):
            return False

    def _restored(self, check: Check) -> Check:
        def restored(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: restored(item) for key, item in value.items()}
            if isinstance(value, list):
                return list(map(restored, value))
            if type(value) is int and (real := self.redaction.restore(str(value))).isdecimal():
                return int(real)
            return self.redaction.restore(value) if isinstance(value, str) else value

        return check.model_copy(
            update={"arguments": restored(check.arguments), "options": restored(check.options)}
        )
