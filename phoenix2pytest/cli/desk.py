"""An open suite that takes a reviewer's words, and says what became of each."""

import textwrap
from dataclasses import dataclass

from phoenix2pytest.cli.terminal import say
from phoenix2pytest.engines import Engines
from phoenix2pytest.redact import Redactor
from phoenix2pytest.render.source import assertion
from phoenix2pytest.review.agenda import Agenda
from phoenix2pytest.review.revision import Revision, review
from phoenix2pytest.review.word import Word


@dataclass(frozen=True)
class Desk:
    agenda: Agenda
    engines: Engines
    redactor: Redactor
    known_failing: bool

    def propose(self, case_id: str, word: Word) -> Revision:
        """Shows the assertions, if they are new."""
        subject = self.agenda.subject(case_id)
        if (redacted := word.redacted(self.redactor, subject.failure)) != word:
            say("Private data in what you gave was replaced.")
        revision = review(subject, redacted.after(self.agenda.said_of(case_id)), self.engines)
        for check in revision.new_checks:
            say(textwrap.indent(assertion(check), "    "), "cyan")
        return revision

    def save(self, revision: Revision) -> None:
        suite, subject, word = self.agenda.suite, revision.subject, revision.word
        name = suite.test_of(subject.id)
        revision.save(suite, known_failing=self.known_failing)
        name = suite.test_of(subject.id) or name
        if revision.problem:
            lines = [revision.problem, *["The reply is kept."] * bool(word.replies)]
            if subject.case and word.replies:
                lines.append("The test stays, and fails --p2p-verify while the two disagree.")
            if not subject.is_edited:
                model = "" if self.engines.judge or word.demands else ", or add --model"
                lines.append(f"Say what a right reply does{model}. For example:")
                lines.append(f"  phoenix2pytest review --case {subject.id} --must-say TEXT")
            say("\n".join(lines), "yellow")
        elif word.no_failure:
            say(f"Noted as no failure.{f' Withdrew {name}.' if name else ''}", "green")
        elif revision.new_checks:
            say(f"{'Changed' if subject.case else 'Wrote'} {name}.", "green")
        else:
            say(f"Saved. {name} agrees with you.", "green")
