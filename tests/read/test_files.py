import io
import json
from base64 import b64encode
from pathlib import Path

import pytest

from phoenix2pytest.errors import InputError
from phoenix2pytest.read.files import records
from phoenix2pytest.read.files.reader import read_files
from tests.read.traces import ANSWER, QUESTION, answered, say, span_id

ROWS = [
    {"user_prompt": "Größe?", "llm_output": 'Two; "big",\nsmall.', "failure_mode": "format_break"},
    {"user_prompt": "2 + 2?", "llm_output": "5", "failure_mode": "wrong_reasoning"},
]
CSV = (
    "user_prompt,llm_output,failure_mode\n"
    'Größe?,"Two; ""big"",\nsmall.",format_break\n2 + 2?,5,wrong_reasoning\n'
)
LINES = "\n".join(map(json.dumps, ROWS))
EXPORTS = Path(__file__).parent / "exports"


SPELLINGS = {
    "JSON Lines": LINES,
    "JSON Lines with blank lines": "\n" + LINES.replace("\n", "\r\n\r\n"),
    "objects one after another": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "wrapped": {"about": "Two rows.", "traces": ROWS},
    "number for text": [ROWS[0], ROWS[1] | {"llm_output": 5, "ideal_behavior": None}],
    "missing values": [
        row | {"ideal_behavior": float("nan"), "tokens_total": "n/a"} for row in ROWS
    ],
    "dataframe": {name: {"0": ROWS[0][name], "1": ROWS[1][name]} for name in ROWS[0]},
    "CSV": CSV,
    "byte-order mark and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "UTF-16": CSV.encode("utf-16"),
    "title and blank rows": f"[Draft] Failures, March\n\n{CSV},,\n\n",
    "headings": CSV.replace("user_prompt,llm_output", "User Prompt, LLM-Output "),
    "other headings": CSV.replace("user_prompt,llm_output,failure_mode", "Question,Response,Label"),
    "mode's spelling": CSV.replace("format_break", " Format break"),
    "semicolons": "sep=;\nuser_prompt;llm_output;failure_mode\n"
    'Größe?;"Two; ""big"",\nsmall.";format_break\n2 + 2?;5;wrong_reasoning',
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it(read, spelling):
    clean = read(ROWS)

    assert [f.trace.model_dump(exclude_defaults=True) for f in clean.failures] == ROWS
    assert read(SPELLINGS[spelling]) == clean


def test_standard_input(read, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CSV.encode())))

    assert read_files(["-"]) == read(ROWS)


def test_a_row_without_an_id_keeps_its_number_under_a_filter(read):
    assert [failure.id for failure in read(ROWS, labels=["wrong_reasoning"]).failures] == ["row-2"]


def test_extra_columns_are_named_once(read):
    reading = read([row | {"Owner": "Ann"} for row in ROWS])

    assert reading.failures == read(ROWS).failures
    assert [notice.rpartition(": ")[2] for notice in reading.notices] == ["Owner."]


