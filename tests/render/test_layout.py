"""The output is as a formatter would leave it, and text in it stays text."""

import ast
import subprocess
import sys
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from phoenix2pytest.case import load_case
from phoenix2pytest.engines import choose_engines
from phoenix2pytest.pipeline import run_pipeline
from phoenix2pytest.read.failures import Failure, Reading
from phoenix2pytest.redact import Redactor
from phoenix2pytest.write import Folder, Suite
from tests.pipeline.helpers import (
    MODULE,
    OUT,
    assert_ruff_is_content,
    files,
    run,
    statuses,
    sum_trace,
)

TRAPS = ['"""', "'''", "\\", "\n\n@x\n", "\r", "# fmt: off", "{{ 7 }}", "../", "\x00", "\x1b[2J"]
TRAPS += ["\u202e", "\u2028", "\ud800", "\x0c", "x" * 100, "# noqa", '"', " ", "漢字" * 30]
TEXT = st.lists(st.text() | st.sampled_from(TRAPS), max_size=6).map("".join)


@settings(max_examples=25)
@given(st.lists(st.tuples(TEXT, TEXT, TEXT), min_size=1, max_size=6))
def test_any_text_stays_text_and_passes_ruff(rows):
    traces = [
        sum_trace(
            user_prompt=f"{question} Help me with task {number}? {question}",
            llm_output=f"I'm sorry, I can't help with that. {reply}",
            failure_mode="refusal_bug",
            ideal_behavior=None,
            dataset_id=other,
            span_id=other,
        )
        for number, (question, reply, other) in enumerate(rows)
    ]
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        report = run(*traces, project=rows[0][2], out=out, known_failing=True)
        before = files(out)

        assert report.errors == []
        assert_ruff_is_content(out)
        written = [case for case in report.cases if case.test]
        cases = {f"cases/{case.case_id}.json": case for case in written}
        assert set(before) - {"__init__.py", "test_refusal_bug.py"} == set(cases)
        tree = ast.parse(before.get("test_refusal_bug.py", ""))
        asked = [node.body[1].value.args[0].value for node in tree.body[3:]]
        assert asked == [case.failure.trace.user_prompt for case in written]
        for name, case in cases.items():
            assert dict(load_case(out / name).trace) == dict(case.failure.trace)
        suite = Suite(Folder(out))
        assert all(map(suite.is_untouched, suite.cases.values()))
        assert "written" not in statuses(run(*traces, out=out))
        assert files(out) == before


def test_the_users_ruff_settings_are_followed_even_for_an_excluded_folder():
    Path("phoenix2pytest").mkdir()  # which makes the import first-party
    Path("ruff.toml").write_text(
        "line-length = 50\nforce-exclude = true\nexclude = ['generated_tests']\n"
        "[lint]\nselect = ['I']\n[format]\nquote-style = 'single'\nline-ending = 'cr-lf'\n"
    )

    run(sum_trace(1), sum_trace(2))

    assert b"ask_app('What is 2 plus 100?')\r\n" in MODULE.read_bytes()
    Path("ruff.toml").write_text(Path("ruff.toml").read_text().replace("generated_tests", "other"))
    assert_ruff_is_content()


def test_settings_that_ruff_rejects_cost_no_test():
    Path("ruff.toml").write_text("required-version = '==0.0.1'\n")

    report = run(sum_trace())

    assert statuses(report) == ["written"]
    assert "ruff's default settings" in report.notices[0]


def test_a_suite_in_memory_has_the_same_files_and_touches_no_disk():
    suite, reading = Suite(), Reading([Failure("sum-1", sum_trace())])

    [case] = run_pipeline(reading, suite, choose_engines("rules"), Redactor()).cases

    assert list(Path().iterdir()) == []
    assert case.proven.objection_to("It is 101.") is None
    run(sum_trace())
    assert {name: suite.folder.read(name) for name in suite.folder.names()} == files()


def test_modules_run_beside_the_users_tests_of_the_same_name():
    Path("tests").mkdir()
    Path("tests", MODULE.name).write_text("def test_mine():\n    pass\n")
    run(sum_trace())

    command = [sys.executable, "-m", "pytest", "tests", OUT, "--p2p-replay"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)

    assert "1 failed, 1 passed" in done.stdout


def test_a_folder_of_the_users_tests_is_not_made_a_package():
    Path("tests").mkdir()
    Path("tests/helpers.py").touch()

    run(sum_trace(), out="tests")

    assert not Path("tests/__init__.py").exists()
