"""What became of asking a model about a failure, so that nothing is paid for twice."""

import json
from typing import Any

from phoenix2pytest.case import FORMAT_VERSION
from phoenix2pytest.write.folder import Folder

SKIPPED_FOLDER = "skipped"
UNFINISHED_FOLDER = "unfinished"


class AttemptFiles:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def skip_reason(self, attempt: str) -> str | None:
        """Why an earlier run got no test from the very same attempt."""
        reason = self._read(SKIPPED_FOLDER, attempt).get("reason")
        return str(reason) if reason else None

    def remember_skip(self, attempt: str, failure_id: str, reason: str) -> None:
        self._write(SKIPPED_FOLDER, attempt, {"id": failure_id, "reason": reason})

    def answers(self, attempt: str) -> dict[str, Any]:
        """What the models had said when an earlier run was cut short."""
        return dict(self._read(UNFINISHED_FOLDER, attempt).get("answers", {}))

    def keep_answers(self, attempt: str, answers: dict[str, Any]) -> None:
        if answers:
            self._write(UNFINISHED_FOLDER, attempt, {"answers": answers})
        elif self.answers(attempt):
            self._folder.write(f"{UNFINISHED_FOLDER}/{attempt}.json", None)

    def _read(self, folder: str, attempt: str) -> dict[str, Any]:
        """A damaged file only costs the calls that it would have saved."""
        try:
            return dict(json.loads(self._folder.read(f"{folder}/{attempt}.json") or b"{}"))
        except (ValueError, TypeError):
            return {}

    def _write(self, folder: str, attempt: str, record: dict[str, Any]) -> None:
        text = json.dumps({"format_version": FORMAT_VERSION, **record}, indent=2)
        self._folder.write(f"{folder}/{attempt}.json", f"{text}\n".encode())
