"""The tests that one request made. They live in memory only."""

import secrets
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

from fastapi import HTTPException

from phoenix2pytest.engines import choose_engines
from phoenix2pytest.errors import P2PError, UsageError
from phoenix2pytest.judge.live import LiveJudge, VerdictsInMemory
from phoenix2pytest.pipeline import run_pipeline
from phoenix2pytest.prove import ProvenTest
from phoenix2pytest.read import Failure, Reading
from phoenix2pytest.report import Report
from phoenix2pytest.review import Word
from phoenix2pytest.review.revision import require_sense
from phoenix2pytest.web import downloads
from phoenix2pytest.web.config import Config
from phoenix2pytest.web.inputs import Invalid, Problem, RowReview
from phoenix2pytest.web.rows import PageRow, TryVerdict
from phoenix2pytest.web.sources import save_word
from phoenix2pytest.write import Suite

PREVIEWS_KEPT = 200


@dataclass(frozen=True)
class Preview:
    config: Config
    rows: list[PageRow]
    report: Report
    """Of the latest run, for its engine, notices and errors."""
    verdicts: VerdictsInMemory = field(default_factory=VerdictsInMemory)
    id: str = field(default_factory=lambda: secrets.token_urlsafe(16))

    @property
    def tests(self) -> list[ProvenTest]:
        proven = {row.result.case_id: row.result.proven for row in self.rows}
        return list(filter(None, proven.values()))

    @property
    def files(self) -> dict[str, str]:
        return downloads.files_of(self.rows)

    def files_of(self, row: PageRow) -> dict[str, str]:
        """With any other test of the same reply, since those share a module."""
        alike = (one for one in self.rows if one.case and _alike(one, row))
        return downloads.files_of([row, *alike]) if row.case else {}

    def as_zip(self) -> bytes:
        return downloads.as_zip(self.files)

    def as_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "engine": self.report.engine,
            "notices": self.report.notices,
            "errors": self.report.errors,
            "cases": [row.result.as_dict() | _details(row) for row in self.rows],
            "files": self.files,
        }

    def verdict_on(self, index: int, reply: str) -> TryVerdict:
        row, settings = self._reviewable(index)[0], self.config.settings
        if not (proven := row.result.proven):
            raise HTTPException(404, "This failure has no test to try a reply on.")
        with choose_engines(settings.engine, settings.for_engines) as engines:
            judge = None
            if model := engines.judge:
                judge = LiveJudge(lambda _: model, self.verdicts, proven.trace, proven.run_on)
            return row.verdict_on(reply, self.config.redactor, judge)

    def with_drafts(self, sent: Mapping[int, Any]) -> "Preview":
        """The same preview, whose forms hold what was typed into them."""
        redactor, rows = self.config.redactor, enumerate(self.rows)
        return replace(self, rows=[row.with_draft(sent.get(n, {}), redactor) for n, row in rows])

    def revised(self, index: int, review: RowReview) -> "Preview":
        """With a new word on one failure. Only the rows that share its reply or test are redone."""
        row, original = self._reviewable(index)
        try:
            original, typed = row.told(review, original)
            word = typed.redacted(self.config.redactor, original)
            require_sense(word, word.applied_to(row.trace))
        except UsageError as error:
            raise Invalid(Problem((), self.config.redactor.text(str(error)))) from None
        alike = {n: r.original for n, r in enumerate(self.rows) if r.original and _alike(r, row)}
        reading = Reading(list((alike | {index: original}).values()))
        again = make_preview(self.config, reading, {list(alike).index(index): typed})
        rows = list(self.rows)
        for number, new in zip(alike, again.rows, strict=True):
            old = rows[number]
            new.result.redacted |= old.result.redacted  # the form now holds their stand-ins
            rows[number] = replace(new, draft=old.draft, saving=new.saving or old.saving)
        rows[index] = replace(rows[index], draft={"reply": row.draft.get("reply")})
        return Preview(self.config, rows, again.report)

    def _reviewable(self, index: int) -> tuple[PageRow, Failure]:
        if index >= len(self.rows) or not (original := self.rows[index].original):
            raise HTTPException(404, "This preview has no such failure.")
        return self.rows[index], original


def make_preview(config: Config, reading: Reading, words: Mapping[int, Word] = {}) -> Preview:
    """Make the tests, and save to Phoenix the `words`, which go by their failures' places.

    A word reaches the pipeline as it will reach the command: as the text of an annotation.
    """
    suite, settings, redactor = Suite(), config.settings, config.redactor
    originals = list(reading.failures)
    words = {index: word for index, word in words.items() if word or originals[index].said}
    for index, word in words.items():
        said = word.redacted(redactor, originals[index]).as_text()
        originals[index] = replace(originals[index], said=said)
    with choose_engines(settings.engine, settings.for_engines) as engines:
        report = run_pipeline(
            replace(reading, failures=originals),
            suite,
            engines,
            redactor,
            known_failing=settings.known_failing,
        )
    if report.errors and not suite.written:
        raise P2PError(" ".join(report.errors))
    rows = [
        PageRow(result, suite, original)
        for result, original in zip_longest(report.cases, originals)
    ]
    for index, word in words.items():
        result, original = rows[index].result, originals[index]
        result.redacted = redactor.redact(replace(original, said=word.as_text()))[1]
        is_usable = bool(result.test) or word.no_failure or not (word.demands or word.accepted)
        rows[index] = replace(rows[index], saving=save_word(config, original, word, is_usable))
    return Preview(config, rows, report)


def _alike(one: PageRow, other: PageRow) -> bool:
    shares_test = one.result.test is not None and one.result.case_id == other.result.case_id
    shares_reply = one.trace.llm_output == other.trace.llm_output
    return shares_test or (shares_reply and one.trace.has_world_of(other.trace))


def _details(row: PageRow) -> dict[str, Any]:
    saved = {"saved_to_phoenix": bool(row.saving and row.saving.is_saved)}
    if not (proven := row.result.proven):
        return {"code": None, "extraction": None, "proof": None, **saved}
    candidate = proven.candidate
    return {
        "test": f"{downloads.module_of(row)}::{str(row.result.test).rpartition('::')[2]}",
        "code": next(iter(downloads.files_of([row]).values())),
        "extraction": {
            "failure_mode": candidate.failure_mode,
            "evidence": candidate.evidence or proven.trace.llm_output,
            "expected_behavior": candidate.expected,
            "assertion_strategy": candidate.strategy,
        },
        "proof": {
            "failed_on": [*(one.shown for one in proven.run_on if not one.right), ""],
            "passed_on": [one.shown for one in proven.run_on if one.right],
        },
        **saved,
    }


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
