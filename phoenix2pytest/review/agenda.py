"""What needs a person. It is worked out from the suite each time, so a review can be resumed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import TypeAdapter, ValidationError

from phoenix2pytest.errors import UsageError
from phoenix2pytest.example import Example
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.plan.recognise import recognise
from phoenix2pytest.plan.repeats import Repeats, grouped
from phoenix2pytest.prove.guesses import is_guess
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.review.remarks import Remarks
from phoenix2pytest.review.revision import Revision
from phoenix2pytest.review.subject import Subject, word_or_nothing
from phoenix2pytest.review.word import Word
from phoenix2pytest.runtime import local
from phoenix2pytest.runtime.local import LAST_RUN, WAITING
from phoenix2pytest.write import Suite

T = TypeVar("T")
Kind = Literal["waiting", "marked", "regressed", "passed"]
_MOST_LISTED = 5


@dataclass(frozen=True)
class Item:
    kind: Kind
    id: str
    reply: Example | None = None
    """What the application said in the last pytest run. `right` is the test's verdict."""


@dataclass(frozen=True)
class _LastReply:
    case_id: str
    reply: Example


def keep_waiting(suite: Path, failures: Sequence[Failure], *, has_marked_tests: bool) -> None:
    """The failures must be redacted."""
    rows = TypeAdapter(list[Failure]).dump_python(list(failures), exclude_defaults=True)
    local.keep(Path.cwd(), WAITING, suite, (rows or has_marked_tests) and {"failures": rows})


def last_suite() -> Path | None:
    """The one that was last generated or run here."""
    records = filter(None, map(local.kept, (WAITING, LAST_RUN)))
    return max(((one.time, one.suite) for one in records), default=(0, None))[1]


class Agenda:
    def __init__(self, suite: Suite) -> None:
        self._suite, self._remarks = suite, Remarks(suite.folder)

    def items(self) -> list[Item]:
        """Regressions first, as they hold up a build."""
        suite = self._suite
        replies = [item for item in self._replies() if self.is_open(item)]
        marked = (c for c in suite.cases.values() if suite.awaits_review(c) or is_guess(c))
        return [
            *(item for item in replies if item.kind == "regressed"),
            *(Item("waiting", key) for key in self._waiting if not self.said_of(key).no_failure),
            *(Item("marked", case.id) for case in marked if suite.test_of(case.id)),
            *(item for item in replies if item.kind == "passed"),
        ]

    def items_of(self, case_id: str) -> list[Item]:
        kind: Kind = "marked" if case_id in self._suite.cases else "waiting"
        replies = [item for item in self._replies() if item.id == case_id and self.is_open(item)]
        return replies or [Item(kind, case_id)]

    def is_open(self, item: Item) -> bool:
        """A reply is settled once a person has labelled it, here or in an earlier session."""
        if not item.reply:
            return True
        case = self._suite.cases.get(item.id)
        known = (one for one in case.known_replies if one.is_vouched_for) if case else ()
        return case is not None and not any(map(item.reply.is_same_reply, known))

    def subject(self, case_id: str) -> Subject:
        if case := self._suite.cases.get(case_id):
            return Subject.tested(case, self._suite)
        return Subject.untested(self._waiting[case_id].occurrences)

    def said_of(self, case_id: str) -> Word:
        """What people have said already of a failure that still has no test."""
        if case_id in self._suite.cases:
            return Word()
        first = self._waiting[case_id].first
        return self._remarks.on(first).after(word_or_nothing(first.failure))

    def with_its_calls(self, case_id: str, typed: Example) -> Example:
        """The last run's reply if this is its text, since that knows which tools were called."""
        last = (item.reply for item in self._replies() if item.id == case_id and item.reply)
        same = next(filter(typed.is_same_reply, last), typed)
        return same.model_copy(update={"right": typed.right})

    def find(self, name: str) -> str:
        """The case that an id, the start of a case's id, or the id of a span or row names."""
        name = name.strip()
        sources = {key: case.sources for key, case in self._suite.cases.items()}
        sources |= {key: [o.source for o in g.occurrences] for key, g in self._waiting.items()}
        found = [key for key in sources if any(name in (s.id, s.span_id) for s in sources[key])]
        # Another file may have given the same id to a row, and the last run's is the one in view.
        found = [key for key in found if key in self._waiting] or found
        found = [name] if name in sources else found
        found = found or [key for key in sources if name and key.startswith(name.lower())]
        if len(found) > 1:
            listed = ", ".join(found[:_MOST_LISTED]) + ", …" * (len(found) > _MOST_LISTED)
            raise UsageError(f"--case {name} fits {len(found):,} cases: {listed}. Give one's id.")
        if not found:
            raise UsageError(
                f"No case in {self._suite.folder.root} and no failure that the last run skipped "
                f"has the id {name!r}. Check --out, or add --project or --from-file."
            )
        return found[0]

    def save(self, revision: Revision, *, known_failing: bool) -> None:
        revision.save(self._suite, known_failing=known_failing)
        self._remarks = Remarks(self._suite.folder)

    @cached_property
    def _waiting(self) -> dict[str, Repeats]:
        """By the id that each one's case will get."""
        failures = _valid(Failure, self._kept(WAITING).get("failures", ()))
        occurrences = [Occurrence.of(failure) for failure in failures]
        known = recognise(occurrences, self._suite.cases.values())
        groups = grouped(one for one in occurrences if one not in known)
        return {Subject.untested(group.occurrences).id: group for group in groups}

    @cached_property
    def _last_run(self) -> list[_LastReply]:
        record = local.kept(LAST_RUN)  # a case's id says by itself whether it is this suite's
        return list(_valid(_LastReply, record.content if record else ()))

    def _replies(self) -> Iterator[Item]:
        for last in self._last_run:
            yield Item("passed" if last.reply.right else "regressed", last.case_id, last.reply)

    def _kept(self, name: str) -> dict[str, Any]:
        record = local.kept(name)
        is_ours = record and record.suite == self._suite.folder.root.resolve()
        return record.content if record and is_ours else {}


def _valid(shape: type[T], rows: Iterable[object]) -> Iterator[T]:
    """Another release may have kept them. The next run keeps them anew."""
    adapter = TypeAdapter(shape)
    for row in rows:
        with suppress(ValidationError):
            yield adapter.validate_python(row)
