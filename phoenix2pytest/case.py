"""The case file: all that a generated test needs besides its assertions."""

import json
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError

from phoenix2pytest.errors import P2PError
from phoenix2pytest.fields import StrictModel
from phoenix2pytest.schema import AssertionStrategy, TraceScenario

FORMAT_VERSION = 1
CASES_FOLDER = "cases"


class Source(StrictModel):
    """One sighting of the failure."""

    model_config = ConfigDict(frozen=True)

    id: str
    span_id: str | None = None
    url: str | None = None
    sighting: str = ""
    """A digest by which a later run knows this span or row."""
    review: str = ""
    """A digest that changes with the label or the note."""
    noted: bool = False


class GeneratedTest(StrictModel):
    """The test as it was first written. Only the generator reads this."""

    engine: str
    needs_review: bool = False
    strategy: AssertionStrategy
    checks: list[dict[str, Any]]
    """Tried on a new wording of the failure, to see whether it needs a test of its own."""
    fingerprint: str = ""
    """Stops matching the test's source once someone edits it."""


class Case(StrictModel):
    format_version: int = FORMAT_VERSION
    id: str
    trace: TraceScenario
    """The redacted conversation, the recorded reply and the reviewer's note."""
    good_replies: list[str] = Field(default_factory=list)
    generated: GeneratedTest | None = None
    sources: list[Source] = Field(default_factory=list)
    """Those that a later run added come first."""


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
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc'])) or 'content'}: {first['msg']}"
    except (OSError, ValueError) as error:
        problem = str(error)
    raise P2PError(f"Cannot read the case file {path} ({problem}). Mend it or restore it from git.")


def dump_case(case: Case) -> str:
    """JSON without defaults. A source takes one line, so two branches can each add some."""
    data = case.model_dump(exclude_defaults=True)
    sources = [f"    {json.dumps(row, ensure_ascii=False)}" for row in data.pop("sources", [])]
    data = {"format_version": case.format_version, **data}
    fields = json.dumps(data, indent=2, ensure_ascii=False, default=str).removesuffix("\n}")
    return f'{fields},\n  "sources": [\n' + ",\n".join(sources) + "\n  ]\n}\n"
