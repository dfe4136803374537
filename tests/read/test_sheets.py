"""Sheets as teams keep them: their headings, their verdicts and what their cells hold."""

import json
from io import BytesIO

import pytest
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet
from openpyxl import Workbook

from phoenix2pytest.errors import InputError, UsageError
from phoenix2pytest.read.files.reader import read_files
from tests.read.traces import calls, say

ASKED, WRONG, RIGHT = "What is 3 + 9?", "It is 13.", "That makes 12."


def replies(reading):
    assert reading.unreadable == []
    return [(f.trace.llm_output, f.trace.good_outputs) for f in reading.failures]


def sheet(heading, bad, good):
    return f"Query,Response,{heading}\n{ASKED},{RIGHT},{good}\n{ASKED},{WRONG},{bad}\n"


@pytest.mark.parametrize(
    ("heading", "bad", "good"),
    [
        ("Pass/Fail", "Fail", "Pass"),
        ("label", "FAIL", "PASS"),
        ("Correct? (Y/N)", "N", "Y"),
        ("passed", "FALSE", "TRUE"),
        ("is_failure", "1", "0"),
        ("Human verdict", "❌", "✅"),
        ("failure_mode", "bad sum", "none"),
        ("label,success", "fail,True", "pass,True"),
        ("label,judge", "fail,pass", "pass,fail"),
    ],
)
def test_a_passing_row_is_a_right_reply(read, heading, bad, good):
    assert replies(read(sheet(heading, bad, good))) == [(WRONG, [RIGHT])]


@pytest.mark.parametrize(
    ("heading", "bad", "good"),
    [
        ("success", "False", "True"),
        ("LLM judge", "fail", "pass"),
        ("thumbs", "👎", "👍"),
        ("Arithmetic check", "fail", "pass"),
        ("user_feedback", "negative", "positive"),
        ("success,notes", "True,off by one", "True,"),
        ("condition,notes", "good,off by one", "bad,"),
        ("hallucination", "1", "0"),
        ("Open code notes", "off by one", "looks good"),
        ("notes", "off by one", ""),
    ],
)
def test_a_row_that_no_reviewer_passed_is_neither_failure_nor_right_reply(read, heading, bad, good):
    assert replies(read(sheet(heading, bad, good))) == [(WRONG, [])]


def test_a_bare_word_in_the_notes_needs_a_verdict(read):
    reading = read(sheet("notes", "off by one", "Hienoa"))

    assert [failure.trace.llm_output for failure in reading.failures] == [WRONG]
    assert "line 2: its note 'Hienoa' may be praise" in reading.unreadable[0].reason
    assert reading.seen.ignored == []
    assert len(read(sheet("notes", "off by one", "Twelve"), labels=["*"]).failures) == 2
    assert replies(read(sheet("verdict,notes", "fail,Twelve", "pass,Hienoa"))) == [(WRONG, [RIGHT])]


def test_where_nothing_says_which_rows_failed_it_asks(read):
    with pytest.raises(InputError, match=r"which rows failed.*--label '\*'"):
        read(sheet("owner", "a", "b"))

    assert len(read(sheet("owner", "a", "b"), labels=["*"]).failures) == 2


def test_a_verdict_that_could_mean_either_is_listed_with_its_flag(read):
    reading = read(sheet("label", "0", "1"))

    assert reading.failures == []
    assert [label.option for label in reading.seen.ignored] == [
        "--label label:1",
        "--label label:0",
    ]
    assert replies(read(sheet("label", "0", "1"), labels=["label:0"])) == [(WRONG, [])]


def test_a_pass_beside_a_failure_mode_is_reported(read):
    reading = read(sheet("verdict,failure_mode", "fail,", "pass,rude"))

    assert "verdict says 'pass', but failure_mode says 'rude'" in reading.unreadable[0].reason


@pytest.mark.parametrize(
    ("heading", "bad", "options"),
    [
        ("Error type", "bad sum", []),
        ("verdict,label", "fail,bad sum", []),
        ("Theme", "bad sum", ["theme:*"]),
        ("bad sum", "1", ["bad_sum"]),
    ],
)
def test_categories(read, heading, bad, options):
    [failure] = read(sheet(heading, bad, ""), labels=options).failures

    assert (failure.trace.failure_mode, failure.trace.category) == (None, "bad sum")


