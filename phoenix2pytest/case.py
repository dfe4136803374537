"""The case file: all that a generated test needs besides its assertions."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from phoenix2pytest.candidate import Basis, Candidate, Check
from phoenix2pytest.errors import P2PError
from phoenix2pytest.example import Example, standing
from phoenix2pytest.fields import StrictModel, problem_in
from phoenix2pytest.schema import AssertionStrategy, TraceScenario

FORMAT_VERSION = 2
CASES_FOLDER = "cases"
DOWNLOADS = "web_page"
"""Where the web page's zip unpacks, within a suite."""


def is_download(folder: str) -> bool:
    """Earlier releases gave each zip a folder of its own."""
    return bool(re.fullmatch(rf"{DOWNLOADS}|web_[0-9a-f]{{8}}", folder))


class Source(StrictModel):
    """A span or a row in which the failure was seen."""

    model_config = ConfigDict(frozen=True)

    id: str
    span_id: str | None = None
    url: str | None = None
    sighting: str = ""
    """A digest by which a later run knows this span or row."""
    review: str = ""
    """A digest that changes with the label or the note."""
    noted: bool = False
    annotation: str | None = None
    """The name of the annotation in Phoenix that made it a failure. Blank if it had none."""
    said: str = ""
    """What a reviewer had saved to the span from the web page, when the case last took it in."""


class RunOn(StrictModel):
    """How many replies a test was run on before it was written, by where they came from."""

    wrong_from_people: int = 0
    wrong_from_model: int = 0
    right_from_people: int = 0
    right_from_model: int = 0

    @classmethod
    def of(cls, examples: Iterable[Example]) -> Self:
        counts = dict.fromkeys(cls.model_fields, 0)
        for one in examples:
            if one.origin != "made_up":
                source = "people" if one.is_vouched_for else "model"
                counts[f"{'right' if one.right else 'wrong'}_from_{source}"] += 1
        return cls(**counts)


class GeneratedTest(StrictModel):
    """The test as it was first written."""

    engine: str
    basis: Basis | None = None
    """None for a test by the rules of format version 1, which may have guessed."""
    needs_review: bool = False
    strategy: AssertionStrategy
    checks: list[Check]
    """Tried on a new wording of the failure, to see whether it needs a test of its own."""
    expected: str = ""
    evidence: str = ""
    """With `expected`, what the docstring says. Format version 1 kept neither."""
    run_on: RunOn = Field(default_factory=RunOn)
    fingerprint: str = ""
    """Stops matching the test's source once someone edits it."""

    @classmethod
    def of(cls, candidate: Candidate, engine: str, run_on: Iterable[Example]) -> Self:
        shared = {name: value for name, value in candidate if name in cls.model_fields}
        return cls(**shared, engine=engine, run_on=RunOn.of(run_on))

    @property
    def criteria(self) -> list[str]:
        """What a judge is asked."""
        return [check.arguments[0] for check in self.checks if check.calls_a_model]


class Case(StrictModel):
    format_version: int = FORMAT_VERSION
    id: str
    trace: TraceScenario
    """The redacted conversation, the recorded reply and the reviewer's note."""
    examples: list[Example] = Field(default_factory=list)
    """Right and wrong replies beside those of the trace."""
    generated: GeneratedTest | None = None
    sources: list[Source] = Field(default_factory=list)
    """Those that a later run added come first."""

    @property
    def known_replies(self) -> list[Example]:
        """The recorded reply comes first."""
        recorded, *others = self.trace.examples
        return [recorded, *standing(others, self.examples)]

    @property
    def fingerprint(self) -> str | None:
        return self.generated.fingerprint if self.generated else None

    @property
    def from_people(self) -> list[Example]:
        return [example for example in self.examples if example.origin == "person"]

    @property
    def candidate(self) -> Candidate | None:
        """The test as data again, with the examples that came with it."""
        if not (test := self.generated):
            return None
        shared = Candidate.model_fields.keys() - {"basis"}
        return Candidate(
            **{name: value for name, value in test if name in shared},
            basis=test.basis or "stated",
            failure_mode=self.trace.failure_mode,
            examples=[example for example in self.examples if example.origin == "model"],
        )

    @model_validator(mode="wrap")
    @classmethod
    def _migrated(cls, data: Any, validate: Any) -> Any:
        is_old = isinstance(data, dict) and (
            data.get("format_version") == 1 or "good_replies" in data
        )
        if not is_old:
            return validate(data)
        data = {**data, "format_version": FORMAT_VERSION}
        good_replies = data.pop("good_replies", [])
        case: Case = validate(data)
        by_model = case.generated is not None and case.generated.engine != "rules"
        case.examples += [
            Example(right=True, origin="model" if by_model else "made_up", text=text)
            for text in good_replies
            if text not in case.trace.good_outputs
        ]
        if case.generated:
            case.generated.basis = "model" if by_model else None
            case.generated.run_on = RunOn.of(case.known_replies)
        return case


def load_case(path: Path) -> Case:
    try:
        data = json.loads(path.read_bytes())
        version = data.get("format_version") if isinstance(data, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise P2PError(
                f"The case file {path} has format version {version}, and this release reads up to "
                f"version {FORMAT_VERSION}. Upgrade phoenix2pytest."
            )
        return Case.model_validate(data)
    except (OSError, ValueError) as error:
        problem = problem_in(error)
    raise P2PError(f"Cannot read the case file {path} ({problem}). Mend it or restore it from git.")


def dump_case(case: Case) -> str:
    """JSON without defaults. A source takes one line, so two branches can each add some."""
    data = case.model_dump(exclude_defaults=True)
    sources = [f"    {json.dumps(row, ensure_ascii=False)}" for row in data.pop("sources", [])]
    data = {"format_version": case.format_version, **data}
    fields = json.dumps(data, indent=2, ensure_ascii=False, default=str).removesuffix("\n}")
    return f'{fields},\n  "sources": [\n' + ",\n".join(sources) + "\n  ]\n}\n"
