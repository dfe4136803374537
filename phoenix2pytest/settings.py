"""Settings, from `[tool.phoenix2pytest]` in pyproject.toml and from `.env`."""

import difflib
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from phoenix2pytest.engines import EngineName, EngineSettings
from phoenix2pytest.errors import UsageError
from phoenix2pytest.fields import StrictModel
from phoenix2pytest.llm.providers import is_spec
from phoenix2pytest.project import load_variables, nearest, table_in
from phoenix2pytest.redact import SETTING_KEYS, Redactor

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class Settings(StrictModel):
    """Each is a key of the table, a flag of the command and a keyword of `generate`."""

    out: Path = Path("generated_tests")
    endpoint: str | None = None
    labels: list[str] = Field(default_factory=list)
    columns: dict[str, str] = Field(default_factory=dict)
    known_failing: bool = False
    engine: EngineName = "auto"
    model: str | None = None
    extractor_model: str | None = None
    synthesiser_model: str | None = None
    base_url: str | None = None
    concurrency: int = EngineSettings.concurrency
    model_timeout: float = EngineSettings.timeout
    judge: bool | None = None
    judge_model: str | None = None

    @property
    def for_engines(self) -> EngineSettings:
        values = self.model_dump(include=set(EngineSettings.__dataclass_fields__))
        return EngineSettings(**values, timeout=self.model_timeout)


def load_settings(**overrides: Any) -> tuple[Settings, Redactor]:
    """Also loads `.env`. An override that is None leaves the setting to the table."""
    load_environment()
    path = nearest("pyproject.toml", Path.cwd())
    table = table_in(path)
    values = {key: value for key, value in table.items() if key not in SETTING_KEYS}
    if path:
        _validated(values, f" in [tool.phoenix2pytest] of {path}")
        if "out" in values and path.parent != Path.cwd():
            values["out"] = path.parent / values["out"]
    given = {key: value for key, value in overrides.items() if value is not None}
    if isinstance(given.get("columns"), dict):
        given["columns"] = values.get("columns", {}) | given["columns"]
    if (
        "engine" not in given
        and is_spec(str(given.get("model")))
        and values.get("engine") != "openai"
    ):
        given["engine"] = "auto"  # the flag names a provider, and a flag outranks the table
    return _validated(values | given), Redactor.from_settings(table)


def load_environment() -> None:
    load_variables(nearest(".env", Path.cwd()))


def moment(since: str | datetime | timedelta) -> datetime:
    """An age such as `7d`, or a date or time, which is local unless it names a zone."""
    try:
        if isinstance(since, str):
            age = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", since.strip())
            since = (
                timedelta(**{_UNITS[age[2]]: float(age[1])})
                if age
                else datetime.fromisoformat(since.strip())
            )
        return datetime.now(UTC) - since if isinstance(since, timedelta) else since.astimezone(UTC)
    except (ValueError, OverflowError):
        raise UsageError(
            f"--since takes an age such as 30m, 12h, 7d or 2w, or a date such as 2026-05-01, "
            f"not {str(since)!r}."
        ) from None


def _validated(values: Mapping[str, Any], where: str = "") -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
    key = str(problem["loc"][0])
    if problem["type"] != "extra_forbidden":
        raise UsageError(f"Wrong value for {key}{where}: {problem['msg']}.")
    known = [*Settings.model_fields, *SETTING_KEYS]
    near = difflib.get_close_matches(key, known, n=1)
    advice = f"Did you mean {near[0]}?" if near else f"The settings are: {', '.join(known)}."
    raise UsageError(f"Unknown setting {key!r}{where}. {advice}")
