"""The files of a preview, by their paths in the user's repository."""

from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from phoenix2pytest.case import CASES_FOLDER, DOWNLOADS
from phoenix2pytest.judge.setting import JUDGE_FILE
from phoenix2pytest.plan.identity import conversation_key, reply_key
from phoenix2pytest.render import module_header
from phoenix2pytest.web.rows import PageRow

OUT = Path("generated_tests")


def module_of(row: PageRow) -> str | None:
    """Named after the bad reply, so a later download replaces an earlier one's test of it."""
    if not (case := row.case):
        return None
    return f"{DOWNLOADS}/test_{reply_key(conversation_key(case.trace), case.trace)[:8]}.py"


def files_of(rows: Iterable[PageRow]) -> dict[str, str]:
    """Each module comes before its case. Together they run as they are."""
    files: dict[str, str] = {}
    for row, case in {row.case.id: (row, row.case) for row in rows if row.case}.values():
        module, suite = str(module_of(row)), row.suite
        start = files.get(module) or suite.layout.header(module_header(case.trace.group))
        files[module] = f"{start.rstrip()}\n\n\n{suite.source_of(case.id)}"
        for name in [f"{CASES_FOLDER}/{case.id}.json", *[JUDGE_FILE] * row.result.judged]:
            if stored := suite.folder.read(name):
                files[f"{DOWNLOADS}/{name}"] = stored.decode()
    return {(OUT / name).as_posix(): text for name, text in files.items()}


def as_zip(files: dict[str, str]) -> bytes:
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return buffer.getvalue()
