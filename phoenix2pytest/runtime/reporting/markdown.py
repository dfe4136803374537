"""A run's report in GitHub's Markdown. Users' text goes in code spans, where it stays text."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from phoenix2pytest.runtime.reporting.changes import Change, Entry, RunReport
from phoenix2pytest.runtime.reporting.result import FINE, Outcome
from phoenix2pytest.runtime.reporting.text import on_one_line

# GitHub shows no job summary above 1 MiB.
_MOST_ROWS = 100
_LONGEST_CELL = 300


def as_markdown(report: RunReport) -> str:
    totals = [f"{report.totals[each]} {each}" for each in Outcome if each in report.totals]
    parts = [f"## phoenix2pytest: {', '.join(totals)}"]
    if not report.complete:
        parts.append("The run stopped before its last test.")
    if report.changes is not None:
        parts.append(report.line_of_changes())
    rest = [entry for entry in report.tests if not entry.change]
    groups = {str(change): report.that_are(change) for change in Change}
    groups |= {each: [one for one in rest if one.outcome == each] for each in Outcome}
    folded = []
    for name, entries in groups.items():
        title = f"{name.capitalize()} ({len(entries)})"
        if entries and name in FINE:
            folded.append(f"<details><summary>{title}</summary>\n\n{_table(entries)}\n\n</details>")
        elif entries:
            parts.append(f"### {title}\n\n{_table(entries)}")
    return "\n\n".join([*parts, *folded]) + "\n"


def _table(entries: Sequence[Entry]) -> str:
    rows = [_cells(entry) for entry in entries[:_MOST_ROWS]]
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [columns, ["---"] * len(columns), *([row[name] for name in columns] for row in rows)]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    more = len(entries) - len(rows)
    return f"{table}\n\nThe JSON report has the other {more:,}." if more else table


def _cells(entry: Entry) -> dict[str, str]:
    test = _code(entry.test.rpartition("/")[2] if "[" not in entry.test else entry.test)
    if entry.link and entry.link.startswith(("http://", "https://")):
        test = f"[{test}]({quote(entry.link, safe=':/?&=%#')})"
    attempts = f", at attempt {entry.attempts}" if entry.attempts > 1 else ""
    return {
        "Test": test,
        "Outcome": entry.outcome,
        "Passed": f"{entry.passes} of {entry.samples}{attempts}" if entry.samples else "",
        "Reply before": _code(entry.before.reply if entry.before and entry.change else None),
        "Reply": _code(entry.reply),
        "Reason": _code(entry.reason),
        "Judge calls": str(entry.judge_calls or ""),
    }


def _code(text: str | None) -> str:
    if not (text := on_one_line(text or "", _LONGEST_CELL).replace("|", r"\|")):
        return ""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
