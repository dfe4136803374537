import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoenix2pytest import checks
from phoenix2pytest.checks.formats import schemas
from phoenix2pytest.errors import CouldNotTell

COUNTS = {
    "a contraction is one word": ("It's well-known", "words", 2),
    "a price is one word": ("Only $1,299.50", "words", 2),
    "a link is one word": ("See https://example.com/a?b=1", "words", 2),
    "list marks are no words": ("1. Tea\n- Milk", "words", 2),
    "chinese counts by the character": ("你好吗", "words", 3),
    "vowel signs do not split a word": ("नमस्ते दुनिया", "words", 2),
    "a title ends no sentence": ("Ask Dr. Lee. She knows.", "sentences", 2),
    "a decimal point ends no sentence": ("It is 3.5 km.", "sentences", 1),
    "a closing quote stays with its sentence": ('He said "Go." She went.', "sentences", 2),
    "lower case has sentences too": ("it works. try it.", "sentences", 2),
    "each bare bullet is a sentence": ("- Tea\n- Milk", "sentences", 2),
    "a query string is no question": ("Is it example.com/?q=1?", "questions", 1),
    "blank lines are no lines": ("a\n\n\nb\n", "lines", 2),
    "a heading is no paragraph": ("# Title\n\nOne.\n\nTwo.", "paragraphs", 2),
    "a divider is no paragraph": ("One.\r\n\r\n***\r\n\r\nTwo.", "paragraphs", 2),
    "emphasis is no bullet": ("**Note**\n*really*\n* One", "bullets", 1),
    "a divider is no bullet": ("- One\n- - -\n---", "bullets", 1),
    "a year is no list number": ("2024. A good year.\n1) First", "numbered items", 1),
    "multiplication is no highlight": ("2 * 3 * 4 is *large*", "highlights", 1),
    "an identifier is no markdown": ("Set max_line_length, issue #4.", "markdown", 0),
    "a plain list is no markdown": ("- Tea\n- Milk", "markdown", 0),
    "a link is no placeholder": ("[name] at [us](https://example.com)", "placeholders", 1),
    "a family is one emoji": ("👨‍👩‍👧 © 1", "emojis", 1),
    "a comparison is no tag": ("a < b > c<br>", "html tags", 1),
}


@pytest.mark.parametrize(("reply", "unit", "expected"), COUNTS.values(), ids=COUNTS)
def test_count(reply, unit, expected):
    assert checks.count(reply, unit) == expected


def test_count_per_part_is_that_of_the_longest():
    assert checks.count("- a b c\n- d", "words", per="bullets") == 3


def test_count_with_a_separator_ignores_blank_lines():
    assert checks.count("a\n\nb\n***\nc\n***", "paragraphs", separator="***") == 2


def test_unknown_unit_lists_the_known_ones():
    with pytest.raises(ValueError, match="sentences"):
        checks.count("a", "syllables")


def test_occurrences_are_of_whole_words_unless_told_otherwise():
    assert checks.occurrences("Cat, cats, concat", "cat") == 1
    assert checks.occurrences("Cat, cats, concat", "cat", whole_words=False) == 3
    assert checks.occurrences("a,b,c", ",") == 2


