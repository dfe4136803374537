"""What waits for `phoenix2pytest review`. It stays on this machine, for its owner alone."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from phoenix2pytest.project import nearest

if TYPE_CHECKING:
    import pytest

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


class LastRun:
    """A pytest plugin. It gathers the replies that `last_run.attach_replies` put on the reports."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._by_test: dict[str, Any] = {}

    def pytest_runtest_logreport(self, report: "pytest.TestReport") -> None:
        if replies := getattr(report, "p2p_replies", None):
            self._by_test[report.nodeid] = replies

    def pytest_sessionfinish(self) -> None:
        if tests := list(self._by_test.values()):
            keep(
                self._root, LAST_RUN, Path(tests[0][0]), [row for _, rows in tests for row in rows]
            )
