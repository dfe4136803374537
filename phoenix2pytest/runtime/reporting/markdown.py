"""A run's report in GitHub's Markdown. Users' text goes in code spans, where it stays text."""

import re
from typing import Any
from urllib.parse import quote

from phoenix2pytest.runtime.reporting.result import FINE, Outcome
from phoenix2pytest.runtime.reporting.text import on_one_line

CHANGES = ("newly broken", "newly fixed", "still failing", "flaky", "new")
# GitHub shows no job summary above 1 MiB.
_MOST_ROWS = 100
_LONGEST_CELL = 300


def line_of_changes(report: dict[str, Any]) -> str:
    counts = [f"{count} {change}" for change, count in report["changes"].items() if count]
    if undecided := report["totals"][Outcome.COULD_NOT_TELL]:
        counts.append(f"{undecided} not compared (could not tell)")
    return f"Since the baseline: {', '.join(counts) or 'no change'}."


def as_markdown(report: dict[str, Any]) -> str:
    totals = [f"{count} {each}" for each in Outcome if (count := report["totals"][each])]
    parts = [f"## phoenix2pytest: {', '.join(totals)}"]
    if not report["complete"]:
        parts.append("The run stopped before its last test.")
    if report["changes"]:
        parts.append(line_of_changes(report))
    for name in sorted([*CHANGES, *Outcome], key=FINE.__contains__):
        if tests := [one for one in report["tests"] if name == (one["change"] or one["outcome"])]:
            title, table = f"{name.capitalize()} ({len(tests)})", _table(tests)
            folded = f"<details><summary>{title}</summary>\n\n{table}\n\n</details>"
            parts.append(folded if name in FINE else f"### {title}\n\n{table}")
    return "\n\n".join(parts) + "\n"


def _table(tests: list[dict[str, Any]]) -> str:
    rows = list(map(_cells, tests[:_MOST_ROWS]))
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [columns, ["---"] * len(columns), *([row[name] for name in columns] for row in rows)]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    more = len(tests) - len(rows)
    return f"{table}\n\nThe JSON report has the other {more:,}." if more else table


def _cells(test: dict[str, Any]) -> dict[str, str]:
    name, link = _code(re.sub(r"^[^[]*/", "", test["test"])), test["link"] or ""
    attempts = f", at attempt {test['attempts']}" if test["attempts"] > 1 else ""
    return {
        "Test": f"[{name}]({quote(link, ':/?&=%#')})" if re.match("https?://", link) else name,
        "Outcome": test["outcome"],
        "Passed": f"{test['passes']} of {test['samples']}{attempts}" if test["samples"] else "",
        "Reply before": _code(test["change"] and test["before"] and test["before"]["reply"]),
        "Reply": _code(test["reply"]),
        "Reason": _code(test["reason"]),
        "Judge calls": str(test["judge_calls"] or ""),
    }


def _code(text: str | None) -> str:
    if not (text := on_one_line(text or "", _LONGEST_CELL).replace("|", r"\|")):
        return ""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