@pytest.mark.parametrize(
    "headings",
    [
        "user_input,response,reference",
        "input,actual_output,expected_output",
        "input,output,expectedOutput",
        "inputs.question,outputs.answer,reference.answer",
        "question,answer,ground_truth",
    ],
)
def test_a_reference_shows_a_failure_only_when_it_is_a_figure_that_the_reply_lacks(read, headings):
    rows = f"{ASKED},{WRONG},12\n{ASKED},{RIGHT},12\n{ASKED},Twelve,12\nWhere?,In the US,America"

    reading = read(f"{headings}\n{rows}")

    assert replies(reading) == [(WRONG, ["12"])]
    assert reading.failures[0].trace.ideal_behavior == "12"
    assert "no verdict, label or note: 3" in reading.notices[0]


def test_columns_that_the_user_names(read):
    content = f"Frage,Antwort,answer,Urteil\n{ASKED},{WRONG},{RIGHT},fail"
    columns = {"user_prompt": "frage", "llm_output": "Antwort", "reference": "answer"}

    assert replies(read(content, columns=columns)) == [(WRONG, [RIGHT])]
    with pytest.raises(InputError, match="--column user_prompt=HEADING"):
        read(content)
    with pytest.raises(InputError, match="no column 'Notiz'"):
        read(content, columns=columns | {"ideal_behavior": "Notiz"})
    with pytest.raises(UsageError, match="no field 'colour'"):
        read(content, columns={"colour": "Farbe"})


EARLIER = [say("system", "Be brief."), say("user", "Hi"), say("assistant", "Hello")]
CHAT = [*EARLIER, say("user", ASKED), say("assistant", WRONG)]


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(
    ("cells", "turns"),
    [
        ({"input": ASKED, "output": WRONG}, 0),
        ({"inputs": {"question": ASKED}, "outputs": {"answer": WRONG}}, 0),
        ({"input": ASKED, "output": {"choices": [{"message": CHAT[-1]}]}}, 0),
        ({"input": {"messages": CHAT[:-1]}, "output": CHAT[-1]}, 2),
        ({"input": CHAT, "output": WRONG}, 2),
        ({"input": {"messages": CHAT[:-1]}, "output": {"messages": CHAT}}, 2),
        ({"messages": [*CHAT, say("user", "Thanks")]}, 2),
        (
            {"conversations": [{"from": "human", "value": ASKED}, {"from": "gpt", "value": WRONG}]},
            0,
        ),
        ({"transcript": f"User: Hi\nBot: Hello\nUser: {ASKED}\nBot: {WRONG}"}, 2),
    ],
)
def test_cells_that_hold_messages_or_json(read, cells, turns, as_text):
    row = {name: json.dumps(cell) if as_text else cell for name, cell in cells.items()}

    [failure] = read([row | {"label": "fail"}]).failures

    trace = failure.trace
    assert (trace.user_prompt, trace.llm_output, len(trace.history)) == (ASKED, WRONG, turns)


def test_a_reply_that_is_json_stays_whole(read):
    reply = '{"answer": "13", "sure": true}'

    assert replies(read([{"input": ASKED, "output": reply, "label": "fail"}])) == [(reply, [])]


def test_a_conversation_is_cut_at_the_turn_that_the_note_is_about(read):
    result = {"role": "tool", "tool_call_id": "add", "content": "12"}
    chat = [say("user", ASKED), calls("add", a=3), result, say("assistant", WRONG), *EARLIER[1:]]

    [failure] = read([{"messages": chat, "note": "13 is off by one"}]).failures

    assert (failure.trace.llm_output, failure.trace.results) == (WRONG, ["12"])


def test_workbook(read):
    book, saved = Workbook(), BytesIO()
    book.active.append(["How to fill this in"])
    page = book.create_sheet("Review")
    for row in (
        ["March"],
        [],
        ["Question", "Answer", "Passed"],
        [ASKED, 13, False],
        [ASKED, 12, True],
    ):
        page.append(row)
    book.save(saved)

    assert replies(read(saved.getvalue(), "review.xlsx")) == [("13", ["12"])]


def test_parquet(read):
    columns = {"query": [ASKED] * 2, "response": [WRONG, RIGHT], "label": ["fail", "pass"]}
    saved = BytesIO()
    write_parquet(Table({k: Array(v, DataType.string()) for k, v in columns.items()}), saved)

    assert replies(read(saved.getvalue(), "review.parquet")) == [(WRONG, [RIGHT])]


@pytest.mark.parametrize("name", ["cut.xlsx", "cut.parquet"])
def test_a_damaged_file(read, name):
    with pytest.raises(InputError, match="Cannot read"):
        read(b"PK\x03\x04 and no more", name)


def test_a_placeholder_in_a_sheet_is_no_right_reply(tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("Question,Answer,Expected,Pass/Fail\nWhat is the fee?,It is 90.,TBD,Fail\n")

    assert read_files([sheet]).failures[0].trace.good_outputs == []
