"""The case file: all that a generated test needs besides its assertions."""

from pathlib import Path

from pydantic import Field, ValidationError

from phoenix2pytest.errors import P2PError
from phoenix2pytest.schema import StrictModel, TraceScenario

FORMAT_VERSION = 1
CASES_FOLDER = "cases"


class Source(StrictModel):
    """One sighting of the failure."""

    id: str
    span_id: str | None = None
    url: str | None = None


class Case(StrictModel):
    format_version: int = FORMAT_VERSION
    id: str
    trace: TraceScenario
    """The redacted conversation, the recorded reply and the reviewer's note."""
    good_replies: list[str] = Field(default_factory=list)
    sources: list[Source] = Field(default_factory=list)


def load_case(path: Path) -> Case:
    try:
        return Case.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        raise P2PError(f"Cannot read the case file {path}: {error}") from error
