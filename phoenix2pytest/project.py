"""The user's `[tool.phoenix2pytest]` table, which the command and the plugin both read."""

import tomllib
from pathlib import Path
from typing import Any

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
