"""The command: options, settings, exit statuses, the report and what is printed."""

import json
import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import phoenix2pytest
from phoenix2pytest.cli.summary import print_report
from phoenix2pytest.llm.usage import Usage
from phoenix2pytest.report import CaseResult, Report
from phoenix2pytest.settings import moment
from tests.pipeline.helpers import (
    FROM_FILE,
    MODULE,
    OUT,
    command,
    files,
    save,
    sum_trace,
    unprovable_trace,
)
from tests.web.servers import refusing_server


def configure(table):
    Path("pyproject.toml").write_text(f"[tool.phoenix2pytest]\n{table}\n")


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def test_it_says_which_engine_what_happened_and_what_to_type_next():
    save(sum_trace(1), unprovable_trace(2), more='{"user_prompt": "no reply"}\n')

    result = command(*FROM_FILE, "--out", "my tests", "--report", "logs/report.json")

    written, skipped, unreadable = json.loads(Path("logs/report.json").read_text())["cases"]
    assert result.exit_code == 0
    assert result.stdout.startswith("Engine: built-in rules")
    assert (written["id"], written["status"], written["reason"]) == ("sum-1", "written", None)
    assert written["test"].startswith("test_wrong_reasoning.py::test_")
    assert (skipped["failure_mode"], skipped["test"]) == ("wrong_reasoning", None)
    assert unreadable["status"] == "skipped"
    for part in (written["test"], skipped["reason"], unreadable["id"], "pytest 'my tests' --p2p"):
        assert part in result.stdout


def test_the_function_does_the_same_job():
    save(sum_trace(1), sum_trace(2))

    command("--from-file", "-", "--known-failing", input=Path("rows.jsonl").read_text())
    phoenix2pytest.generate(from_file="rows.jsonl", out="by_function", known_failing=True)

    assert files() == files(Path("by_function"))
    assert "xfail" in MODULE.read_text()


@pytest.mark.parametrize(
    ("traces", "flags", "status"),
    [
        ([sum_trace()], ["--strict"], 0),
        ([sum_trace(), unprovable_trace(2)], [], 0),
        ([sum_trace(), unprovable_trace(2)], ["--strict"], 3),
        ([unprovable_trace()], [], 3),
        ([sum_trace()], ["--label", "hallucination"], 3),
        ([sum_trace()], ["--report", "rows.jsonl/report.json"], 1),
    ],
)
def test_exit_status(traces, flags, status):
    save(*traces)

    assert command(*FROM_FILE, *flags).exit_code == status


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--project NAME or --from-file"),
        ([*FROM_FILE, "--project", "shop"], "not both"),
        ([*FROM_FILE, "--since", "yesterday"], "such as 30m"),
        ([*FROM_FILE, "--since", "9999999999d"], "such as 30m"),
        ([*FROM_FILE, "--limit", "0"], "at least 1"),
        ([*FROM_FILE, "--concurrency", "0"], "at least 1"),
        ([*FROM_FILE, "--engine", "magic"], "'openai' or 'rules'"),
        ([*FROM_FILE, "--out", "rows.jsonl"], "is a file"),
        ([*FROM_FILE, "--report", "rows.jsonl"], "would overwrite"),
        ([*FROM_FILE, "--report", "-"], "takes a file"),
        (["--project", "shop", "demo"], "after `demo`"),
    ],
)
def test_wrong_usage(arguments, message):
    save(sum_trace())

    result = command(*arguments)

    assert result.exit_code == 2
    assert message in result.stderr
    assert not result.stdout
    assert not OUT.exists()


def test_a_missing_file_is_one_message():
    result = command(*FROM_FILE)

    assert result.exit_code == 1
    assert "rows.jsonl" in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_dotenv_names_the_server_and_a_flag_outranks_it(closed_port, monkeypatch):
    monkeypatch.setattr("phoenix2pytest.phoenix.client.FIRST_PAUSE_SECONDS", 0)
    Path(".env").write_text(f"\ufeffPHOENIX_ENDPOINT=http://{closed_port}/dotenv\r\n", "utf-8")

    from_dotenv = command("--project", "shop")
    from_flag = command("--project", "shop", "--endpoint", f"http://{closed_port}/flag")

    assert (from_dotenv.exit_code, from_flag.exit_code) == (1, 1)
    assert f"{closed_port}/dotenv" in from_dotenv.stderr
    assert f"{closed_port}/flag" in from_flag.stderr


