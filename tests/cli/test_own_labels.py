"""A team's own labels and sheets, through the command."""

import json
import shlex
from pathlib import Path

import pytest

from tests.pipeline.helpers import OUT, command, files

SHEET = ("--from-file", "sheet.csv", "--report", "report.json")
ROWS = [
    "What is 1 plus 100?,It is 7.,bad sum,should be 101",
    "What is 2 plus 100?,It is 8.,bad sum,should be 102",
    "What is 3 plus 100?,It is 9.,Größenfehler,should be 103",
    "What is 4 plus 100?,It is 104.,ok,",
]


def save(header, rows=ROWS):
    Path("sheet.csv").write_text("\n".join([header, *rows]), encoding="utf-8")


def report():
    return json.loads(Path("report.json").read_bytes())


def modules():
    return sorted(path.name for path in OUT.glob("test_*.py"))


def test_ignored_labels_are_listed_with_a_flag_that_takes_them():
    save("question,reply,label,note")

    first = command(*SHEET)

    assert first.exit_code == 3
    assert "Saw 4 rows and 4 labels." in first.stdout
    assert "--label 'label:*' for bad sum (2), Größenfehler (1)" in first.stdout
    commonest = report()["seen"]["ignored"][0]
    assert "label:Größenfehler' (1)" in command(*SHEET, *shlex.split(commonest["option"])).stdout
    assert [case["category"] for case in report()["cases"]] == ["bad sum"] * 2


def test_labels_and_columns_from_the_table_and_the_flags():
    save("Frage,Antwort,Thema,note")
    Path("pyproject.toml").write_text(
        '[tool.phoenix2pytest]\nlabels = ["thema:*", "bad sum=wrong_reasoning"]\n'
        'columns = { user_prompt = "Frage" }\n'
    )

    assert command(*SHEET, "--column", "llm_output=Antwort").exit_code == 0
    assert modules() == ["test_größenfehler.py", "test_wrong_reasoning.py"]
    assert command(*SHEET, "--column", "llm_output").exit_code == 2


def test_an_ignored_label_is_redacted():
    save("question,reply,label,note", ["Q,A,ask ann.lee@corp.io,"])

    assert "ann.lee" not in command(*SHEET).stdout + Path("report.json").read_text()


@pytest.mark.parametrize("label", ["bad sum", "incomplete"])
def test_a_test_stays_where_it_is_when_its_failure_gains_a_name_and_a_right_reply(label):
    save("question,reply,label,note", [ROWS[0].replace("bad sum", "fail")])
    command(*SHEET)
    test = report()["cases"][0]["test"]
    failed = ROWS[0].replace("bad sum", label)
    save("question,reply,failure_mode,note", [failed, "What is 1 plus 100?,That is 101.,ok,"])

    for flags, status in (([], "kept"), (["--refresh"], "written"), (["--refresh"], "kept")):
        command(*SHEET, *flags)
        assert [(case["test"], case["status"]) for case in report()["cases"]] == [(test, status)]
    assert len(modules()) == len(list(OUT.glob("cases/*"))) == 1


def test_a_row_whose_context_is_now_read_is_not_duplicated():
    row = [f"{ROWS[0]},A page about sums."]
    save("question,reply,failure_mode,note,other", row)
    command(*SHEET)
    before = files()
    save("question,reply,failure_mode,note,context", row)

    command(*SHEET)

    assert files() == before
