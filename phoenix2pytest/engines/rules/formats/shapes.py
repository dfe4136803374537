"""The JSON Schema that a prompt describes in words or by a sketch, or that a note implies."""

import json
import re
from collections.abc import Iterator
from typing import Any

from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.engines.rules.formats.quantities import bounds, quantities
from phoenix2pytest.engines.rules.formats.sentence import NEGATION, QUOTE, Sentence, Source

Schema = dict[str, Any]

_TYPE = re.compile(
    r"\b(?:(?P<array>array|list)s?|(?P<integer>integer|int)s?|(?P<number>number|float|numeric|decimal)s?"
    r"|(?P<boolean>bool|boolean|true ?(?:or|/|\|) ?false)s?|(?P<string>string|str)s?|(?P<object>object|dict))\b"
)
_BEFORE_KEYS = re.compile(
    r"\b(?:keys?|fields?|properties|attributes)\b(?: (?:are|named|called|must be|should be|exactly|only))*"
    rf"|\b(?:with|containing|has|having|contains?)(?: an?| the)?(?= {QUOTE}| \w+(?: \([^()]*\))?(?:,| and ))"
)
_NO_OTHER_KEYS = r"\b(?:exactly|only) (?:\w+ ){0,3}(?:keys|fields)|\bno (?:other|extra|additional) (?:keys|fields|prop)"
_KEY = re.compile(r"[A-Za-z_$][\w.-]*")
_DEEPEST = 4


def described_schema(sentence: Sentence, position: int) -> Schema:
    """The shape asked for by a sentence that names a syntax at this position."""
    text, plain = sentence.onward(position)
    plain = plain[:1500]
    noun = re.match(r"\w*[ -](?:(array|list)|object|dict)", plain)
    is_array = (
        bool(noun and noun[1])
        or sentence.says(r"\b(?:array|list) of (?:json )?objects(?<!: array of objects)\b")
        and not noun
    )
    schema = _sketched(text, plain) or _listed(sentence, position, plain)
    if schema.get("type") == "object" and re.search(_NO_OTHER_KEYS, plain):
        schema["additionalProperties"] = False
    if "properties" in schema and re.search(r"\b(?:null|none)\b", fold(text)):
        for field in schema["properties"].values():
            if isinstance(field, dict) and isinstance(field.get("type"), str):
                field["type"] = [field["type"], "null"]
    if is_array and schema.get("type") != "array":
        if not schema and (element := re.match(r"\w* \w+ of (string|integer|number)s", plain)):
            schema = {"type": element[1]}
        return {"type": "array", "items": schema} if schema else {"type": "array"}
    return schema or ({"type": "object"} if noun else {})


def noted_schema(note: str, document: Any) -> Schema:
    """What a note says of the keys of a reply that did parse."""
    if isinstance(document, list):
        if re.search(r"\bobject\b", fold(note)) and not re.search(
            r"\b(?:each|every|items?)\b", fold(note)
        ):
            return {"type": "object"}
        items = (
            noted_schema(note, document[0]) if document and isinstance(document[0], dict) else {}
        )
        return {"type": "array", "items": items} if items else {}
    if not isinstance(document, dict):
        return {}
    fields = {
        key: _field(_said_of(key, note, list(document)), document[key])
        for key in list(document)[:50]
    }
    named = r"[\"'`](\w+)[\"'`](?=:| (?:key|field|is missing))|\b(?:key|field|missing|called|named)(?: the| is| should be| must be)? [\"'`](\w+)[\"'`]|\b(\w+) (?:key |field )?(?:is |was )?missing|(?:missing|no|without|lacks|out)(?: the| an?)? (\w+) (?:key|field)|\b([a-z]+(?:_[a-z]+)+)\b"
    keys = ["".join(groups) for groups in re.findall(named, note)]
    everything = json.dumps(document)
    missing = [
        key
        for key in keys
        if f'"{key}"' not in everything and key not in ("is", "key", "field", "was", "are")
    ]
    return _object(
        {key: field for key, field in fields.items() if field} | {key: {} for key in missing}
    )


def _object(fields: dict[str, Schema], optional: frozenset[str] = frozenset()) -> Schema:
    if not fields:
        return {}
    schema: Schema = {"type": "object", "required": [key for key in fields if key not in optional]}
    if any(fields.values()):
        schema["properties"] = fields
    return schema


def _listed(sentence: Sentence, position: int, plain: str) -> Schema:
    text, _ = sentence.onward(position)
    for found in _BEFORE_KEYS.finditer(plain[:400]):
        keys = sentence.listing(position + found.end()).items
        if (
            not keys
            or not all(map(_KEY.fullmatch, keys))
            or sentence.is_negated(position + found.start())
            and found.start() < len(sentence.plain) - position
        ):
            continue
        if keys[0].lower() in ("and", "in", "for", "must", "should", "are", "is", "only", "no"):
            continue
        said = {key: _said_of(key, text[found.start() :], keys) for key in keys}
        optional = frozenset(key for key in keys if re.search(r"(?i)optional|\bif\b", said[key]))
        return _object({key: _field(said[key]) for key in keys}, optional)
    return {}


def _said_of(key: str, text: str, keys: list[str]) -> str:
    """The words that follow each mention of a key, up to the next key or the sentence's end."""
    others = "|".join(re.escape(other) for other in keys if other != key) or "$^"
    stop = rf"\.\s|\n|;|(?<![\w(])(?:{others})\b"
    mentions = re.finditer(rf"(?<!\w){re.escape(key)}\b[\"'`]?", text)
    return " ; ".join(re.split(stop, text[found.end() :][:200])[0] for found in mentions)


