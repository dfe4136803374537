"""What needs a person. It is worked out from the suite each time, so a review can be resumed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import TypeAdapter, ValidationError

from phoenix2pytest.errors import UsageError
from phoenix2pytest.example import Example
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.plan.recognise import recognise
from phoenix2pytest.plan.repeats import grouped
from phoenix2pytest.prove.guesses import is_guess
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.review.remarks import Remarks
from phoenix2pytest.review.revision import Subject
from phoenix2pytest.review.word import Word, word_or_nothing
from phoenix2pytest.runtime import local
from phoenix2pytest.write import Suite

T = TypeVar("T")


class Item(NamedTuple):
    case_id: str
    reply: Example | None = None
    """What the application said in the last pytest run. `right` is the test's verdict."""


def keep_waiting(suite: Path, failures: Sequence[Failure], *, has_marked_tests: bool) -> None:
    """The failures must be redacted."""
    rows = TypeAdapter(list[Failure]).dump_python(list(failures), exclude_defaults=True)
    local.keep(Path.cwd(), local.WAITING, suite, (rows or has_marked_tests) and {"failures": rows})


def last_suite() -> Path | None:
    """The one that was last generated or run here."""
    records = filter(None, map(local.kept, (local.WAITING, local.LAST_RUN)))
    return max(((one.time, one.suite) for one in records), default=(0, None))[1]


class Agenda:
    def __init__(self, suite: Suite) -> None:
        self.suite = suite
        run, waiting = local.kept(local.LAST_RUN), local.kept(local.WAITING)
        # A case's id says by itself whether it is this suite's.
        self.last_run = list(_valid(Item, run.content if run else ()))
        is_ours = waiting and waiting.suite == suite.folder.root.resolve()
        failures = _valid(Failure, waiting.content["failures"] if waiting and is_ours else ())
        occurrences = list(map(Occurrence.of, failures))
        known = recognise(occurrences, suite.cases.values()) if occurrences else {}
        groups = grouped(one for one in occurrences if one not in known)
        self._waiting = {one.occurrences[0].source.review: one.occurrences for one in groups}
        """By the id that each one's case will get."""

    def items(self) -> list[Item]:
        """Regressions first, as they hold up a build."""
        suite, remarks = self.suite, Remarks(self.suite.folder)
        marked = (c.id for c in suite.cases.values() if suite.awaits_review(c) or is_guess(c))
        return [
            *(item for item in self.replies() if item.reply and not item.reply.right),
            *(Item(key) for key in self._waiting if not self.said_of(key, remarks).no_failure),
            *(Item(key) for key in marked if suite.test_of(key)),
        ]

    def replies(self) -> list[Item]:
        return list(filter(self.is_open, self.last_run))

    def is_open(self, item: Item) -> bool:
        """A reply is settled once a person has labelled it, and a test once it is withdrawn."""
        if not (case := self.suite.cases.get(item.case_id)):
            return not item.reply and item.case_id in self._waiting
        labelled = (one for one in case.known_replies if one.is_vouched_for)
        return not (item.reply and any(map(item.reply.is_same_reply, labelled)))

    def subject(self, case_id: str) -> Subject:
        if case := self.suite.cases.get(case_id):
            return Subject.tested(case, self.suite)
        return Subject.untested(self._waiting[case_id])

    def said_of(self, case_id: str, remarks: Remarks | None = None) -> Word:
        """What people have said already of a failure that still has no test."""
        if case_id in self.suite.cases:
            return Word()
        first = self._waiting[case_id][0]
        remarks = Remarks(self.suite.folder) if remarks is None else remarks
        return remarks.on(first).after(word_or_nothing(first.failure))

    def find(self, name: str) -> str:
        """The case that an id, the start of a case's id, or the id of a span or row names."""
        sources = {key: case.sources for key, case in self.suite.cases.items()}
        sources |= {key: [one.source for one in group] for key, group in self._waiting.items()}
        found = [key for key in sources if any(name in (s.id, s.span_id) for s in sources[key])]
        # Another file may have given the same id to a row, and the last run's is the one in view.
        found = [key for key in found if key in self._waiting] or found
        found = found or [key for key in sources if name and key.startswith(name.lower())]
        if len(found) > 1:
            raise UsageError(f"--case {name} fits {len(found):,} cases. Give one's id: {found[0]}.")
        if not found:
            raise UsageError(
                f"No test in {self.suite.folder.root} and no failure that the last run skipped "
                f"has the id {name!r}. Check --out, or run phoenix2pytest first."
            )
        return found[0]


def _valid(shape: type[T], rows: Iterable[object]) -> Iterator[T]:
    """Another release may have kept them. The next run keeps them anew."""
    adapter = TypeAdapter(shape)
    for row in rows:
        with suppress(ValidationError):
            yield adapter.validate_python(row)
