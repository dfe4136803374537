"""Time the `phoenix` marker against the official plugin, on a Phoenix server of its own.

python -m benchmarks.recording [--cases 100] [--skip-official-hang]
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import httpx
from rich.console import Console
from rich.table import Table

from scripts import official_plugin
from scripts.phoenix_server import phoenix_server
from scripts.unreliable_proxy import UnreliableProxy

LATENCY_SECONDS = 0.05
SCORES_PER_RUN = 3  # two, and the verdict
HANG_CASES = 2
START_UPS = 25
SETTLE_SECONDS = 120

OFFICIAL = ("phoenix.client.pytest", "-p", "no:phoenix2pytest")
OURS = ("phoenix2pytest.pytest", "-p", "no:phoenix")
SUITE = """\
import pytest
from {module} import log_evaluation, log_output

@pytest.mark.phoenix(dataset="{dataset}")
@pytest.mark.parametrize("n", range({cases}))
def test_case(n):
    log_output(f"answer {{n}}")
    log_evaluation(name="accuracy", score=1.0)
    log_evaluation(name="tone", score=0.5, label="plain")
"""


def time_pytest(folder: Path, options: Sequence[str], endpoint: str) -> float:
    # Without bytecode, pytest would rewrite each plugin's assertions on every start.
    unwanted = ("PHOENIX_", "OTEL_", "PYTHONDONTWRITEBYTECODE")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
    variables["PHOENIX_ENDPOINT"] = endpoint
    command = [str(official_plugin.install() / "pytest"), "-q", "-p", "no:xdist", *options]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=variables, capture_output=True, check=True)
    return time.perf_counter() - start


def record(root: Path, plugin: Sequence[str], dataset: str, cases: int, endpoint: str) -> float:
    module, *options = plugin
    (folder := root / dataset).mkdir()
    (folder / "test_suite.py").write_text(SUITE.format(module=module, dataset=dataset, cases=cases))
    return time_pytest(folder, options, endpoint)


def verify(url: str, dataset: str, cases: int) -> None:
    """Wait until the server has stored every run, score and span; raise if it never does."""
    with httpx.Client(base_url=f"{url}/v1", timeout=60) as http:
        [found] = http.get("/datasets", params={"name": dataset}).json()["data"]
        [experiment] = http.get(f"/datasets/{found['id']}/experiments").json()["data"]
        runs = http.get(f"/experiments/{experiment['id']}/json").json()
        scores = [score for run in runs for score in run["annotations"]]
        if (len(runs), len(scores)) != (cases, cases * SCORES_PER_RUN):
            raise RuntimeError(f"{dataset}: only {len(runs)} runs and {len(scores)} scores")
        for project, owners in ((experiment["project_name"], runs), ("evaluators", scores)):
            missing = [owner["trace_id"] for owner in owners]
            deadline = time.monotonic() + SETTLE_SECONDS
            while missing:
                reply = http.get(f"/projects/{project}/spans", params={"trace_id": missing[:100]})
                spans = reply.json()["data"] if reply.is_success else []
                missing = list(set(missing) - {span["context"]["trace_id"] for span in spans})
                if time.monotonic() > deadline:
                    raise RuntimeError(f"{dataset}: {len(missing)} spans are missing")
                time.sleep(0.2)


def healthy(root: Path, url: str, plugin: Sequence[str], dataset: str, cases: int) -> float:
    with UnreliableProxy(url, latency=LATENCY_SECONDS) as proxy:
        seconds = record(root, plugin, dataset, cases, proxy.url)
    verify(url, dataset, cases)
    return seconds


def hanging(root: Path, url: str, plugin: Sequence[str], dataset: str, cases: int) -> float:
    with UnreliableProxy(url) as proxy:
        proxy.fail_after(0, "hang")
        return record(root, plugin, dataset, cases, proxy.url)


def start_ups(root: Path, url: str) -> list[float]:
    """Median seconds for one unmarked test: official, ours, neither."""
    (folder := root / "unmarked").mkdir()
    (folder / "test_plain.py").write_text("def test_plain(): pass\n")
    variants = (OFFICIAL[1:], OURS[1:], OFFICIAL[1:] + OURS[1:])
    rounds = [[time_pytest(folder, each, url) for each in variants] for _ in range(START_UPS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--skip-official-hang", action="store_true", help="saves three minutes")
    arguments = parser.parse_args()
    table = Table("", "official", "ours", "ratio")

    def row(title: str, official: float | None, ours: float) -> None:
        if official is None:
            table.add_row(title, "not run", f"{ours:.2f} s")
        else:
            table.add_row(title, f"{official:.2f} s", f"{ours:.2f} s", f"{official / ours:.1f}x")

    with tempfile.TemporaryDirectory() as name, phoenix_server(Path(name, "server")) as url:
        root = Path(name)
        healthy(root, url, OFFICIAL, "official-warm-up", 1)
        healthy(root, url, OURS, "ours-warm-up", 1)
        for cases in (1, arguments.cases):
            row(
                f"{cases} x 2 scores, 50 ms away, all stored",
                healthy(root, url, OFFICIAL, f"official-{cases}", cases),
                healthy(root, url, OURS, f"ours-{cases}", cases),
            )
        skip = arguments.skip_official_hang
        row(
            f"{HANG_CASES} cases, server hangs",
            None if skip else hanging(root, url, OFFICIAL, "official-hang", HANG_CASES),
            hanging(root, url, OURS, "ours-hang", HANG_CASES),
        )
        many = hanging(root, url, OURS, "ours-long-hang", arguments.cases)
        row(f"{arguments.cases} cases, server hangs", None, many)
        official, ours, plain = start_ups(root, url)
        row("one unmarked test", official, ours)
        table.add_row("  over plain pytest", *(f"{t / plain - 1:+.0%}" for t in (official, ours)))
    Console().print(table)


if __name__ == "__main__":
    main()
