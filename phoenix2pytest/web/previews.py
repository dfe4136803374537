"""The tests that one request made. They live in memory only."""

import secrets
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi import HTTPException

from phoenix2pytest.case import CASES_FOLDER
from phoenix2pytest.digests import digest
from phoenix2pytest.engines import choose_engines
from phoenix2pytest.errors import P2PError
from phoenix2pytest.judge.live import LiveJudge, VerdictsInMemory
from phoenix2pytest.judge.setting import JUDGE_FILE
from phoenix2pytest.pipeline import run_pipeline
from phoenix2pytest.prove import ProvenTest
from phoenix2pytest.read import Failure, Reading
from phoenix2pytest.render import module_header
from phoenix2pytest.report import CaseResult, Report
from phoenix2pytest.web.config import Config
from phoenix2pytest.web.inputs import Review
from phoenix2pytest.web.sources import reviewed
from phoenix2pytest.write import Suite
from phoenix2pytest.write.attempts import SKIPPED_FOLDER, UNFINISHED_FOLDER

PREVIEWS_KEPT = 200


@dataclass(frozen=True)
class Preview:
    config: Config
    originals: list[Failure]
    """Never shown. With them, a private value that is typed later gets its case's stand-in."""
    report: Report
    suite: Suite
    verdicts: VerdictsInMemory = field(default_factory=VerdictsInMemory)
    id: str = field(default_factory=lambda: secrets.token_urlsafe(16))

    @property
    def files(self) -> dict[str, str]:
        """By their paths in the user's repository."""
        return {
            self.path_of(name): text
            for name, text in self.suite.files().items()
            if name.partition("/")[0] not in (SKIPPED_FOLDER, UNFINISHED_FOLDER)
        }

    def path_of(self, name: str) -> str:
        """In a folder of its own, so that unzipping overwrites no module of an existing suite."""
        folder = f"web_{digest(sorted(self.suite.written))[:8]}"
        return (self.report.out / folder / name).as_posix()

    def files_of(self, case: CaseResult) -> dict[str, str]:
        """A module with this test alone, then its case file. Together they run as they are."""
        if not (case.test and case.case_id):
            return {}
        header = self.suite.layout.header(module_header(self.suite.cases[case.case_id].trace.group))
        module = f"{header.rstrip()}\n\n\n{self.suite.source_of(case.case_id)}"
        stored = [f"{CASES_FOLDER}/{case.case_id}.json", *[JUDGE_FILE] * case.judged]
        return {
            self.path_of(case.test.partition("::")[0]): module,
            **{self.path_of(n): (self.suite.folder.read(n) or b"").decode() for n in stored},
        }

    def as_zip(self) -> bytes:
        buffer = BytesIO()
        with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
            for path, text in self.files.items():
                archive.writestr(path, text)
        return buffer.getvalue()

    def as_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "engine": self.report.engine,
            "notices": self.report.notices,
            "errors": self.report.errors,
            "cases": [case.as_dict() | self._test_of(case) for case in self.report.cases],
            "files": self.files,
        }

    def objection_to(self, index: int, reply: str) -> str | None:
        """The reply is only ever data for the test that the server made."""
        original = self._original(index)
        if not (proven := self.report.cases[index].proven):
            raise HTTPException(404, "This failure has no test to try a reply on.")
        text, settings = self.config.redactor.text(reply, beside=original), self.config.settings
        with choose_engines(settings.engine, settings.for_engines) as engines:
            if not (model := engines.judge):
                return proven.objection_to(text)
            judge = LiveJudge(lambda _: model, self.verdicts, proven.trace, proven.run_on)
            return proven.objection_to(text, judge)

    def revised(self, index: int, review: Review) -> "Preview":
        """The same failures, with another label or note for one of them."""
        note = self.config.redactor.text(review.ideal_behavior or "", beside=self._original(index))
        # The page shows stand-ins, so the new note belongs to the redacted failure.
        failures = [case.failure for case in self.report.cases if case.failure]
        failures[index] = reviewed(failures[index], review)
        failures[index].trace.ideal_behavior = note or None
        preview = make_preview(self.config, Reading(failures))
        for new, old in zip(preview.report.cases, self.report.cases, strict=False):
            new.redacted = old.redacted
        return replace(preview, originals=self.originals)

    def _original(self, index: int) -> Failure:
        if not 0 <= index < len(self.originals):
            raise HTTPException(404, "This preview has no such failure.")
        return self.originals[index]

    def _test_of(self, case: CaseResult) -> dict[str, Any]:
        if not case.proven:
            return {"code": None, "extraction": None, "proof": None}
        candidate = case.proven.candidate
        return {
            "code": next(iter(self.files_of(case).values())),
            "extraction": {
                "failure_mode": candidate.failure_mode,
                "evidence": candidate.evidence or case.proven.trace.llm_output,
                "expected_behavior": candidate.expected,
                "assertion_strategy": candidate.strategy,
            },
            "proof": {
                "failed_on": [*_texts(case.proven, right=False), ""],
                "passed_on": _texts(case.proven, right=True),
            },
        }


def _texts(proven: ProvenTest, *, right: bool) -> list[str]:
    return [example.shown for example in proven.run_on if example.right == right]


def make_preview(config: Config, reading: Reading) -> Preview:
    suite, settings = Suite(), config.settings
    with choose_engines(settings.engine, settings.for_engines) as engines:
        report = run_pipeline(
            reading, suite, engines, config.redactor, known_failing=settings.known_failing
        )
    if report.errors and not suite.written:
        raise P2PError(" ".join(report.errors))
    return Preview(config, reading.failures, report, suite)


class RecentPreviews:
    """For the event loop's thread alone."""

    def __init__(self) -> None:
        self._by_id: OrderedDict[str, Preview] = OrderedDict()

    def add(self, preview: Preview) -> None:
        self._by_id[preview.id] = preview
        if len(self._by_id) > PREVIEWS_KEPT:
            self._by_id.popitem(last=False)

    def get(self, preview_id: str) -> Preview:
        if preview_id not in self._by_id:
            raise HTTPException(404, "The server no longer holds this preview. Generate it again.")
        self._by_id.move_to_end(preview_id)
        return self._by_id[preview_id]
