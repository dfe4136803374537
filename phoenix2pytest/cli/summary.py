"""The table of what was written, kept and skipped, and the next command to type."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import typer
from rich.table import Column, Table
from rich.text import Text

from phoenix2pytest.cli.terminal import complain, console, say
from phoenix2pytest.read.census import IgnoredLabel, Seen, option_for
from phoenix2pytest.read.vocabulary import NO, YES
from phoenix2pytest.report import CaseResult, Report
from phoenix2pytest.runtime.reporting.text import on_one_line, printable

MOST_ROWS = 25
MOST_ERRORS = 3
_STYLES = {"written": "green", "kept": "dim", "skipped": "yellow"}
_UNEDITED = "--refresh removes those that nobody edited"
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_BASES = {
    "stated": "stated by the note or the trace",
    "model": "read by a model",
    "confirmed": "confirmed by a person",
}


def print_report(report: Report) -> None:
    if diff := printable(report.diff or "").splitlines():
        typer.echo("\n".join(typer.style(line, _DIFF_COLOURS.get(line[:1])) for line in diff))
    cases, errors = [c for c in report.cases if c.status in _STYLES], report.errors[:MOST_ERRORS]
    if len(cases) > MOST_ROWS:
        _print_table(_counts_by_mode(cases))
        cases = [case for case in cases if case.reason or case.needs_review]
    if cases:
        _print_table(_rows(cases, errors))
    say("\n".join(["", *(_seen(report.seen) if report.seen else ())]))
    for notice in report.notices:
        say(notice, "yellow")
    say(_totals(report), "bold")
    for line in _details(report):
        say(line)
    for message in errors:
        complain(message)


def _print_table(table: Table) -> None:
    out = console()
    if not out.is_terminal:
        out.width = 1000  # a log is searched, so nothing in it may be folded
    with out.capture() as drawn:
        out.print(table, soft_wrap=False)
    print("", *(line.rstrip() for line in drawn.get().splitlines()), sep="\n")


def _counts_by_mode(cases: Sequence[CaseResult]) -> Table:
    counts = Counter((c.category or c.failure_mode or "unknown", str(c.status)) for c in cases)
    table = Table("kind of failure", *_STYLES, box=None, pad_edge=False)
    for mode in sorted({mode for mode, _ in counts}):
        table.add_row(on_one_line(mode, 60), *(f"{counts[mode, one]:,}" for one in _STYLES))
    return table


def _rows(cases: Sequence[CaseResult], errors: Sequence[str]) -> Table:
    """Failures with the same outcome share a row."""
    alike, on_a_terminal = defaultdict(list), console().is_terminal
    for case in cases:
        outcome = "See the error below." if case.reason in errors else _outcome(case, on_a_terminal)
        alike[case.status, outcome].append(on_one_line(case.id, 200))
    rows = list(alike.items())
    if len(rows) > MOST_ROWS:
        rows.sort(key=lambda row: -len(row[1]))
    failures = Column("failure", overflow="fold", max_width=20 if on_a_terminal else None)
    outcomes = Column("test, or why there is none", overflow="fold")
    table = Table("status", failures, outcomes, box=None, pad_edge=False)
    for (status, outcome), ids in rows[:MOST_ROWS]:
        shown = _first(ids, MOST_ROWS if len(cases) <= MOST_ROWS else 2)
        table.add_row(Text(status, _STYLES[status]), "\n".join(shown), outcome)
    if rest := sum(len(ids) for _, ids in rows[MOST_ROWS:]):
        table.add_row("", f"{rest:,} more", "--report FILE lists them all.")
    return table


def _outcome(case: CaseResult, must_be_short: bool) -> str:
    if case.reason or not case.test:
        return on_one_line(case.reason or "", 600)
    remarks = [f"read by {case.engine}"] * (case.basis == "model")
    remarks += ["judged"] * case.judged + ["needs review"] * case.needs_review
    test = case.test.rpartition("::")[2] if must_be_short else case.test
    return on_one_line(test, 200) + (f" ({', '.join(remarks)})" if remarks else "")


def _seen(seen: Seen) -> Iterator[str]:
    sizes = [_count(n, noun) for n, noun in ((seen.spans, "span"), (seen.rows, "row")) if n]
    line = f"Saw {', '.join(sizes) or 'no spans or rows'} and {_count(seen.labels, 'label')}."
    yield f"{line} These labels were ignored. To read one, add:" if seen.ignored else line
    by_name = defaultdict(list)
    for label in seen.ignored:
        by_name[label.name, bool(label.label)].append(label)
    yield from _listed([_ignored(labels) for labels in by_name.values()])


def _ignored(labels: list[IgnoredLabel]) -> str:
    """Those under one name."""
    if len(labels) == 1:
        return f"{labels[0].option} ({labels[0].count:,})"
    listed = ", ".join(_first([f"{on_one_line(one.label, 40)} ({one.count:,})" for one in labels]))
    # A wildcard passes over "no" and 0, and nothing says which end of a scale is the bad one.
    is_scale = all(one.label.lower() in (*YES, *NO) or one.label.isdecimal() for one in labels)
    return f"{option_for(labels[0].name, 'VALUE' if is_scale else '*')} for {listed}"


def _totals(report: Report) -> str:
    if not report.cases:
        return "No failure was read, so no test was written."
    failures = Counter(case.status for case in report.cases)
    tests = Counter({case.test: case.status for case in report.cases if case.test}.values())
    repeats = failures["written"] + failures["kept"] - tests["written"] - tests["kept"]
    others = {"seen again": repeats, "settled as no failure": failures["dismissed"]}
    rest = "".join(f", {n:,} {what}" for what, n in others.items() if n)
    verb = "written" if report.diff is None else "to write"
    return (
        f"{_count(failures.total(), 'failure')} read: {_count(tests['written'], 'test')} {verb}, "
        f"{tests['kept']:,} kept, {failures['skipped']:,} skipped{rest}."
    )


def _details(report: Report) -> Iterator[str]:
    if written := list({c.test: c for c in report.cases if c.status == "written"}.values()):
        yield from _evidence(written)
    if report.usage.calls:
        yield str(report.usage)
    for names, noun, heading in (
        (report.withdrawn, "test", "Removed {}. The cases are in withdrawn/"),
        (report.label_withdrawn, "test", f"The label behind {{}} was withdrawn. {_UNEDITED}"),
        (report.guessed, "test", f"An earlier release guessed {{}}. {_UNEDITED}, or redoes them"),
        (report.to_clean, "case", "Private data is stored in {}. --refresh takes it out"),
        (report.cleaned, "case", "Took private data out of {}. Earlier commits still hold it"),
    ):
        if names:
            yield "\n".join([f"{heading.format(_count(len(names), noun))}:", *_listed(names)])
    if marked := report.needs_review + len(report.guessed):
        yield (
            f"Needs review: {_count(marked, 'test')} whose expectation no person gave. "
            "Run `phoenix2pytest review`."
        )
    if redacted := report.redacted:
        kinds = ", ".join(f"{kind} ({n:,})" for kind, n in redacted.most_common())
        yield f"Redacted {_count(redacted.total(), 'value')}: {kinds}."
        yield "To keep a value that is public, add it to redact_exempt_patterns in pyproject.toml."
    if report.diff is not None:
        yield "This was a dry run: nothing was written."
    elif written:
        cases, pytest = report.out / "cases", f"pytest {shlex.quote(str(report.out))}"
        yield f"Before you commit, read the conversations in {cases}: private data may be left."
        yield "\nNext, check the tests on their known replies, then run your application:"
        yield f"  {pytest} --p2p-verify\n  {pytest} --p2p-target myapp:answer"


def _evidence(tests: Sequence[CaseResult]) -> Iterator[str]:
    """What the new tests rest on and were run on, and no more than that."""
    bases = Counter(_BASES[test.basis] for test in tests if test.basis)
    yield f"What they expect: {', '.join(f'{n:,} {basis}' for basis, n in bases.items())}."
    if judged := sum(test.judged for test in tests):
        yield f"{judged:,} of them ask a model to grade each reply. judge.json names that model."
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


def _listed(lines: Sequence[str]) -> list[str]:
    return [f"  {on_one_line(line, 1500)}" for line in _first(lines)]


def _first(texts: Sequence[str], most: int = MOST_ROWS) -> list[str]:
    return [*texts[:most], *[f"and {len(texts) - most:,} more"] * (len(texts) > most)]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
