"""The proof against a real but weak model, through `--engine openai` and through the Gemini SDK.

python -m benchmarks.local_model [--failures N] [--keep FOLDER] [options of scripts.local_model]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from phoenix2pytest.demo.dataset import load_dataset
from scripts.local_model import add_options, local_model

ROUTES = ("openai", "gemini")
BOT = "phoenix2pytest.demo.bot"


def outcomes(tests: Path, *options: str) -> Counter[str]:
    """Run the generated tests. One that could not tell has neither passed nor caught anything."""
    results = tests.with_suffix(".xml")
    command = [sys.executable, "-m", "pytest", ".", f"--junitxml={results}", "--rootdir=."]
    command += ["-p", "no:asyncio"]  # a development dependency, which warns
    subprocess.run([*command, *options], cwd=tests, stdout=subprocess.DEVNULL, check=False)
    counts: Counter[str] = Counter()
    for case in ElementTree.parse(results).iter("testcase"):
        tags = {child.tag for child in case} & {"error", "failure", "skipped"}
        counts[min(tags, default="pass")] += 1
    return counts


def measure(route: str, source: Path, variables: dict[str, str]) -> dict[str, object]:
    tests, report_path = source.with_name(route), source.with_name(f"{route}.json")
    command = [sys.executable, "-m", "phoenix2pytest", "--engine", route, "--model-timeout=1800"]
    started = time.perf_counter()
    subprocess.run(
        [*command, f"--from-file={source}", f"--out={tests}", f"--report={report_path}"],
        cwd=source.parent,
        env=variables,
        check=True,
    )
    seconds = time.perf_counter() - started
    report = json.loads(report_path.read_bytes())
    made = Counter(case["engine"] for case in report["cases"] if case["test"])
    rejected = sum(one["engine"] == route for case in report["cases"] for one in case["rejected"])
    return {
        "failures": len(report["cases"]),
        "model calls": report["model_calls"],
        "tokens": sum(report["tokens"].values()),
        "seconds": round(seconds),
        "proposals": rejected + made[route],
        "  rejected": rejected,
        "tests by the model": made[route],
        "tests by the rules": made["rules"],
        "unsound (not red on replay)": made.total() - outcomes(tests, "--p2p-replay")["failure"],
        "red on the buggy bot": outcomes(tests, f"--p2p-target={BOT}:buggy")["failure"],
        "green on the mended bot": outcomes(tests, f"--p2p-target={BOT}:mended")["pass"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a new folder for the tests and reports")
    parser.add_argument("--failures", type=int, default=6, help="each takes minutes")
    add_options(parser)
    options = parser.parse_args()
    rows = [failure.trace.model_dump() for failure in load_dataset() if failure.featured]
    providers = ("GOOGLE_", "GEMINI_", "OPENAI_", "P2P_")
    others = {name: value for name, value in os.environ.items() if not name.startswith(providers)}

    with tempfile.TemporaryDirectory() as scratch, local_model(options) as variables:
        folder = Path(options.keep or scratch).resolve()
        folder.mkdir(exist_ok=not options.keep)
        source = folder / "failures.json"
        source.write_text(json.dumps(rows[: options.failures]))
        columns = [measure(route, source, others | variables) for route in ROUTES]

    print(f"\n{'':<30}" + "".join(f"{route:>10}" for route in ROUTES))
    for label in columns[0]:
        print(f"{label:<30}" + "".join(f"{column[label]:>10}" for column in columns))


if __name__ == "__main__":
    main()
