"""`phoenix2pytest review`: open the suite, and take a word from the options or from a dialogue."""

import io
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from phoenix2pytest.api import generate
from phoenix2pytest.cli.desk import Desk
from phoenix2pytest.cli.dialogue import Dialogue
from phoenix2pytest.cli.terminal import progress_bar, say
from phoenix2pytest.engines import Engines, choose_engines
from phoenix2pytest.errors import UsageError
from phoenix2pytest.judge.setting import JudgeSetting
from phoenix2pytest.review import Demand, Word
from phoenix2pytest.review.agenda import keep_waiting, last_suite
from phoenix2pytest.review.calls import typed_reply
from phoenix2pytest.settings import Settings, load_settings
from phoenix2pytest.write import Folder, Suite

NOT_IN_THE_TEST = 3


@dataclass(frozen=True)
class Given:
    """What the options say of a case."""

    right: Sequence[str]
    wrong: Sequence[str]
    demands: Sequence[Demand]
    accept: bool
    no_failure: bool

    def __bool__(self) -> bool:
        return any(vars(self).values())


def run(case: str | None, given: Given, source: dict[str, Any], **settings: Any) -> int:
    """Return the exit status. `source` and `settings` are keywords of `generate`."""
    if given and case is None:
        raise UsageError("Say which failure that is about, with --case ID.")
    if given.no_failure and replace(given, no_failure=False):
        raise UsageError("--no-failure leaves no test, so it takes no reply or expectation.")
    if isinstance(sys.stdin, io.TextIOWrapper) and not sys.stdin.isatty():
        sys.stdin.reconfigure(encoding="utf-8-sig")
    try:
        return _run(case, given, source, settings)
    except UnicodeDecodeError:
        raise UsageError("Standard input is not UTF-8 text.") from None


def _run(case: str | None, given: Given, source: dict[str, Any], settings: dict[str, Any]) -> int:
    is_read = bool(source["project"] or source["from_file"])
    settings["out"] = settings["out"] or (None if is_read else last_suite())
    chosen, redactor = load_settings(**settings)
    if is_read:
        _find_waiting(source, chosen.out)
    folder = Folder(chosen.out)
    with (
        choose_engines(chosen.engine, chosen.for_engines) as engines,
        folder.locked(on_wait=lambda: say(f"Waiting for another run in {chosen.out}.")),
    ):
        suite = Suite(folder)
        suite.judge = engines.judge_setting
        desk = Desk(suite, _with_the_suites_judge(engines, chosen), redactor, chosen.known_failing)
        case_id = None if case is None else desk.agenda.find(case)
        if case_id and given:
            revision = desk.propose(case_id, _word(desk, case_id, given))
            desk.save(revision)
            return 1 if revision.model_failed else NOT_IN_THE_TEST if revision.problem else 0
        Dialogue(desk).run(case_id)
    return 0


def _find_waiting(source: dict[str, Any], out: Path) -> None:
    """A dry run with the rules, so that nothing is written or paid for without the reviewer."""
    with progress_bar() as progress:
        report = generate(
            **source, out=out, engine="rules", judge=False, dry_run=True, progress=progress
        )
    keep_waiting(out, report.waiting, has_marked_tests=True)
    if stated := len({case.test for case in report.cases if case.status == "written"}):
        say(f"Failures that need no review, and get their tests from a plain run: {stated:,}.")


def _with_the_suites_judge(engines: Engines, settings: Settings) -> Engines:
    """A suite whose tests ask a judge has one set up, though no model is named."""
    if not engines.judge and settings.engine != "rules" and settings.judge is not False:
        with suppress(UsageError):
            judge = JudgeSetting.choose(None, settings.out).open()
            return replace(engines, judge=engines.opened.enter_context(judge))
    return engines


def _word(desk: Desk, case_id: str, given: Given) -> Word:
    subject = desk.agenda.subject(case_id)
    if given.accept and not subject.test:
        raise UsageError("This failure has no test to accept. Say what a right reply does.")
    if both := {text.strip() for text in given.right} & {text.strip() for text in given.wrong}:
        raise UsageError(f"{both.pop()!r} is given as both right and wrong.")
    texts = [(text, True) for text in given.right] + [(text, False) for text in given.wrong]
    replies = [
        typed_reply(subject.failure.trace, sys.stdin.read() if text == "-" else text, right)
        for text, right in texts
    ]
    return Word(
        demands=list(given.demands),
        accepted=subject.test if given.accept else None,
        replies=[desk.agenda.with_its_calls(case_id, reply) for reply in replies],
        no_failure=given.no_failure,
    )
