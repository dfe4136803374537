"""Checks that a reply is a document in some syntax, with nothing around it."""

import ast
import csv
import io
import json
import re
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from phoenix2pytest.checks.formats.counts import TABLE_RULE
from phoenix2pytest.checks.formats.schemas import schema_violation, validator_for
from phoenix2pytest.checks.verdict import Verdict, quoted
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.syntax import parse

# Aliases of aliases grow exponentially when the document is walked.
_MOST_YAML_ALIASES = 20
_PROSE_LINE = r"(?m)^[^\W\d_](?:[^\W\d_]|['’])*+(?:[,!]?(?: [^\s=;{}]++)++(?<=[.:!?])|!)[ \r]*+$"
_COMMENT_OR_TEXT = r"""(?s)/\*.*?(?:\*/|\Z)|(\"\"\"|''').*?(?:\1|\Z)"""
# "Sorry" and "Sure, thanks" parse as Python.
_MERE_WORDS = (ast.Module, ast.Expr, ast.Name, ast.Tuple, ast.Load)
_SQL_START = (
    r"(?i)(?:\s|\(|--.*+)*+(?:select|with|insert|update|delete|merge|create|alter|drop|truncate"
    r"|explain|show|begin|declare|set|grant|revoke|pragma|use|call)\b"
)


def is_json(reply: str, schema: dict[str, Any] | None = None, *, fenced: bool = False) -> Verdict:
    """The whole reply is strict JSON that fits the JSON Schema, if given; `fenced` allows ```."""
    return _parses(reply, "JSON", fenced, _fitting(_load_json, schema))


def is_yaml(reply: str, schema: dict[str, Any] | None = None, *, fenced: bool = False) -> Verdict:
    """The whole reply is a YAML mapping or list that fits the JSON Schema, if given."""
    return _parses(reply, "YAML", fenced, _fitting(_load_yaml, schema))


def is_xml(reply: str, *, fenced: bool = False) -> Verdict:
    """The whole reply is well-formed XML: one root or sibling elements, with no text round them."""
    return _parses(reply, "XML", fenced, _read_xml)


def is_csv(
    reply: str, columns: list[str] | None = None, *, delimiter: str = ",", fenced: bool = False
) -> Verdict:
    """The whole reply is CSV with rows of equal width, headed by exactly `columns`, if given."""
    return _parses(reply, "CSV", fenced, lambda text: _read_csv(text, columns, delimiter))


def is_code(reply: str, language: str | None = None, *, fenced: bool = False) -> Verdict:
    """The reply is code with no line of prose; "python" must parse, "sql" open with a keyword."""
    name = (language or "code").lower()
    return _parses(reply, language or "code", fenced, lambda text: _read_code(text, name))


def has_table(reply: str, columns: list[str] | None = None) -> Verdict:
    """The reply contains a Markdown table, whose header includes `columns`, if given."""
    headers = re.findall(rf"(?m)^(?=.*\|)(.++)\n{TABLE_RULE}", reply)
    for header in headers:
        if set(_names(columns or ())) <= set(_names(header.split("|"))):
            return Verdict(True, f"has a table headed {quoted(header)}", header)
    if headers:
        return Verdict(False, f"the table is headed {quoted(headers[0])}", headers[0])
    return Verdict(False, "has no Markdown table")


def _unfenced(reply: str) -> str:
    """The inside of a reply that is a single code block; any other reply as it is."""
    text = reply.strip()
    opening = re.match(r"`{3,}+|~{3,}+", text)
    fence = opening[0] if opening else ""
    body = text.removeprefix(fence).removesuffix(fence)
    if not fence or len(body) != len(text) - 2 * len(fence) or f"\n{fence}" in body:
        return text
    return re.sub(r"\A ?[\w+#-]*+[ \t\r]*+\n", "", body).strip()


class _Malformed(Exception):
    """The reply is at fault, whereas a ValueError means that the test's arguments are."""


