"""Redaction never changes a verdict: a test that it would change is not written.

The real values are used in memory only, and no message quotes one.
"""

from dataclasses import dataclass

from phoenix2pytest.errors import Unprovable
from phoenix2pytest.prove.proof import ProvenTest, tells_apart
from phoenix2pytest.prove.search import BY_RULES, Search
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.redact import Redaction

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

    def objection_to(self, test: ProvenTest) -> str | None:
        """A person who confirmed a test saw the stand-ins, and knows what the application says."""
        if test.candidate.basis == "confirmed" or self._is_the_same_unredacted(test):
            return None
        kinds = ", ".join(self.redaction.counts)
        return f"Replacing private data ({kinds}) would change what its test accepts. {_REMEDY}"

    def _is_the_same_unredacted(self, test: ProvenTest) -> bool:
        candidate, trace = test.candidate, self.original.trace
        exact = [check for check in candidate.checks if not check.calls_a_model]
        if self.redaction.restore(repr(exact)) != repr(exact):  # such as a card's last digits
            return False
        if test.engine == BY_RULES:
            real = Search(trace).try_rules(self.original.details)
            return real is not None and real.candidate.checks == exact
        if not exact:  # a judge is only ever shown redacted replies
            return True
        # Beside a judge, exact checks need not catch the failure, but then with neither value.
        catches = not candidate.judged or tells_apart(test.trace, candidate.strategy, exact)
        return tells_apart(trace, candidate.strategy, exact) == catches
