"""The table of what was written, kept and skipped, and the next command to type."""

import shlex
import sys
from collections import Counter
from collections.abc import Iterator, Sequence

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from phoenix2pytest.cli.terminal import complain, say
from phoenix2pytest.read.census import IgnoredLabel, Seen, option_for
from phoenix2pytest.read.vocabulary import NO, YES
from phoenix2pytest.report import CaseResult, Report, Status
from phoenix2pytest.runtime.reporting.text import printable

MOST_ROWS = 25
MOST_ERRORS = 3
MOST_LABELS = 20
_STYLES: dict[Status, str] = {"written": "green", "kept": "dim", "skipped": "yellow"}
_BASES = {
    "stated": "stated by the note or the trace",
    "model": "read by a model",
    "confirmed": "confirmed by a person",
}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def print_report(report: Report) -> None:
    if report.diff:
        _print_diff(report.diff)
    cases = [case for case in report.cases if case.status != "dismissed"]
    if len(cases) > MOST_ROWS:
        _print_table(_counts_by_mode(cases))
        cases = [case for case in cases if case.reason or case.needs_review]
    if cases:
        _print_table(_rows(cases, report.errors))
    say("")
    for line in _seen(report.seen) if report.seen else ():
        say(line)
    for notice in report.notices:
        say(notice, "yellow")
    say(_totals(report), "bold")
    for line in _details(report):
        say(line)
    for message in report.errors[:MOST_ERRORS]:
        complain(message)


def _print_table(table: Table) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = 1000  # a log is searched, so nothing in it may be folded
    console.print()
    for line in console.render_lines(table, pad=False):
        text = Text.assemble(*((part.text, part.style or "") for part in line))
        text.rstrip()
        console.print(text, soft_wrap=True)


def _print_diff(diff: str) -> None:
    text = printable(diff)
    if sys.stdout.isatty():
        text = "\n".join(
            typer.style(line, _DIFF_COLOURS.get(line[:1])) for line in text.split("\n")
        )
    print(text)


def _counts_by_mode(cases: Sequence[CaseResult]) -> Table:
    counts = Counter(
        (case.category or case.failure_mode or "unknown", case.status) for case in cases
    )
    table = Table("failure mode", box=None, pad_edge=False)
    for status in _STYLES:
        table.add_column(status, justify="right")
    for mode in sorted({mode for mode, _ in counts}):
        table.add_row(Text(_line(mode, 60)), *(f"{counts[mode, status]:,}" for status in _STYLES))
    return table


def _rows(cases: Sequence[CaseResult], errors: Sequence[str]) -> Table:
    """Failures with the same outcome share a row."""
    alike: dict[tuple[Status, str], list[CaseResult]] = {}
    for case in cases:
        outcome = "See the error below." if case.reason in errors[:MOST_ERRORS] else _outcome(case)
        alike.setdefault((case.status, outcome), []).append(case)
    rows = list(alike.items())
    if len(rows) > MOST_ROWS:
        rows.sort(key=lambda row: -len(row[1]))
    table = Table("status", box=None, pad_edge=False)
    table.add_column("failure", overflow="fold", max_width=20 if sys.stdout.isatty() else None)
    table.add_column("test or reason")
    for (status, outcome), same in rows[:MOST_ROWS]:
        ids = [_line(case.id, 200) for case in (same if len(cases) <= MOST_ROWS else same[:2])]
        ids += [f"and {len(same) - len(ids):,} more"] if len(same) > len(ids) else []
        said = Text(outcome, overflow="fold" if same[0].reason else "ellipsis")
        table.add_row(Text(status, _STYLES[status]), Text("\n".join(ids)), said)
    if rest := sum(len(same) for _, same in rows[MOST_ROWS:]):
        table.add_row("", f"{rest:,} more", "--report FILE lists them all.")
    return table


def _outcome(case: CaseResult) -> str:
    if case.reason or not case.test:
        return _line(case.reason or "", 600)
    remarks = [f"read by {case.engine}"] if case.basis == "model" else []
    remarks += ["judged"] if case.judged else []
    remarks += ["needs review"] if case.needs_review else []
    test = case.test.rpartition("::")[2] if sys.stdout.isatty() else case.test  # to fit the screen
    return _line(test, 200) + (f" ({', '.join(remarks)})" if remarks else "")


def _line(text: str, limit: int) -> str:
    text = printable(" ".join(text.split()))
    return text if len(text) <= limit else f"{text[:limit]}…"


def _seen(seen: Seen) -> Iterator[str]:
    sizes = [_count(n, noun) for n, noun in ((seen.spans, "span"), (seen.rows, "row")) if n]
    line = f"Saw {', '.join(sizes) or 'no spans or rows'} and {_count(seen.labels, 'label')}."
    yield f"{line} Ignored, with the flags that take them:" if seen.ignored else line
    by_name: dict[tuple[str, bool], list[IgnoredLabel]] = {}
    for label in seen.ignored:
        by_name.setdefault((label.name, bool(label.label)), []).append(label)
    yield from _listed([_ignored(labels) for labels in by_name.values()], longest=1000)