def test_structured_cells(read):
    history = '"[{""role"": ""user"", ""content"": ""Hi""}]"'
    [failure] = read(
        f'user_prompt,llm_output,history,documents,tokens_total\nQ,A,{history},One.,"1,200"'
    ).failures

    assert (failure.trace.history[0].content, failure.trace.documents) == ("Hi", ["One."])
    assert failure.trace.tokens_total == 1200


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (f"{{broken\n{LINES}", "line 1: not valid JSON"),
        (f"{LINES}\n7", "line 3: expected an object"),
        ([*ROWS, ROWS[0] | {"llm_output": " "}], "line 12: llm_output: must not be blank"),
        ({"traces": [{"user_prompt": "Q"}, *ROWS]}, "line 3: llm_output: is blank or missing"),
        (CSV.replace("mode", "mode,") + "Q,A,Is $1,200", "line 5: 4 cells under 3 headings"),
        (CSV.replace("mode", "mode,note") + "Q,It is $1,200,", "It is $1,200 looks like one"),
        (CSV + "Q,Well, no,", "line 5: 4 cells under 3 headings"),
        (CSV + "Well, why?,A,hallucination", "line 5: 4 cells under 3 headings"),
        (CSV.replace("2 + 2", '"Open,A,hallucination\n2 + 2'), "line 4: a quote is not closed"),
    ],
)
def test_a_bad_row_is_reported_and_the_rest_go_on(read, content, reason):
    reading = read(content)

    assert [f.trace for f in reading.failures] == [f.trace for f in read(ROWS).failures]
    assert [reason in unreadable.reason for unreadable in reading.unreadable] == [True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n", "is empty"),
        ('[\n{"user_prompt": "Q"},\n{', "not valid JSON.*line 3"),
        ("name,age\nAnn,3", "no CSV header"),
        ([{"name": "Ann"}], "holds neither"),
        ({"columns": 1, "data": 2}, "holds neither"),
        (CSV.encode("cp1252"), "not UTF-8 text .line 2"),
        ("[" * 150 + "]" * 150, "nested more than 100"),
        pytest.param("[" * 100_000, "nested more than 100", id="very deep"),
        pytest.param("x" * 1_100_000, "larger than 1 MB", id="large"),
    ],
)
def test_a_file_that_cannot_be_read(read, content, message, monkeypatch):
    monkeypatch.setattr(records, "LARGEST_FILE_MB", 1)

    with pytest.raises(InputError, match=message):
        read(content)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_files([tmp_path / "absent.csv"])


def test_label_and_limit(read):
    assert read(ROWS, labels=["wrong reasoning"]).failures == read(ROWS).failures[1:]
    assert read(ROWS, limit=1).failures == read(ROWS).failures[:1]
    assert "format_break (1)" in read(ROWS, labels=["hallucination"]).notices[0]


def test_demo_dataset_shape(read):
    real = {"id": "b", "source": "real", "user_prompt": "Q", "failure_mode": "hallucination"}
    written = ROWS[0] | {"id": "a", "source": "synthetic", "demo_featured": True}

    reading = read({"about": "Demo.", "traces": [written, real]})

    assert [(f.id, f.trace.dataset_id) for f in reading.failures] == [("a", "a")]
    assert [(u.id, "no output" in u.reason) for u in reading.unreadable] == [("b", True)]
    assert reading.notices == []


def test_trace_with_details(read):
    details = {
        "failure_mode": "hallucination",
        "evidence": "12 months",
        "expected_behavior": "Say 36.",
        "assertion_strategy": "substring_excluded",
        "key_strings_to_exclude": ["12 months"],
    }
    trace = {"user_prompt": QUESTION, "llm_output": ANSWER, "span_id": "abc"}

    [failure] = read([{"trace": trace, "details": details}]).failures

    assert (failure.id, failure.trace.failure_mode) == ("abc", "hallucination")
    assert failure.details.key_strings_to_exclude == ["12 months"]


def otlp(span):
    attributes = [
        {"key": key, "value": {"int_value": None, "string_value": value}}
        for key, value in (
            span["attributes"] | {"openinference.span.kind": span["span_kind"]}
        ).items()
    ]
    return span["context"] | {
        "parent_span_id": span["parent_id"],
        "start_time_unix_nano": 1_772_323_200_000_000_000,
        "attributes": attributes,
    }


@pytest.mark.parametrize("level", ["annotations", "trace.annotations"])
@pytest.mark.parametrize("form", ["lines", "one span", "page", "OTLP"])
def test_download_from_the_ui(read, form, level):
    spans = answered().spans
    folded = {"name": "failure_mode", "label": "hallucination", "explanation": "36"}
    spans[0]["attributes"] |= {f"{level}.0.annotation.{key}": v for key, v in folded.items()}
    content = {
        "lines": "\n".join(map(json.dumps, spans)),
        "one span": spans[0],
        "page": {"data": spans, "next_cursor": None},
        "OTLP": {"resource_spans": [{"scope_spans": [{"spans": list(map(otlp, spans))}]}]},
    }

    [failure] = read(content[form]).failures

    assert (failure.id, failure.trace.ideal_behavior) == (span_id(spans[0]), "36")
    assert (failure.trace.user_prompt, failure.trace.llm_output) == (QUESTION, ANSWER)


