"""What waits for `phoenix2pytest review`. It stays on this machine, for its owner alone."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from phoenix2pytest.project import nearest

FOLDER = Path(".phoenix2pytest", "review")
WAITING, LAST_RUN = "waiting.json", "last-run.json"


class Kept(NamedTuple):
    suite: Path
    time: float
    content: Any


def keep(root: Path, name: str, suite: Path, content: object) -> None:
    """Replaces what the run before kept. A folder that cannot be written only costs a shortcut."""
    path = root / FOLDER / name
    with suppress(OSError):
        if not content:
            path.unlink(missing_ok=True)
            return
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (path.parent / ".gitignore").write_text("*\n")
        draft = path.with_suffix(f".{os.getpid()}.tmp")
        draft.touch(mode=0o600)
        draft.write_text(json.dumps([str(suite.resolve()), content], default=str))
        draft.replace(path)


def kept(name: str) -> Kept | None:
    """From the working folder or above it. The next run mends a damaged file."""
    with suppress(OSError, ValueError, TypeError):
        if path := nearest(FOLDER / name, Path.cwd()):
            suite, content = json.loads(path.read_bytes())
            return Kept(Path(suite), path.stat().st_mtime, content)
    return None