def _parses(reply: str, name: str, fenced: bool, read: Callable[[str], None]) -> Verdict:
    text = _unfenced(reply) if fenced else reply.strip()
    try:
        if not text:
            raise _Malformed("it is empty")
        if text.startswith(("```", "~~~")):
            raise _Malformed("text follows the code block" if fenced else "it is in ``` fences")
        read(text)
    except _Malformed as problem:
        return Verdict(False, f"not the {name} asked for ({problem}): {quoted(reply)}")
    except RecursionError:
        return Verdict(False, f"too deeply nested to read as {name}: {quoted(reply)}")
    return Verdict(True, f"is {name}: {quoted(reply)}")


def _fitting(load: Callable[[str], Any], schema: dict[str, Any] | None) -> Callable[[str], None]:
    if schema:
        validator_for(schema)

    def read(text: str) -> None:
        value = load(text)
        if schema and (violation := schema_violation(value, schema)):
            raise _Malformed(violation)

    return read


def _load_json(text: str) -> Any:
    def reject(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    try:
        return json.loads(text, parse_constant=reject)
    except ValueError as problem:
        raise _Malformed(problem) from None


def _load_yaml(text: str) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        aliases = 0

        def fetch_alias(self) -> None:
            self.aliases += 1
            if self.aliases > _MOST_YAML_ALIASES:
                raise CouldNotTell(f"the YAML has over {_MOST_YAML_ALIASES} aliases")
            super().fetch_alias()

    # JSON Schema knows dates as strings.
    Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
    try:
        documents = list(yaml.load_all(text, Loader))
    except (yaml.YAMLError, ValueError, LookupError) as problem:  # A tag such as !!int can lie.
        raise _Malformed(getattr(problem, "problem", problem)) from None
    if not documents or not all(isinstance(document, dict | list) for document in documents):
        raise _Malformed("it is plain text")
    # "Here is the file:" is a valid key, but not one that anybody asked for.
    _reject_prose(text)
    return documents[0]


def _read_xml(text: str) -> None:
    from xml.etree import ElementTree

    if "<!ENTITY" in text:
        raise _Malformed("it declares entities")
    # Sibling elements with no root, such as <thinking> and <answer>, are what prompts ask for.
    declared = text.startswith(("<?xml", "<!DOCTYPE"))
    try:
        root = ElementTree.fromstring(text if declared else f"<reply>{text}</reply>")
    except (ElementTree.ParseError, ValueError) as problem:
        raise _Malformed(problem) from None
    outside = [root.text, *(element.tail for element in root)]
    if not declared and any(part and part.strip() for part in outside):
        raise _Malformed("it has text outside the elements")
    if not declared and not len(root):
        raise _Malformed("it has no element")


def _read_csv(text: str, columns: list[str] | None, delimiter: str) -> None:
    lines = io.StringIO(text, newline="")
    try:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as problem:
        raise _Malformed(problem) from None
    header = rows[0]
    if columns and _names(header) != _names(columns):
        raise _Malformed(f"its first row is {quoted(delimiter.join(header))}")
    if not columns and len(header) < 2:
        raise _Malformed(f"its first line has no {delimiter!r}")
    for number, row in enumerate(rows, 1):
        if row and len(row) != len(header):
            raise _Malformed(f"row {number} has {len(row)} fields, not {len(header)}")
    _reject_prose(text.partition("\n")[0])


def _read_code(text: str, language: str) -> None:
    if language == "python":
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = parse(text)
        except (SyntaxError, ValueError, MemoryError) as problem:
            raise _Malformed(problem) from None
        if all(isinstance(node, _MERE_WORDS) for node in ast.walk(tree)):
            raise _Malformed("it is only words")
        return
    code = re.sub(_COMMENT_OR_TEXT, "", text)
    if "```" in code:
        raise _Malformed("it has text around a code block")
    _reject_prose(code)
    if language == "sql" and not re.match(_SQL_START, code):
        raise _Malformed("it does not start with a statement")


def _reject_prose(text: str) -> None:
    for line in re.findall(_PROSE_LINE, text):
        is_a_sentence = line[0].isupper() and not any(map(str.isupper, line.split()[0][1:]))
        if (
            is_a_sentence
            and not re.match(r"[\w ]{1,30}: ", line)
            and (line.count(" ") > 1 or "!" in line)
        ):
            raise _Malformed(f"it has the prose {quoted(line)}")


def _names(cells: Iterable[str]) -> list[str]:
    return [cell.strip(" \r*`").casefold() for cell in cells]