@pytest.mark.parametrize("name", ["spans.csv", "spans-columns.json", "spans-records.jsonl"])
def test_dataframes_saved_from_the_official_client(name):
    attribute, annotated = read_files([EXPORTS / "annotations.csv", EXPORTS / name]).failures

    assert attribute.trace.failure_mode == "format_break"
    assert [call.name for call in attribute.trace.tool_calls] == ["cancel"]
    assert (annotated.trace.user_prompt, annotated.trace.llm_output) == (QUESTION, ANSWER)
    assert annotated.trace.history[0].model_dump() == say("user", "Hi")
    assert (annotated.trace.ideal_behavior, annotated.trace.tokens_total) == ("It is 36.", 31)
    assert len(annotated.trace.documents) == 1


def test_annotations_without_their_spans():
    [unreadable] = read_files([EXPORTS / "annotations.csv"]).unreadable

    assert "add the export of the spans" in unreadable.reason


def test_half_of_a_character_is_replaced(read):
    [failure] = read('{"user_prompt": "Q \\ud83d", "llm_output": "A \\ud83d\\ude00"}').failures

    assert (failure.trace.user_prompt, failure.trace.llm_output) == ("Q \ufffd", "A \U0001f600")


def test_half_of_a_character_inside_a_cell_or_an_id(read):
    asked = json.dumps({"question": "Q \ud83d", "stream": True})
    row = {"id": "a\udc00", "input": asked, "output": "C:\\ud83d", "label": "fail"}

    [failure] = read([row]).failures

    assert (failure.id, failure.trace.user_prompt) == ("a\ufffd", "Q \ufffd")
    assert failure.trace.llm_output == row["output"]


def test_two_stray_quotes_do_not_swallow_the_rows_between(read):
    reading = read(
        'question,reply,note\nSum?,It is 4.,"Is 5\nDay?,Monday,is Friday\nSize?,9 inch,Is 12"\n'
    )

    assert [f.trace.user_prompt for f in reading.failures] == ["Day?", "Size?"]
    assert "line 2: a quote is not closed" in reading.unreadable[0].reason


def test_a_page_with_more_to_come_is_not_taken_for_the_whole(read, tmp_path):
    first, second = answered().spans
    (tmp_path / "next").write_text(json.dumps({"data": [second | {"id": "c"}]}))

    assert "one page of several" in read({"data": [first], "next_cursor": "c"}).unreadable[0].reason
    assert read_files([tmp_path / "input", tmp_path / "next"]).unreadable == []


def test_tempos_export(read):
    [span, _] = answered(attributes={"phoenix2pytest.failure_mode": "hallucination"}).spans
    ids = {
        key: b64encode(bytes.fromhex(hex_id)).decode() for key, hex_id in span["context"].items()
    }

    reading = read({"batches": [{"instrumentationLibrarySpans": [{"spans": [otlp(span) | ids]}]}]})

    assert [(f.id, f.trace.llm_output) for f in reading.failures] == [(span_id(span), ANSWER)]


def test_one_trace_by_id_or_link(read):
    one, other = answered(), answered(answer="Another.")

    for reference in (one.id.upper(), f"http://phoenix/projects/UHJv/traces/{one.id}?x=1"):
        reading = read([*one.spans, *other.spans], span_ids=[reference])
        assert ([f.trace.llm_output for f in reading.failures], reading.unreadable) == (
            [ANSWER],
            [],
        )


def test_a_dataframe_with_a_reviewers_columns(read):
    [failure] = read(
        "context.span_id,attributes.input.value,attributes.output.value,Verdict,Notes,Expected\n"
        "a1,Sum?,It is 4.,FAIL,Adds badly,It makes 5.\na2,Day?,Friday,PASS,,\n"
    ).failures

    assert (failure.id, failure.trace.ideal_behavior) == ("a1", "Adds badly")
    assert failure.trace.good_outputs == ["It makes 5."]
