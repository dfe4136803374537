"""The review's questions. Each answer is one line, and is saved before the next question."""

import sys
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress

from phoenix2pytest.checks.verdict import quoted
from phoenix2pytest.cli.desk import Desk
from phoenix2pytest.cli.terminal import say
from phoenix2pytest.errors import UsageError
from phoenix2pytest.example import Example
from phoenix2pytest.render.source import assertion
from phoenix2pytest.review import Demand, Revision, Subject, Word
from phoenix2pytest.review.agenda import Item
from phoenix2pytest.review.calls import typed_reply
from phoenix2pytest.review.word import FORMS, WITHOUT_TEXT, as_typed

_HEADINGS = {
    "regressed": "A reply that failed in the last pytest run",
    "waiting": "A failure with no test",
    "marked": "A test to accept or change",
    "passed": "A reply that passed in the last pytest run",
}
_FORMS = {str(number): form for number, form in enumerate(FORMS, 1)}
_LEAVE = {"v": "view all", "s": "skip", "q": "quit"}
_LONGEST_CONTEXT = 300
_LABEL_WIDTH = 13
_MENU_WIDTH = 76


class Dialogue:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def run(self, case_id: str | None) -> None:
        agenda = self._desk.agenda
        items = agenda.items_of(case_id) if case_id else agenda.items()
        passed = [item for item in items if item.kind == "passed" and not case_id]
        needed = items[: len(items) - len(passed)]
        try:
            self._walk(needed)
            say("\nThat is all." if needed else "Nothing needs a review.", "bold")
            if not (items or self._desk.suite.cases):
                say("No suite is here. Run phoenix2pytest first, or add --project or --out.")
            question = f"Look at the replies that passed in the last pytest run ({len(passed):,})?"
            with suppress(EOFError):
                if passed and _choice(question, {"y": "yes", "n": "no"}, "n")[0] == "y":
                    self._walk(passed)
        except EOFError:
            say("\nStopped. Your answers are saved: run `phoenix2pytest review` for the rest.")

    def _walk(self, items: list[Item]) -> None:
        for number, item in enumerate(items, 1):
            if self._is_still_open(item):
                say(f"\n[{number:,}/{len(items):,}] {_HEADINGS[item.kind]}", "bold")
                self._show(item, whole=False)
                self._settle(item)

    def _settle(self, item: Item) -> None:
        while not self._settles(item):
            say("")

    def _is_still_open(self, item: Item) -> bool:
        """An earlier answer in this review may have settled it."""
        if item.kind == "marked":
            return item.id in self._desk.suite.cases
        return self._desk.agenda.is_open(item)

    def _settles(self, item: Item) -> bool:
        subject = self._desk.agenda.subject(item.id)
        try:
            word = self._ask(item, subject)
            if not word:
                return word is None
            revision = self._desk.propose(item.id, word)
        except UsageError as error:
            say(str(error), "yellow")
            return False
        if revision.problem and not word.replies:
            say(revision.problem, "yellow")
            return False
        if not (approved := self._approved(revision)):
            return False
        self._desk.save(approved)
        if approved.problem and not subject.is_edited:  # the reply is kept, and a form may mend it
            self._settle(Item("marked" if subject.case else "waiting", item.id))
        return True

    def _approved(self, revision: Revision) -> Revision | None:
        """New assertions are written only once the reviewer has seen them."""
        while revision.test and revision.changes_checks:
            key, _ = _choice("Write this?", {"y": "yes", "m": "demand more", "n": "no"}, "y")
            if key != "m":
                return revision if key == "y" else None
            more = {"accepted": revision.test.candidate, "demands": [_demand()]}
            try:
                further = self._desk.propose(
                    revision.subject.id, revision.word.model_copy(update=more)
                )
                if further.problem:
                    raise UsageError(further.problem)
                revision = further
            except UsageError as error:
                say(str(error), "yellow")
        return revision

    def _ask(self, item: Item, subject: Subject) -> Word | None:
        """None to skip the item, and an empty word to be asked again."""
        question, choices = _question(item, subject)
        key, text = _choice(question, choices | _LEAVE, "s")
        if key == "v":
            self._show(item, whole=True)
            return Word()
        if key in _FORMS:
            return Word(demands=[_demand(key, text)])
        if key == "m":
            return Word(accepted=subject.test, demands=[_demand()])
        if item.reply and key in ("y", "n"):
            return Word(replies=[item.reply.model_copy(update={"right": key == "y"})])
        if key in ("r", "w"):
            text = text or _line(f"A {'right' if key == 'r' else 'wrong'} reply: ")
            return Word(replies=[typed_reply(subject.failure.trace, text, key == "r")])
        return {"a": Word(accepted=subject.test), "x": Word(no_failure=True)}.get(key)

    def _show(self, item: Item, *, whole: bool) -> None:
        subject, said = self._desk.agenda.subject(item.id), self._desk.agenda.said_of(item.id)
        for label, text in _rows(subject, said, item.reply, whole=whole):
            indent = " " * (_LABEL_WIDTH + 2)
            say(f"  {label + ':':<{_LABEL_WIDTH}}{textwrap.indent(text, indent).lstrip()}")


