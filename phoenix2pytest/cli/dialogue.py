"""The review's questions. Each answer is one line, and is saved before the next question."""

import sys
import textwrap
from collections.abc import Mapping
from contextlib import suppress

from phoenix2pytest.checks.verdict import quoted
from phoenix2pytest.cli.desk import Desk
from phoenix2pytest.cli.terminal import say
from phoenix2pytest.errors import UsageError
from phoenix2pytest.example import Example
from phoenix2pytest.render.source import assertion
from phoenix2pytest.review.agenda import Agenda, Item
from phoenix2pytest.review.calls import as_typed, typed_reply
from phoenix2pytest.review.demands import FORMS, Demand
from phoenix2pytest.review.revision import Revision, context_of
from phoenix2pytest.review.word import Word

_FORMS = {str(number): form for number, form in enumerate(FORMS, 1)}
_OTHERS = {"r": "give a right reply", "w": "give a wrong reply", "x": "it is no failure"}
_YES_OR_NO = {"y": "yes", "n": "no"}
_LEAVE = {"v": "view all", "s": "skip", "q": "quit"}
_LONGEST_CONTEXT = 300


def hold_dialogue(desk: Desk, case_id: str | None) -> None:
    agenda, replies = desk.agenda, desk.agenda.replies()
    asked = [item for item in replies if item.case_id == case_id]
    needed = (asked or [Item(case_id)]) if case_id else agenda.items()
    passed = [item for item in replies if item.reply and item.reply.right and not case_id]
    try:
        _walk(desk, needed)
    except EOFError:
        say("\nStopped. Your answers are saved: run `phoenix2pytest review` for the rest.")
        return
    say("\nThat is all." if needed else "Nothing needs a review.", "bold")
    if not (needed or agenda.suite.cases):
        say("There are no tests here. Run phoenix2pytest first, or name their folder with --out.")
    question = f"Look at the replies that passed in the last pytest run ({len(passed):,})?"
    with suppress(EOFError):
        if passed and _choice(question, _YES_OR_NO, "n")[0] == "y":
            _walk(desk, passed)


def _walk(desk: Desk, items: list[Item]) -> None:
    for number, item in enumerate(items, 1):
        if desk.agenda.is_open(item):  # an earlier answer may have settled it
            is_tested = item.case_id in desk.agenda.suite.cases
            heading = "A test to accept or change" if is_tested else "A failure with no test"
            if item.reply:
                heading = f"A reply that {'passed' if item.reply.right else 'failed'} in pytest"
            say(f"\n[{number:,}/{len(items):,}] {heading}", "bold")
            _show(desk.agenda, item, _LONGEST_CONTEXT)
            _settle(desk, item)


def _settle(desk: Desk, item: Item) -> None:
    """Asks until a word is saved, or the item is skipped."""
    while True:
        try:
            if not (word := _ask(desk.agenda, item)):
                return
            revision = _approved(desk, item.case_id, word)
        except UsageError as error:
            say(f"{error}\n", "yellow")
            continue
        if revision:
            desk.save(revision)
            if not revision.problem or revision.subject.is_edited:
                return
            item = Item(item.case_id)  # the reply is kept, and a form may give its test


def _approved(desk: Desk, case_id: str, word: Word) -> Revision | None:
    """New assertions are written only once the reviewer has seen them."""
    revision = desk.propose(case_id, word)
    if revision.problem and not word.replies:
        raise UsageError(revision.problem)
    while revision.test and revision.new_checks:
        key, _ = _choice("Write this?", _YES_OR_NO | {"m": "demand more"}, "y")
        if key != "m":
            return revision if key == "y" else None
        more = Word(accepted=revision.test.candidate, demands=[_demand()], replies=word.replies)
        try:
            if (further := desk.propose(case_id, more)).problem:
                raise UsageError(further.problem)
            revision = further
        except UsageError as error:
            say(str(error), "yellow")
    return revision


def _ask(agenda: Agenda, item: Item) -> Word | None:
    """None to skip the item."""
    subject = agenda.subject(item.case_id)
    question, choices = "What does a right reply do?", _FORMS | _OTHERS
    if item.reply:
        question = "Is this reply right?" if item.reply.right else "Is this reply right after all?"
        choices = _YES_OR_NO
    elif subject.test:
        question = "Accept the test, or say what a right reply does instead."
        choices = {"a": "accept", "m": "demand more"} | choices
    while (answer := _choice(question, choices | _LEAVE, "s"))[0] == "v":
        _show(agenda, item, longest=None)
    key, text = answer
    if key in _FORMS:
        return Word(demands=[_demand(key, text)])
    if key in ("a", "m"):
        return Word(accepted=subject.test, demands=[_demand()] if key == "m" else [])
    if item.reply and key in _YES_OR_NO:
        return Word(replies=[item.reply.model_copy(update={"right": key == "y"})])
    if key in ("r", "w"):
        text = text or _line(f"A {'right' if key == 'r' else 'wrong'} reply: ")
        return Word(replies=[typed_reply(subject.failure.trace, text, key == "r")])
    return Word(no_failure=True) if key == "x" else None


def _show(agenda: Agenda, item: Item, longest: int | None) -> None:
    subject, said = agenda.subject(item.case_id), agenda.said_of(item.case_id)
    trace, known = said.applied_to(subject.failure.trace), [*subject.replies, *said.replies]
    ids = " from ".join([subject.id, *(source.id for source in subject.sources[:1])])
    recorded = Example.from_person(trace.examples[0].as_reply(trace), right=False)
    rows = [
        ("Case", f"{ids} ({trace.group or 'no mode'})"),
        *((who, quoted(text, longest) if longest else text) for who, text in context_of(trace)),
        ("Question", trace.user_prompt),
        ("Bad reply", as_typed(recorded)),
        ("Note", trace.ideal_behavior),
        *(("Right reply" if reply.right else "Wrong reply", as_typed(reply)) for reply in known),
        ("Test", subject.test and "\n".join(map(assertion, subject.test.checks))),
        ("Edited", subject.is_edited and "Yes. The test above is as it was first written."),
        ("New reply", item.reply and (as_typed(item.reply) or "(empty)")),
    ]
    for label, text in rows:
        if text:
            say(f"  {label + ':':<13}{textwrap.indent(str(text), ' ' * 15).lstrip()}")


def _demand(key: str = "", text: str = "") -> Demand:
    if not key:
        key, text = _choice("What else does a right reply do?", _FORMS, None)
    if not text and FORMS[_FORMS[key]].takes_text:
        text = _line(f"{_FORMS[key].capitalize()}: ")
    return Demand(form=_FORMS[key], text=text)


def _choice(question: str, choices: Mapping[str, str], default: str | None) -> tuple[str, str]:
    """The key, and any text after it. Raises `EOFError` to stop."""
    say(question, "bold")
    # A no-break space keeps each choice on one line.
    menu = "   ".join(f"[{key}] {text}".replace(" ", "\xa0") for key, text in choices.items())
    say(textwrap.indent(textwrap.fill(menu, 76), "  ").replace("\xa0", " "))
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
