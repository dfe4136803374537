"""Redaction never changes a verdict: a test that it would change is not written.

The real values are used in memory only, and no message quotes one.
"""

from dataclasses import dataclass

from phoenix2pytest.engines.rules import RulesEngine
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
        """A person who confirmed a test saw the stand-ins, and knows what the application says."""
        if test.candidate.basis == "confirmed" or self._is_the_same_unredacted(test):
            return None
        kinds = ", ".join(self.redaction.counts)
        return Unprovable(
            f"Replacing private data ({kinds}) would change what its test accepts. {_REMEDY}",
            rejected=test.rejected,
        )

    def _is_the_same_unredacted(self, test: ProvenTest) -> bool:
        candidate, trace = test.candidate, self.original.trace
        exact = [check for check in candidate.checks if not check.calls_a_model]
        if self.redaction.restore(repr(exact)) != repr(exact):  # such as a card's last digits
            return False
        if test.engine == RulesEngine.name:
            search = Search(trace)
            search.try_rules(self.original.details)
            return search.test is not None and search.test.candidate.checks == exact
        if candidate.judged:  # a judge is only ever shown redacted replies
            return True
        trial = Trial(render_body(trace.user_prompt, candidate.strategy, exact))
        try:
            sampled = candidate.strategy == SAMPLED
            return bool(run_on_examples(trial, trace, trace.examples, sampled=sampled))
        except (Objection, CouldNotTell, ValueError):
            return False