def _question(item: Item, subject: Subject) -> tuple[str, dict[str, str]]:
    if item.reply:
        question = "Is this reply right?" if item.reply.right else "Is this reply right after all?"
        return question, {"y": "yes", "n": "no"}
    replies = {"r": "give a right reply", "w": "give a wrong reply", "x": "it is no failure"}
    if subject.test:
        choices = {"a": "accept", "m": "demand more", **_FORMS, **replies}
        return "Accept the test, or say what a right reply does instead.", choices
    return "What does a right reply do?", {**_FORMS, **replies}


def _rows(
    subject: Subject, said: Word, reply: Example | None, *, whole: bool
) -> Iterator[tuple[str, str]]:
    trace = said.applied_to(subject.failure.trace)
    context = [
        *([("System", trace.system_prompt)] if trace.system_prompt else []),
        *((turn.role.capitalize(), turn.content) for turn in trace.history),
        *(("Document", text) for text in trace.documents),
        *(("Tool result", text) for text in trace.results),
    ]
    ids = [subject.id, *(source.id for source in subject.sources[:1])]
    yield "Case", f"{' from '.join(ids)} ({trace.group or 'no mode'})"
    for label, text in context:
        yield label, text if whole else quoted(text, _LONGEST_CONTEXT)
    yield "Question", trace.user_prompt
    recorded = trace.examples[0]
    yield "Bad reply", as_typed(Example.from_person(recorded.as_reply(trace), right=False))
    if trace.ideal_behavior:
        yield "Note", trace.ideal_behavior
    for known in [*subject.replies, *said.replies]:
        yield "Right reply" if known.right else "Wrong reply", as_typed(known)
    if subject.test:
        yield "Test", "\n".join(map(assertion, subject.test.checks))
        if subject.is_edited:
            yield "", "(as first written: it has been edited since)"
    if reply:
        yield "New reply", as_typed(reply)


def _demand(key: str = "", text: str = "") -> Demand:
    if not key:
        key, text = _choice("What else does a right reply do?", _FORMS, None)
    form = _FORMS[key]
    if not text and form not in WITHOUT_TEXT:
        text = _line(f"{form.capitalize()}: ")
    return Demand(form=form, text=text)


def _choice(question: str, choices: Mapping[str, str], default: str | None) -> tuple[str, str]:
    """The key, and any text after it. Raises `EOFError` to stop."""
    say(question, "bold")
    # A no-break space keeps each choice on one line.
    menu = "   ".join(f"[{key}] {text}".replace(" ", "\xa0") for key, text in choices.items())
    say(textwrap.indent(textwrap.fill(menu, _MENU_WIDTH), "  ").replace("\xa0", " "))
    while True:
        key, _, text = _line(f"[{default}] > " if default else "> ").partition(" ")
        named = (one for one, name in choices.items() if key.lower() in (one, name))
        if (chosen := next(named, None) if key else default) == "q" or key == "q":
            raise EOFError
        if chosen:
            return chosen, text.strip()
        say(f"Type one of: {', '.join(choices)}.", "yellow")


def _line(prompt: str) -> str:
    line = input(prompt)
    if not sys.stdin.isatty():
        print()  # a terminal would have echoed the end of the line
    return line.strip()
