"""`phoenix2pytest review`: open the suite, and take a word from the options or from a dialogue."""

import io
import sys
from contextlib import suppress
from typing import Any

from phoenix2pytest.cli.desk import Desk
from phoenix2pytest.cli.dialogue import hold_dialogue
from phoenix2pytest.cli.terminal import say
from phoenix2pytest.engines import choose_engines
from phoenix2pytest.errors import UsageError
from phoenix2pytest.judge.setting import JudgeSetting
from phoenix2pytest.review.agenda import Agenda, last_suite
from phoenix2pytest.review.calls import typed_reply
from phoenix2pytest.review.demands import FORMS, Demand
from phoenix2pytest.review.word import Word
from phoenix2pytest.settings import Settings, load_settings
from phoenix2pytest.write import Folder, Suite

NOT_IN_THE_TEST = 3


def run(case: str | None = None, **options: Any) -> int:
    """Return the exit status. The options that are no settings say something of the case."""
    given = {name: options.pop(name) for name in options.keys() - Settings.model_fields.keys()}
    if given and case is None:
        raise UsageError("Say which failure that is about, with --case ID.")
    if "no_failure" in given and len(given) > 1:
        raise UsageError("--no-failure leaves no test, so it takes no reply or expectation.")
    if isinstance(sys.stdin, io.TextIOWrapper) and not sys.stdin.isatty():
        sys.stdin.reconfigure(encoding="utf-8-sig")
    settings, redactor = load_settings(**{"out": options.get("out") or last_suite()} | options)
    folder = Folder(settings.out)
    with (
        choose_engines(settings.engine, settings.for_engines) as engines,
        folder.locked(on_wait=lambda: say(f"Waiting for another run in {settings.out}.")),
    ):
        suite = Suite(folder)
        suite.judge = engines.judge_setting
        if not engines.judge and settings.engine != "rules" and settings.judge is not False:
            with suppress(UsageError):  # a suite whose tests ask a judge has one set up
                judge = JudgeSetting.choose(None, settings.out).open()
                engines.judge = engines.opened.enter_context(judge)
        desk = Desk(Agenda(suite), engines, redactor, settings.known_failing)
        case_id = None if case is None else desk.agenda.find(case.strip())
        try:
            if not (case_id and given):
                hold_dialogue(desk, case_id)
                return 0
            revision = desk.propose(case_id, _word(desk.agenda, case_id, given))
        except UnicodeDecodeError:
            raise UsageError("Standard input is not UTF-8 text.") from None
        desk.save(revision)
    return 1 if revision.model_failed else NOT_IN_THE_TEST if revision.problem else 0


def _word(agenda: Agenda, case_id: str, given: dict[str, Any]) -> Word:
    subject, right, wrong = agenda.subject(case_id), given.get("right", ()), given.get("wrong", ())
    if "accept" in given and not subject.test:
        raise UsageError("This failure has no test to accept. Say what a right reply does.")
    if both := {text.strip() for text in right} & {text.strip() for text in wrong}:
        raise UsageError(f"{both.pop()!r} is given as both right and wrong.")
    word = Word(accepted=given.get("accept") and subject.test, no_failure="no_failure" in given)
    for form in FORMS:
        texts = given.get(form.replace(" ", "_"), ())
        word.demands += [Demand(form=form, text=one) for one in ([""] if texts is True else texts)]
    last_run = [item.reply for item in agenda.last_run if item.case_id == case_id and item.reply]
    for text in (*right, *wrong):
        typed = typed_reply(subject.failure.trace, sys.stdin.read() if text == "-" else text, True)
        # The last run's reply, if this is its text, also knows which tools were called.
        reply = next(filter(typed.is_same_reply, last_run), typed)
        word.replies.append(reply.model_copy(update={"right": text in right}))
    return word