def _field(description: str, actual: Any = ...) -> Schema:
    """The type, choices, range and length in words such as "an integer from 1 to 5"."""
    schema: Schema = {}
    types = [
        found.lastgroup
        for found in _TYPE.finditer(fold(description))
        if not re.match(r" of (?!(?:string|object|number|int))", description[found.end() :])
        or found.lastgroup == "array"
    ]
    if actual is not ...:  # A note names the wrong type beside the right one.
        types = [name for name in types if name not in _types_of(actual)]
    if types:
        schema["type"] = types[0]
    if re.search(r"(?i)yyyy-mm-dd|\biso\b.*(?:8601|date)", description):
        return {"type": "string", "pattern": r"^\d{4}-\d{2}-\d{2}"}
    for sentence in Source(description, "system").sentences():
        if schema.get("type") in (None, "string") and (options := _options(sentence)):
            return {"enum": options}
        schema |= _limits(sentence, schema.get("type"))
    return schema


def _options(sentence: Sentence) -> list[str]:
    for found in re.finditer(
        r"\b(?:one of|either)\b|(?:^\W*?|\bbe |\bis |\()(?=[^,()]*(?:\||/|(?:, \S+)*,? or ))",
        sentence.plain,
    ):
        options = sentence.listing(found.end()).items
        options = [part.strip() for option in options for part in option.split("|")]
        is_words = all(re.fullmatch(r"[A-Za-z][\w-]*", option) for option in options)
        if (
            len(options) > 1
            and is_words
            and not any(_TYPE.match(o) or o in ("null", "true") for o in options)
        ):
            return options
    return []


def _limits(sentence: Sentence, type_name: str | None) -> Schema:
    for quantity in quantities(sentence.plain):
        unit = re.compile(r" ?(char\w*|words?)?").match(sentence.plain, quantity.end)
        noun = unit[1] if unit else None
        limits = dict(bounds(sentence, quantity, unit.end() if unit else quantity.end))
        most = limits.get("<=") or limits.get("<")
        if noun and most:
            words = {"pattern": rf"^\s*(?:\S+\s+){{0,{most - 1}}}\S*\s*$"}
            return words if noun.startswith("word") else {"maxLength": most}
        is_count = re.match(
            r" (?!and|or|where|inclusive|scale)[a-z]", sentence.plain[quantity.end :]
        )
        if quantity.high is not None and not is_count and type_name in (None, "integer", "number"):
            return {
                "type": type_name or "number",
                "minimum": quantity.low,
                "maximum": quantity.high,
            }
    return {}


def _types_of(value: Any) -> tuple[str, ...]:
    names = {
        bool: "boolean",
        int: "integer number",
        float: "number",
        str: "string",
        list: "array",
        dict: "object",
    }
    return tuple(names.get(type(value), "").split())


def _sketched(text: str, plain: str) -> Schema:
    """The schema of a sketch such as {"score": <0-100>} that comes right after the demand."""
    start = re.search(r"(\[\s*)?\{(?=\s*[\"']?[\w$]+[\"']?\??\s*[:,}])", text[:600])
    if not start:
        return {}
    lead = plain[: start.start()]
    is_shown = re.search(
        r"\b(?:like|format|schema|shape|structure|form|example|e\.g|template|output)\b[^\n]*\s*[\"§]*$",
        lead,
    )
    if not is_shown and re.search(r"[.!?]\s|\n\s*[a-z]|\b(?:input|data|from)\b", lead):
        return {}
    try:
        literal, _ = json.JSONDecoder().raw_decode(text, start.end() - 1)
    except (ValueError, RecursionError):
        literal = {}
    if literal.get("type") in ("object", "array") and literal.keys() & {"properties", "items"}:
        return dict(literal)
    return _sketch(text[start.start() :], text, 0)


def _sketch(value: str, prompt: str, depth: int) -> Schema:
    if value.startswith("["):
        inner = value[1:].lstrip()
        items = (
            _sketch(inner, prompt, depth + 1) if inner.startswith("{") and depth < _DEEPEST else {}
        )
        return {"type": "array", "items": items} if items else {"type": "array"}
    if not value.startswith("{"):
        if re.fullmatch(r"-?\d+(?:\.\d+)?|true|false", value):
            return {"type": "boolean" if value.isalpha() else "number"}
        is_sample = re.fullmatch(r"\"[^\"|<]*\"", value) and not _TYPE.fullmatch(value.strip('"'))
        if is_sample and "YYYY" not in value:
            return {}
        return (
            {"type": "array"}
            if value.endswith("[]")
            else _field(value if value.count('"') > 2 else value.strip('"<>'))
        )
    fields, optional = {}, set()
    members = [
        re.fullmatch(r"(?s)[\"']?([\w$-]+)[\"']?(\?)?\s*(?::\s*(.*))?", member)
        for member in _members(value)
    ]
    keys = [member[1] for member in members if member]
    for member in filter(None, members):
        key, sketch = member[1], member[3] or ""
        said = _said_of(key, prompt.rpartition("}")[2], keys)
        fields[key] = _field(said) | (
            _sketch(sketch, prompt, depth + 1) if depth < _DEEPEST else {}
        )
        if member[2] or re.search("(?i)optional", sketch + said):
            optional.add(key)
    return _object(fields, frozenset(optional)) or {"type": "object"}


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
