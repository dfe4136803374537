"""The JSON Schema that a prompt describes in words or by a sketch, or that a note implies."""

import json
import re
from collections.abc import Iterator
from typing import Any

from phoenix2pytest.checks.language.cue import any_of
from phoenix2pytest.checks.language.words import FUNCTION_WORDS, fold
from phoenix2pytest.engines.rules.formats.fields import TYPE, Schema, field_schema, said_of
from phoenix2pytest.engines.rules.formats.listing import listing
from phoenix2pytest.engines.rules.formats.sentence import QUOTE, WISH, Sentence, Source

_BEFORE_KEYS = (
    r"\b(?:keys?|fields?|properties|attributes)\b"
    r"(?: (?:are|named|called|must be|should be|exactly|only))*"
    r"|^\w+(?: object)?(?=: \w+ \()"
    r"|\b(?:with|containing|has|having|contains?)"
    rf"(?:(?: an?| the)?(?= {QUOTE})|(?= \w+(?: \([^()]*\))?(?:,| and )))"
)
_NO_OTHER_KEYS = (
    r"\b(?:exactly|only) (?:\w+ ){0,3}(?:keys|fields)"
    r"|\bno (?:other|extra|additional) (?:keys|fields)"
)
_KEY_IN_A_NOTE = any_of(
    r"""["'`](\w+)["'`](?=:| (?:key|field))""",
    r"""\b(\w+)["'`]? (?:key |field )?(?:is |was )?missing""",
    r"""\b(?:key|field|missing|called|named|be)(?: the| is)? ["'`](\w+)["'`]""",
    r"\b(?:missing|no|without|lacks|out|dropped)(?: the| an?)? (\w+) (?:key|field)",
    r"\b([a-z]+(?:_[a-z]+)+)\b",  # snake_case
)
_CONTAINER = r"\w*[ -](?:(array|list)(?: of (string|integer|number)s)?|object|dict)"
_WISHES_KEYS = rf"{WISH}.*\b(?:keys|fields)\b"
_SKETCH = r"""(\[\s*)?\{(?=\s*["']?[\w$]+["']?\??\s*[:,}])"""
_SHOWS_A_SKETCH = (
    r"\b(?:like|format|schema|shape|structure|form|example|e\.g|template|output)\b[^\n]*\s*[\"§]*$"
)
_MEMBER = r"""(?s)["']?([\w$-]+)["']?(\?)?\s*(?::\s*(.*))?"""
_DEEPEST = 4


def described_schema(sentence: Sentence, position: int) -> Schema:
    """The shape asked for by a sentence that names a syntax at this position."""
    text, plain = sentence.onward(position)
    noun = re.match(_CONTAINER, plain)
    schema = _sketched(text, plain) or _listed(sentence, position)
    if schema.get("type") == "object" and re.search(_NO_OTHER_KEYS, plain[:1500]):
        schema["additionalProperties"] = False
    if re.search(r"\bnull\b", fold(text)):
        for field in schema.get("properties", {}).values():
            if isinstance(field, dict) and isinstance(field.get("type"), str):
                field["type"] = [field["type"], "null"]
    is_array = noun[1] if noun else sentence.says(r"\b(?:array|list) of (?:json )?objects")
    if is_array and schema.get("type") != "array":
        return _array(schema or ({"type": noun[2]} if noun and noun[2] else {}))
    return schema or ({"type": "object"} if noun else {})


def noted_schema(note: str, document: Any) -> Schema:
    """What a note says of the keys of a reply that did parse."""
    if isinstance(document, list):
        items = noted_schema(note, document[0]) if isinstance(document[0], dict) else {}
        return _array(items) if items else {}
    keys = list(document)[:50]
    said = {key: words for key in keys if (words := said_of(key, note, keys))}
    # All that a note says is about the key that it names, if it names just one.
    said = dict.fromkeys(said, note) if len(said) == 1 else said
    fields = {key: field_schema(words, document[key]) for key, words in said.items()}
    present = json.dumps(document)
    missing: dict[str, Schema] = {
        key: {}
        for key in map("".join, re.findall(_KEY_IN_A_NOTE, note))
        if f'"{key}"' not in present and key not in FUNCTION_WORDS | {"key", "field"}
    }
    wishes = [part for part in Source(note, "reviewer").sentences() if part.says(_WISHES_KEYS)]
    listed = _listed(wishes[0], 0) if wishes else {}
    return listed or _object({k: field for k, field in fields.items() if field} | missing, set())