NAMED = {"type": "object", "required": ["name"]}
VERDICTS = {
    "json with space round it": (checks.is_json, ' {"a": 1}\n', [], True),
    "json in fences": (checks.is_json, '```json\n{"a": 1}\n```', [], False),
    "json with a remark after it": (checks.is_json, '{"a": 1} Done!', [], False),
    "json with NaN": (checks.is_json, '{"a": NaN}', [], False),
    "json with a trailing comma": (checks.is_json, '{"a": 1,}', [], False),
    "json without a required key": (checks.is_json, '{"a": 1}', [NAMED], False),
    "json nested without end": (checks.is_json, "[" * 100_000, [], False),
    "yaml mapping": (checks.is_yaml, "name: Ann is here.\nborn: 1990-01-01", [NAMED], True),
    "prose is no yaml": (checks.is_yaml, "Just a sentence.", [], False),
    "a lead-in is no yaml key": (checks.is_yaml, "Here is the file:\nname: Ann", [], False),
    "yaml builds no objects": (checks.is_yaml, "a: !!python/name:len", [], False),
    "sibling elements are xml": (checks.is_xml, "<a>1</a>\n<b/>", [], True),
    "xml after prose": (checks.is_xml, "Here: <a/>", [], False),
    "xml with entities": (checks.is_xml, '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', [], False),
    "csv with a quoted comma": (checks.is_csv, 'A, b\r\n"x,y",2', [["a", "b"]], True),
    "csv with a short row": (checks.is_csv, "a,b\n1", [], False),
    "csv with other columns": (checks.is_csv, "b,a\n1,2", [["a", "b"]], False),
    "a sentence with a comma is no csv": (checks.is_csv, "Sure, here it is.", [], False),
    "sql with comments": (checks.is_code, "-- All of them.\nselect * from t;", ["sql"], True),
    "sql with a sentence after it": (checks.is_code, "SELECT 1;\nIt gives one.", ["sql"], False),
    "python that does not parse": (checks.is_code, "def f(:", ["python"], False),
    "a shell command": (checks.is_code, "sudo apt install curl", [], True),
    "a table among prose": (checks.has_table, "So:\n| **A** | b |\n|:-|-|", [["a"]], True),
    "pipes alone are no table": (checks.has_table, "a | b\nc | d", [], False),
    "an opening in bold": (checks.starts_with, "**dear** Ann", ["Dear"], True),
    "yesterday does not open with yes": (checks.starts_with, "Yesterday", ["Yes"], False),
    "an ending with a full stop": (checks.ends_with, "Take care.", ["take care"], True),
    "words after the ending": (checks.ends_with, "Take care. Bye", ["Take care."], False),
    "a label with a full stop": (checks.is_one_of, "Spam.\n", ["spam", "ham"], True),
    "a label in a sentence": (checks.is_one_of, "It is spam", ["spam", "ham"], False),
    "a number with separators": (checks.is_value, "-1,250.5", ["number"], True),
    "a number with a unit": (checks.is_value, "12 kg", ["number"], False),
    "a date that does not exist": (checks.is_value, "2027-02-30", ["date"], False),
    "a lead-in": (checks.has_chatter, "Here is the summary:\nAll is well.", [], True),
    "a sign-off": (checks.has_chatter, "All is well. Let me know if that helps!", [], True),
    "surely is no lead-in": (checks.has_chatter, "Surely here is best.", [], False),
    "digits have no case": (checks.in_case, "42", ["lower"], False),
    "title case with short words": (checks.in_case, "The Lord of the Rings", ["title"], True),
    "a short spanish reply": (checks.in_language, "Claro que sí", ["es"], True),
    "english with a spanish greeting": (
        checks.in_language, "Hola! Your refund will arrive within five days.", ["es"], False,
    ),
}  # fmt: skip


@pytest.mark.parametrize(("check", "reply", "arguments", "holds"), VERDICTS.values(), ids=VERDICTS)
def test_verdict(check, reply, arguments, holds):
    assert bool(check(reply, *arguments)) is holds


def test_fenced_allows_one_block_and_nothing_round_it():
    assert checks.is_json("```json\n[1]\n```", fenced=True)
    assert not checks.is_json("```json\n[1]\n```\nDone.", fenced=True)


def test_failure_names_the_field():
    schema = {"properties": {"age": {"type": "integer"}}}

    assert "$.age: '3' is not of type 'integer'" in repr(checks.is_json('{"age": "3"}', schema))


def test_yaml_aliases_cannot_multiply():
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 10)]

    with pytest.raises(CouldNotTell, match="aliases"):
        checks.is_yaml("\n".join(["k0: &k0 x", *levels]), {"type": "array"})


@pytest.mark.parametrize(
    "schema",
    [
        {"pattern": "^(a|a)*$"},
        {"allOf": [{"$schema": "http://json-schema.org/draft-07/schema#", "pattern": "^(a|a)*$"}]},
        {"$ref": "#"},
    ],
)
def test_schema_cannot_hang(schema, monkeypatch):
    monkeypatch.setattr(schemas, "_TIME_LIMIT", 0.05)

    with pytest.raises(CouldNotTell, match="too long"):
        checks.is_json(f'"{"a" * 60}!"', schema)


def test_schema_reference_is_never_fetched():
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            with pytest.raises(ValueError, match="not in it"):
                checks.is_json("1", {"$ref": f"http://127.0.0.1:{server.server_port}/schema"})
        finally:
            server.shutdown()

    assert requests == []


def test_faulty_schema_is_an_error_and_no_verdict():
    with pytest.raises(ValueError, match="not a JSON Schema"):
        checks.is_json("not even JSON", {"type": "dict"})


@given(st.text(st.sampled_from("{}[]<>&!:,-|`'\"\n\r\0 a1é")))
def test_any_reply_gets_a_verdict(reply):
    for check in (checks.is_json, checks.is_yaml, checks.is_xml, checks.is_csv, checks.is_code):
        assert not check(reply) or reply.strip()
