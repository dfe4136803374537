"""Which model judges a suite. It is said once, beside the cases, because models' ids change."""

import json
from pathlib import Path
from typing import Self

from pydantic import Field

from phoenix2pytest.errors import UsageError
from phoenix2pytest.fields import StrictModel, problem_in
from phoenix2pytest.llm.model import Model, Models
from phoenix2pytest.llm.providers import PROVIDERS, split_spec
from phoenix2pytest.llm.servers import variable

JUDGE_FILE = "judge.json"
JUDGE_VARIABLE = "P2P_JUDGE_MODEL"
DEFAULT_TIMEOUT = 120.0


class JudgeSetting(StrictModel):
    model: str
    """As `PROVIDER/MODEL`."""
    base_url: str | None = None
    """Used if the provider's own variable gives no address."""
    timeout: float = Field(default=DEFAULT_TIMEOUT, gt=0)

    @classmethod
    def choose(cls, named_by_test: str | None, suite: Path | None) -> Self:
        """The variable outranks a model that the test names, which outranks the suite's file."""
        stored = cls._read(suite / JUDGE_FILE) if suite else None
        model = variable(JUDGE_VARIABLE) or named_by_test or (stored and stored.model)
        if not model:
            raise UsageError(f"No judge is chosen. Set {JUDGE_VARIABLE} to PROVIDER/MODEL.")
        if stored and stored.model.partition("/")[0] == model.partition("/")[0]:
            return stored.model_copy(update={"model": model})
        return cls(model=model)

    def open(self, concurrency: int = 1) -> Model:
        """Makes no request. Raises `UsageError` if the provider is not set up."""
        address = None if PROVIDERS[split_spec(self.model)[0]].address() else self.base_url
        return Models(self.timeout, concurrency).open(self.model, address)

    def as_file(self) -> bytes:
        return f"{json.dumps(self.model_dump(exclude_defaults=True), indent=2)}\n".encode()

    @classmethod
    def _read(cls, path: Path) -> Self | None:
        try:
            return cls.model_validate(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return None
        except (OSError, ValueError) as error:
            problem = problem_in(error)
        raise UsageError(f"Cannot read {path} ({problem}). Mend it or restore it from git.")
