"""The tests that one request made, and their files. They live in memory only."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from phoenix2pytest.case import CASES_FOLDER, DOWNLOADS
from phoenix2pytest.engines import choose_engines
from phoenix2pytest.errors import P2PError, UsageError
from phoenix2pytest.judge.setting import JUDGE_FILE
from phoenix2pytest.pipeline import run_pipeline
from phoenix2pytest.plan.identity import conversation_key, reply_key
from phoenix2pytest.read import Reading
from phoenix2pytest.render import module_header
from phoenix2pytest.report import CaseResult, Report
from phoenix2pytest.review.revision import require_sense
from phoenix2pytest.review.word import Word
from phoenix2pytest.web.config import Config
from phoenix2pytest.web.inputs import RowForm, invalid
from phoenix2pytest.web.rows import PageRow
from phoenix2pytest.web.sources import save_word
from phoenix2pytest.write import Suite

OUT = "generated_tests"
_NO_TEST = {"code": None, "extraction": None, "proof": None, "saved_to_phoenix": False}


@dataclass(frozen=True)
class Preview:
    rows: list[PageRow]
    unreadable: list[CaseResult]
    report: Report
    """Of the latest run, for its engine, notices and errors."""
    id: str = field(default_factory=lambda: secrets.token_urlsafe(16))

    @property
    def tests(self) -> list[object]:
        return list(filter(None, {r.result.case_id: r.result.proven for r in self.rows}.values()))

    def files_of(self, row: PageRow) -> dict[str, str]:
        """With any other test of the same reply, since those share a module."""
        alike = [row, *(other for other in self.rows if _is_alike(row, other))]
        return _files(alike) if row.result.test else {}

    def as_zip(self) -> bytes:
        with ZipFile(buffer := BytesIO(), "w", ZIP_DEFLATED) as archive:
            for path, text in _files(self.rows).items():
                archive.writestr(path, text)
        return buffer.getvalue()

    def as_dict(self) -> dict[str, Any]:
        unreadable = (case.as_dict() | _NO_TEST for case in self.unreadable)
        return {
            "id": self.id,
            "engine": self.report.engine,
            "notices": self.report.notices,
            "errors": self.report.errors,
            "cases": [*map(_as_dict, self.rows), *unreadable],
            "files": _files(self.rows),
        }

    def with_drafts(self, typed: Mapping[int, Any]) -> "Preview":
        """A preview's link may be passed on, so even a draft holds no private value."""
        rows = enumerate(self.rows)
        return replace(self, rows=[replace(r, draft=r.redacted(typed.get(n, {}))) for n, r in rows])

    def revised(self, index: int, form: RowForm) -> "Preview":
        """With a new word on one failure. Only the rows that share its reply or test are redone."""
        row, rows = self.rows[index], list(self.rows)
        try:
            original, typed = row.told(form)
            word = typed.redacted(row.config.redactor, original)
            require_sense(word, word.applied_to(row.failure.trace))
        except UsageError as error:
            raise invalid(row.redacted(str(error))) from None
        alike = [number for number, other in enumerate(rows) if _is_alike(row, other)]
        reading = Reading([original if n == index else rows[n].original for n in alike])
        again = make_preview(row.config, reading, {alike.index(index): typed})
        for number, new in zip(alike, again.rows, strict=True):
            old, rows[number] = rows[number], new
            new.result.redacted |= old.result.redacted  # the form now holds their stand-ins
            new.draft = {"reply": old.draft.get("reply")} if old is row else old.draft
            if not (new.is_saved or new.not_saved):
                new.is_saved, new.not_saved = old.is_saved, old.not_saved
        return Preview(rows, self.unreadable, again.report)


def _is_alike(one: PageRow, other: PageRow) -> bool:
    ours, theirs = one.failure.trace, other.failure.trace
    shares_test = bool(one.result.test) and one.result.case_id == other.result.case_id
    return shares_test or (ours.llm_output == theirs.llm_output and ours.has_world_of(theirs))


def make_preview(config: Config, reading: Reading, words: Mapping[int, Word]) -> Preview:
    """Make the tests, and save to Phoenix the `words`, which go by their failures' places.

    A word reaches the pipeline as it will reach the command: as the text of an annotation.
    """
    suite, settings, redactor = Suite(), config.settings, config.redactor
    originals = reading.failures
    words = {index: word for index, word in words.items() if word or originals[index].said}
    for index, word in words.items():
        said = word.redacted(redactor, originals[index]).as_text()
        originals[index] = replace(originals[index], said=said)
    with choose_engines(settings.engine, settings.for_engines) as engines:
        report = run_pipeline(
            reading, suite, engines, redactor, known_failing=settings.known_failing
        )
    if report.errors and not suite.written:
        raise P2PError(" ".join(report.errors))
    pairs = zip(report.cases, originals, strict=False)  # the unreadable ones come last
    rows = [PageRow(config, suite, c, c.failure, original) for c, original in pairs if c.failure]
    for index, word in words.items():
        row = rows[index]
        row.result.redacted = redactor.redact(replace(row.original, said=word.as_text()))[1]
        if row.original.url:
            row.not_saved = save_word(config, row.original, word, has_test=bool(row.result.test))
            row.is_saved = not row.not_saved
    return Preview(rows, report.cases[len(rows) :], report)


def _files(rows: Iterable[PageRow]) -> dict[str, str]:
    """By their paths in the user's repository. Each module comes before its case."""
    files: dict[str, str] = {}
    for case_id, row in {str(row.result.case_id): row for row in rows if row.result.test}.items():
        suite, trace = row.suite, row.suite.cases[case_id].trace
        # Named after the bad reply, so a later download replaces an earlier one's test of it.
        module = f"test_{reply_key(conversation_key(trace), trace)[:8]}.py"
        start = files.get(module) or suite.layout.header(module_header(trace.group))
        files[module] = f"{start.rstrip()}\n\n\n{suite.source_of(case_id)}"
        for name in [f"{CASES_FOLDER}/{case_id}.json", *[JUDGE_FILE] * row.result.judged]:
            if stored := suite.folder.read(name):
                files[name] = stored.decode()
    return {f"{OUT}/{DOWNLOADS}/{name}": text for name, text in files.items()}


def _as_dict(row: PageRow) -> dict[str, Any]:
    data: dict[str, Any] = row.result.as_dict() | _NO_TEST | {"saved_to_phoenix": row.is_saved}
    if proven := row.result.proven:
        (module, data["code"]), *_ = _files([row]).items()
        data["test"] = f"{module.removeprefix(f'{OUT}/')}::{data['test'].rpartition('::')[2]}"
        data["extraction"] = {
            "failure_mode": proven.candidate.failure_mode,
            "evidence": proven.candidate.evidence or proven.trace.llm_output,
            "expected_behavior": proven.candidate.expected,
            "assertion_strategy": proven.candidate.strategy,
        }
        data["proof"] = {
            "failed_on": [*(one.shown for one in proven.run_on if not one.right), ""],
            "passed_on": [one.shown for one in proven.run_on if one.right],
        }
    return data