def _array(items: Schema) -> Schema:
    return {"type": "array", "items": items} if items else {"type": "array"}


def _object(fields: dict[str, Schema], optional: set[str]) -> Schema:
    if not fields:
        return {}
    schema: Schema = {"type": "object", "required": [key for key in fields if key not in optional]}
    if described := {key: field for key, field in fields.items() if field}:
        schema["properties"] = described
    return schema


def _listed(sentence: Sentence, position: int) -> Schema:
    text, plain = sentence.onward(position)
    for found in re.finditer(_BEFORE_KEYS, plain[:400]):
        keys, is_marked = listing(sentence, position + found.end())
        are_names = keys and all(re.fullmatch(r"[A-Za-z_$][\w.-]*", key) for key in keys)
        if not are_names or (not is_marked and keys[0].lower() in FUNCTION_WORDS - {"a", "to"}):
            continue
        said = {key: said_of(key, text[found.start() :], keys) for key in keys}
        optional = {key for key in keys if re.search(r"(?i)optional|\bif\b", said[key])}
        return _object({key: field_schema(said[key]) for key in keys}, optional)
    return {}


def _sketched(text: str, plain: str) -> Schema:
    """The schema of a sketch such as {"score": <0-100>} that comes right after the demand."""
    if not (start := re.search(_SKETCH, text[:600])):
        return {}
    lead = plain[: start.start()]
    is_apart = re.search(r"[.!?]\s|\n\s*[a-z]|\b(?:input|data|from)\b", lead)
    if is_apart and not re.search(_SHOWS_A_SKETCH, lead):
        return {}
    try:
        literal, _ = json.JSONDecoder().raw_decode(text, start.end() - 1)
    except (ValueError, RecursionError):
        literal = {}
    if literal.get("type") == "object" and isinstance(literal.get("properties"), dict):
        return dict(literal)
    return _sketch(text[start.start() :], text.rpartition("}")[2], 0)


def _sketch(value: str, remarks: str, depth: int) -> Schema:
    if depth > _DEEPEST:
        return {}
    if value.startswith("["):
        inner = value[1:].lstrip()
        return _array(_sketch(inner, remarks, depth + 1) if inner.startswith("{") else {})
    if not value.startswith("{"):
        return _sketched_scalar(value)
    members = [found for text in _members(value) if (found := re.fullmatch(_MEMBER, text))]
    fields, optional = {}, set()
    for key, question_mark, sketch in (member.groups("") for member in members):
        said = said_of(key, remarks, [member[1] for member in members])
        fields[key] = _sketch(sketch, remarks, depth + 1) | field_schema(said)
        if question_mark or "optional" in (sketch + said).lower():
            optional.add(key)
    return _object(fields, optional) or {"type": "object"}


def _sketched_scalar(value: str) -> Schema:
    if re.fullmatch(r"-?\d+(?:\.\d+)?|true|false", value):
        return {"type": "boolean" if value.isalpha() else "number"}
    if value.endswith("[]"):
        return _array({})
    inner = value.strip('"<>') if value.count('"') <= 2 else value
    is_sample = value.startswith('"') and not re.search(r"[|<]|YYYY", value)
    return {} if is_sample and not re.fullmatch(TYPE, inner) else field_schema(inner)


def _members(sketch: str) -> Iterator[str]:
    """The text between the commas of the outermost braces."""
    depth, start = 0, 1
    for token in re.finditer(r'"[^"\n]*"|<[^<>\n]*>|[{}\[\](),]', sketch):
        depth += (token[0] in "{[(") - (token[0] in "}])")
        if depth == 0 or (depth == 1 and token[0] == ","):
            yield sketch[start : token.start()].strip()
            start = token.end()
        if depth == 0:
            return
