"""An open suite that takes a reviewer's words, and says what became of each."""

import textwrap

from phoenix2pytest.cli.terminal import say
from phoenix2pytest.engines import Engines
from phoenix2pytest.redact import Redactor
from phoenix2pytest.review import Revision, Word, review
from phoenix2pytest.review.agenda import Agenda
from phoenix2pytest.write import Suite


class Desk:
    def __init__(
        self, suite: Suite, engines: Engines, redactor: Redactor, known_failing: bool
    ) -> None:
        self.suite, self.agenda = suite, Agenda(suite)
        self._engines, self._redactor, self._known_failing = engines, redactor, known_failing

    def propose(self, case_id: str, word: Word) -> Revision:
        """Shows the assertions, if they are new."""
        subject = self.agenda.subject(case_id)
        if (redacted := word.redacted(self._redactor, subject.failure)) != word:
            say("Private data in what you gave was replaced.")
        revision = review(subject, redacted.after(self.agenda.said_of(case_id)), self._engines)
        if revision.changes_checks:
            say(textwrap.indent("\n".join(revision.assertions), "    "), "cyan")
        return revision

    def save(self, revision: Revision) -> None:
        name = self.suite.test_of(revision.subject.id)
        self.agenda.save(revision, known_failing=self._known_failing)
        name = self.suite.test_of(revision.subject.id) or name
        if revision.problem:
            say(" ".join([revision.problem, *self._consequences(revision)]), "yellow")
        elif revision.word.no_failure:
            say(f"Noted as no failure.{f' Withdrew {name}.' if name else ''}", "green")
        elif revision.changes_checks:
            say(f"{'Changed' if revision.subject.case else 'Wrote'} {name}.", "green")
        elif revision.word.accepted or revision.word.demands:
            say(f"Confirmed {name}.", "green")
        else:
            say(f"Kept the reply in its case. {name} agrees with it.", "green")

    def _consequences(self, revision: Revision) -> list[str]:
        subject, has_replies = revision.subject, bool(revision.word.replies)
        lines = ["The reply is kept."] * has_replies
        if subject.is_edited:
            return lines + ["--p2p-verify fails if the test disagrees with it."] * has_replies
        if not subject.case:
            lines.append("No test was written.")
        elif has_replies:
            lines.append("The test stays, and fails --p2p-verify until it is mended.")
        model = "" if self._engines.judge or revision.word.demands else ", or add --model"
        command = f"  phoenix2pytest review --case {subject.id} --must-say TEXT"
        return [*lines, f"Say what a right reply does{model}. For example:\n{command}"]