def _ignored(labels: list[IgnoredLabel]) -> str:
    """Those under one name."""
    if len(labels) == 1:
        return f"{labels[0].option} ({labels[0].count:,})"
    listed = ", ".join(f"{_line(one.label, 40)} ({one.count:,})" for one in labels[:MOST_LABELS])
    more = f" and {len(labels) - MOST_LABELS:,} more" if len(labels) > MOST_LABELS else ""
    # A wildcard passes over "no" and 0, and nothing says which end of a scale is the bad one.
    is_scale = all(one.label.lower() in (*YES, *NO) or one.label.isdecimal() for one in labels)
    return f"{option_for(labels[0].name, 'VALUE' if is_scale else '*')} for {listed}{more}"


def _totals(report: Report) -> str:
    if not report.cases:
        return "No failure was read, so no test was written."
    written, kept = (
        len({case.test for case in report.cases if case.status == status})
        for status in ("written", "kept")
    )
    skipped = sum(case.status == "skipped" for case in report.cases)
    dismissed = sum(case.status == "dismissed" for case in report.cases)
    repeats = len(report.cases) - written - kept - skipped - dismissed
    others = {"seen again": repeats, "settled as no failure": dismissed}
    rest = "".join(f", {n:,} {what}" for what, n in others.items() if n)
    verb = "written" if report.diff is None else "to write"
    return (
        f"{_count(len(report.cases), 'failure')} read: {_count(written, 'test')} {verb}, "
        f"{kept:,} kept, {skipped:,} skipped{rest}."
    )


def _details(report: Report) -> Iterator[str]:
    if written := list({c.test: c for c in report.cases if c.status == "written"}.values()):
        yield from _evidence(written)
    if report.usage.calls:
        yield str(report.usage)
    if report.withdrawn:
        yield f"Withdrew {_count(len(report.withdrawn), 'test')}; the cases are in withdrawn/:"
        yield from _listed(report.withdrawn)
    if report.label_withdrawn:
        yield (
            f"The label behind {_count(len(report.label_withdrawn), 'test')} was withdrawn in "
            "Phoenix. --refresh removes those that nobody edited:"
        )
        yield from _listed(report.label_withdrawn)
    if report.to_clean:
        yield (
            f"Private data is stored in {_count(len(report.to_clean), 'case')}. --refresh takes it"
            " out of them and of their tests:"
        )
        yield from _listed(report.to_clean)
    if report.cleaned:
        yield (
            f"Took private data out of {_count(len(report.cleaned), 'case')} and their tests."
            " Earlier commits still hold it."
        )
    if report.guessed:
        yield (
            f"An earlier release wrote {_count(len(report.guessed), 'test')} on a guess. --refresh"
            " replaces or withdraws those that nobody edited, and `phoenix2pytest review` lets"
            " you confirm them:"
        )
        yield from _listed(report.guessed)
    if report.needs_review:
        yield (
            f"Needs review: {_count(report.needs_review, 'test')} whose expectation comes from a "
            "model alone. Run `phoenix2pytest review`."
        )
    if redacted := report.redacted:
        kinds = ", ".join(f"{kind} ({n:,})" for kind, n in redacted.most_common())
        yield f"Redacted {_count(redacted.total(), 'value')}: {kinds}."
        yield "To keep a value that is public, add it to redact_exempt_patterns in pyproject.toml."
    if report.diff is not None:
        yield "This was a dry run: nothing was written."
    elif any(case.status == "written" for case in report.cases):
        yield (
            f"Before you commit, read the conversations in {report.out / 'cases'}:"
            " redaction misses some private data."
        )
        pytest = f"pytest {shlex.quote(str(report.out))}"
        yield "\nNext, check the tests on their known replies, then run your application:"
        yield f"  {pytest} --p2p-verify\n  {pytest} --p2p-target myapp:answer"


def _evidence(tests: Sequence[CaseResult]) -> Iterator[str]:
    """What the new tests rest on and were run on, and no more than that."""
    bases = Counter(_BASES[test.basis] for test in tests if test.basis)
    judged = sum(test.judged for test in tests)
    yield "Basis: " + ", ".join(f"{n:,} {basis}" for basis, n in bases.items()) + "."
    if judged:
        yield f"{judged:,} of them ask a judge when they run. judge.json names its model."
    rights = Counter(
        "passed on right replies from people"
        if test.run_on and test.run_on.right_from_people
        else "passed on right replies that a model wrote"
        if test.run_on and test.run_on.right_from_model
        else "had no right reply to be run on"
        for test in tests
    )
    passed = ", ".join(f"{n:,} {what}" for what, n in rights.items())
    yield f"Each failed on its recorded bad reply; {passed}."


def _listed(tests: Sequence[str], longest: int = 200) -> Iterator[str]:
    yield from (f"  {_line(test, longest)}" for test in tests[:MOST_ROWS])
    if len(tests) > MOST_ROWS:
        yield f"  and {len(tests) - MOST_ROWS:,} more; --report FILE lists them all."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
