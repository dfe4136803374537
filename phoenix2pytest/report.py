"""What a run did with each failure that it read."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from phoenix2pytest.llm.usage import Usage
from phoenix2pytest.read.census import Seen
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.schema import FailureMode

if TYPE_CHECKING:
    from phoenix2pytest.candidate import Basis
    from phoenix2pytest.case import RunOn
    from phoenix2pytest.prove import ProvenTest

Progress = Callable[[str, int, int], None]
"""Is told the step, how many failures it has done, and how many there are."""
Status = Literal["written", "kept", "skipped", "dismissed"]
"""`dismissed`: a person said that it is no failure."""


@dataclass
class CaseResult:
    """One failure. Repeats of a failure share a `case_id` and a `test`. All text is redacted."""

    id: str
    failure_mode: FailureMode | None
    category: str | None = None
    """The team's own label, if it is not one of the modes."""
    status: Status = "skipped"
    reason: str | None = None
    test: str | None = None
    """As `test_<category or mode>.py::<function>`, from the output folder."""
    case_id: str | None = None
    engine: str | None = None
    basis: "Basis | None" = None
    """None if there is no test, or it came from a guess."""
    judged: bool = False
    run_on: "RunOn | None" = None
    needs_review: bool = False
    rejected: list[tuple[str, str]] = field(default_factory=list)
    """The engine and the objection of each candidate that the proof turned down."""
    redacted: Counter[str] = field(default_factory=Counter)
    failure: Failure | None = field(default=None, repr=False)
    """None if it could not be read."""
    proven: "ProvenTest | None" = field(default=None, repr=False)
    """Set if this run made the test."""

    def as_dict(self) -> dict[str, Any]:
        """The row of the JSON report: every field that `repr` shows."""
        return {one.name: getattr(self, one.name) for one in fields(self) if one.repr} | {
            "run_on": self.run_on and self.run_on.model_dump(),
            "rejected": [{"engine": name, "objection": why} for name, why in self.rejected],
            "redacted": dict(self.redacted),
        }


@dataclass
class Report:
    cases: list[CaseResult]
    engine: str
    usage: Usage
    notices: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """What failed part-way. The work that was finished is kept."""
    guessed: list[str] = field(default_factory=list)
    """The tests that an earlier release wrote on a guess, and that are still in the suite."""
    to_clean: list[str] = field(default_factory=list)
    """The case files that hold data which today's redaction would replace."""
    cleaned: list[str] = field(default_factory=list)
    """Those from which this run took it, with their tests."""
    withdrawn: list[str] = field(default_factory=list)
    """The tests that this run removed."""
    label_withdrawn: list[str] = field(default_factory=list)
    """The tests whose labels were taken back in Phoenix, and that are still in the suite."""
    seen: Seen | None = None
    """None if the failures were handed over, and not read."""
    out: Path = Path("generated_tests")
    diff: str | None = None
    """What a dry run would have changed."""

    @property
    def redacted(self) -> Counter[str]:
        return sum((case.redacted for case in self.cases), Counter())

    @property
    def needs_review(self) -> int:
        """The number of tests whose expectation came from a model alone."""
        return len({case.test for case in self.cases if case.test and case.needs_review})

    @property
    def waiting(self) -> list[Failure]:
        """The failures that have no case, for `phoenix2pytest review`."""
        return [case.failure for case in self.cases if case.failure and not case.case_id]

    def exit_status(self, *, strict: bool = False) -> int:
        if self.errors:
            return 1
        # Deleting a test is a decision, which must not fail every later run.
        settled = [case.case_id is not None or case.status == "dismissed" for case in self.cases]
        return 0 if any(settled) and (all(settled) or not strict) else 3

    def to_json(self) -> str:
        data = {
            "engine": self.engine,
            "dry_run": self.diff is not None,
            "tokens": {"input": self.usage.input_tokens, "output": self.usage.output_tokens},
            "model_calls": self.usage.calls,
            "models": sorted(self.usage.models),
            "needs_review": self.needs_review,
            "redacted": dict(self.redacted),
            "guessed": self.guessed,
            "to_clean": self.to_clean,
            "cleaned": self.cleaned,
            "withdrawn": self.withdrawn,
            "label_withdrawn": self.label_withdrawn,
            "seen": self.seen and asdict(self.seen),
            "notices": self.notices,
            "errors": self.errors,
            "cases": [case.as_dict() for case in self.cases],
        }
        return f"{json.dumps(data, indent=2)}\n"