def test_the_table_is_read_from_a_subfolder_and_a_flag_outranks_it(monkeypatch):
    configure("out = 'checks'\nknown-failing = true\nredact_patterns = ['Falcon']")
    Path("below").mkdir()
    monkeypatch.chdir("below")
    save(sum_trace(system_prompt="Project Falcon"))

    command(*FROM_FILE)
    command(*FROM_FILE, "--out", "here")

    assert files(Path("../checks")) == files(Path("here"))
    content = b"".join(files(Path("here")).values())
    assert (b"xfail" in content, b"Falcon" in content) == (True, False)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("redact_pattern = []", "Did you mean redact_patterns?"),
        ("concurrency = 'many'", "concurrency in [tool.phoenix2pytest]"),
        ("engine = ", "Cannot read [tool.phoenix2pytest]"),
    ],
)
def test_a_wrong_table_is_wrong_usage(table, message):
    configure(table)

    result = command(*FROM_FILE)

    assert result.exit_code == 2
    assert message in result.stderr


def test_since_takes_an_age_or_a_time():
    assert abs(datetime.now(UTC) - moment("1.5d") - timedelta(hours=36)) < timedelta(minutes=1)
    assert moment("2026-05-01T12:00+02:00") == datetime(2026, 5, 1, 10, tzinfo=UTC)


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_nothing_private_is_printed_reported_or_written(flags):
    private = "ann@corp.io"
    bad_row = json.dumps({"dataset_id": private, "failure_mode": private, private: 1})
    trace = sum_trace(user_prompt=f"I am {private}. What is 1 plus 100?", dataset_id=private)
    save(trace, more=bad_row)

    result = command(*FROM_FILE, "--report", "report.json", *flags)

    assert "Redacted 1 value: e-mail address (1)." in result.output
    written = b"".join([Path("report.json").read_bytes(), *files().values()]).decode()
    assert "corp" not in result.output + written


def test_markup_and_escapes_are_printed_as_text():
    trap = "[/bold][link=x]:smile:\x1b]0;owned\x07\x9b2J"
    save(sum_trace(dataset_id=trap, system_prompt=trap), unprovable_trace(dataset_id=trap))

    printed = command(*FROM_FILE, "--dry-run").output

    assert r"[/bold][link=x]:smile:\x1b]0;owned\x07\x9b2J" in printed
    assert printed.replace("\n", "").isprintable()


def test_on_a_terminal_prose_wraps_at_words_and_commands_stay_whole():
    out = "a-folder-whose-name-is-so-long/that-the-command-cannot-fit"
    save(sum_trace())

    printed = command(*FROM_FILE, "--out", out, env={"TTY_COMPATIBLE": "1", "COLUMNS": "60"}).stdout

    assert "then run your\napplication:" in printed
    assert f"  pytest {out} --p2p-verify\n" in printed


def test_the_totals_account_for_every_failure():
    save(sum_trace(), sum_trace(dataset_id="again"), unprovable_trace(2))

    printed = command(*FROM_FILE).stdout

    assert "3 failures read: 1 test written, 0 kept, 1 skipped, 1 seen again." in printed


def test_the_summary_of_a_large_run_is_short(capsys):
    cases = [
        CaseResult(f"row-{n}", "hallucination", reason=f"reason {n if n % 2 else 'shared'}")
        for n in range(10_000)
    ]

    print_report(Report(cases, "rules", Usage()))

    printed = capsys.readouterr().out
    assert len(printed.splitlines()) < 40
    assert all(part in printed for part in ("10,000", "and 4,998 more", "--report"))


def test_upload_with_nothing_waiting():
    result = command("upload")

    assert (result.exit_code, result.stdout) == (0, "No results are waiting to be sent.\n")


def test_serve_on_a_port_in_use_is_an_error():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = command("serve", "--port", str(taken.getsockname()[1]))

    assert result.exit_code == 1
    assert "Try another --port" in result.stderr


def test_version():
    assert command("--version").stdout == f"phoenix2pytest {phoenix2pytest.__version__}\n"


def imports_of(*arguments):
    """In the order in which they finish."""
    python = [sys.executable, "-X", "importtime", "-m", "phoenix2pytest"]
    done = subprocess.run([*python, *arguments], capture_output=True, text=True, check=False)
    return [line.rpartition("|")[2].strip() for line in done.stderr.splitlines()]


def test_help_loads_nothing_heavy():
    imported = set(imports_of("--help"))

    assert "typer" in imported
    assert not imported & {"pydantic", "httpx", "jinja2", "pytest", "google.genai"}


def test_phoenix_is_asked_before_anything_that_prints_is_loaded():
    with refusing_server() as url:
        imported = imports_of("--project", "shop", "--endpoint", url)

    late = {"rich", "jinja2", "phoenix2pytest.review", "phoenix2pytest.cli.summary"}
    assert not late & set(imported[: imported.index("phoenix2pytest.phoenix.client")])
