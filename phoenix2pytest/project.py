"""The user's `[tool.phoenix2pytest]` table and `.env`, which the command and the plugin read."""

import os
import tomllib
from pathlib import Path
from typing import Any

from dotenv.main import DotEnv

from phoenix2pytest.errors import UsageError


def nearest(name: str | Path, start: Path) -> Path | None:
    """In that folder or above it, but not outside the repository."""
    for folder in (start, *start.parents):
        if (folder / name).is_file():
            return folder / name
        if (folder / ".git").exists():
            break
    return None


def table_in(path: Path | None) -> dict[str, Any]:
    if path is None:
        return {}
    try:
        table = tomllib.loads(path.read_text("utf-8-sig")).get("tool", {}).get("phoenix2pytest", {})
        return {key.replace("-", "_"): value for key, value in table.items()}
    except (OSError, ValueError, AttributeError) as error:
        raise UsageError(f"Cannot read [tool.phoenix2pytest] from {path}: {error}") from None


def variables_in(path: Path | None, *, interpolate: bool = True) -> dict[str, str]:
    """Those of a file such as `.env`. A missing file has none."""
    try:
        values = DotEnv(path, encoding="utf-8-sig", interpolate=interpolate, override=False).dict()
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"Cannot read {path} as UTF-8 text: {error}") from None
    return {name: value for name, value in values.items() if value is not None}


def load_variables(path: Path | None) -> None:
    """Add the file's variables to the environment. Those that are already set win."""
    for name, value in variables_in(path).items():
        os.environ.setdefault(name, value)
