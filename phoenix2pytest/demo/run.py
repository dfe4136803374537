"""`phoenix2pytest demo`: generate the tests, see them fail, then see them pass."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.syntax import Syntax
from rich.text import Text

from phoenix2pytest.demo import agent
from phoenix2pytest.demo.dataset import load_dataset
from phoenix2pytest.engines import Engines
from phoenix2pytest.errors import P2PError, UsageError
from phoenix2pytest.pipeline import run_pipeline
from phoenix2pytest.read.failures import Reading
from phoenix2pytest.redact import Redactor
from phoenix2pytest.report import Report
from phoenix2pytest.runtime import local
from phoenix2pytest.write import Folder, Suite

BOT = "phoenix2pytest.demo.bot"
EXAMPLE = "reason_001"
CONFTEST = f'''\
"""Written by `phoenix2pytest demo`. With no --p2p-target, these tests ask its scripted bot."""

import pytest


@pytest.fixture
def p2p_target():
    from {BOT} import mended

    return mended
'''


def write_tests(out: Path) -> tuple[Report, Suite]:
    """The user's settings play no part, so the demo is the same everywhere."""
    suite, reading = Suite(Folder(out)), Reading([*load_dataset(), *agent.failures()])
    report = run_pipeline(reading, suite, Engines(), Redactor())
    (out / "conftest.py").write_text(CONFTEST, encoding="utf-8", newline="\n")
    return report, suite


def run_demo(console: Console, out: Path | None = None) -> int:
    """Keep the tests in `out`, or nowhere. Return the exit status."""
    if out is None:
        with TemporaryDirectory() as scratch:
            _show(console, Path(scratch, "generated_tests"))
        ending = "Nothing was kept. To read the tests: phoenix2pytest demo --out demo_tests"
    else:
        _require_empty(out)
        _show(console, out)
        ending = f"The tests are in {out}. To run them again: pytest {shlex.quote(str(out))}"
    console.out(ending, highlight=False)
    console.out("For your own failures: phoenix2pytest --project NAME", highlight=False)
    return 0


def _require_empty(out: Path) -> None:
    try:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise UsageError(f"{out} is in use. Give --out a new or empty folder.")
    except OSError as error:
        raise P2PError(f"Cannot use {out}: {error}") from None


def _show(console: Console, out: Path) -> None:
    def say(text: str, style: str | None = None) -> None:
        console.out(text, style=style, highlight=False)

    say("1. Turn the demo's labelled failures into tests, with the built-in rules", "bold")
    report, suite = write_tests(out)
    tested = [case for case in report.cases if case.test]
    say(f"\n{len(tested)} of {len(report.cases)} failures got a test.")
    for case in report.cases:
        if not case.test:
            say(f"Skipped {case.id}: {case.reason}", "yellow")
    example = next(case for case in tested if case.id == EXAMPLE)
    say(f"Here is one, {example.test}:\n")
    source = suite.source_of(example.case_id or "")
    console.print(Syntax(source, "python", background_color="default"), soft_wrap=True)

    say("2. Run them against a bot that has the bugs", "bold")
    say("\nThe bot is scripted: no model runs. It makes each mistake again, in other words.")
    say("The generator saw none of its replies. First the test above, then all of them.\n")
    _pytest(console, out, "buggy", str(example.test), expect=1)
    _pytest(console, out, "buggy", "--tb=no", expect=1)

    say("3. Run them against the mended bot", "bold")
    say("\nIt is scripted too, with right answers that were worded independently.\n")
    _pytest(console, out, "mended", expect=0)
    shutil.rmtree(out / local.FOLDER.parent, ignore_errors=True)  # the scripted bot's replies


def _pytest(console: Console, out: Path, bot: str, *arguments: str, expect: int) -> None:
    """In a process that takes none of the user's plugins or settings, and records nothing."""
    variables = {
        **{name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")},
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PHOENIX_TEST_TRACKING": "0",
        "PYTHONIOENCODING": "utf-8",
    }
    isolated = ["-c", os.devnull, "--rootdir=.", "--noconftest", "-p", "no:cacheprovider"]
    colour = "yes" if console.color_system else "no"
    command = [sys.executable, "-B", "-P", "-m", "pytest", *isolated, "-p", "phoenix2pytest"]
    command += ["--import-mode=importlib"]  # the folder may have the name of an installed module
    done = subprocess.run(
        [*command, "-qrN", f"--color={colour}", f"--p2p-target={BOT}:{bot}", *arguments],
        cwd=out,
        env=variables | {"COLUMNS": str(console.width)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    console.print(Text.from_ansi(done.stdout.rstrip()), end="\n\n", soft_wrap=True)
    if done.returncode != expect:
        raise P2PError(f"Against the {bot} bot pytest exited with {done.returncode}, not {expect}.")
