"""The schema of one JSON field, from words such as "an integer from 1 to 5"."""

import re
from typing import Any

from phoenix2pytest.checks.formats.schemas import schema_violation
from phoenix2pytest.checks.language.cue import any_of
from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.engines.rules.formats.bounds import bounds, quantities
from phoenix2pytest.engines.rules.formats.listing import listing
from phoenix2pytest.engines.rules.formats.sentence import Sentence, Source

Schema = dict[str, Any]

ISO_DATE = r"^\d{4}-\d{2}-\d{2}"
TYPE = (
    r"\b(?:(?P<array>array|list)|(?P<integer>integer|int)|(?P<string>string|str)"
    r"|(?P<number>(?<!phone )(?<!order )number(?! of)|float|numeric)|(?P<object>object|dict)"
    r"|(?P<boolean>bool|boolean|true ?(?:or|/|\|) ?false))s?\b"
)
_ALTERNATIVES = any_of(r"[^,()]*+(?:, \S+)++,? or ", r"[^,()]*?(?:[|/]| or )")  # a, b or c; a/b
_BEFORE_OPTIONS = any_of(
    r"\b(?:one of|either|(?:allowed|valid)(?: values)?(?=:| are))\b(?: are)?",
    rf"(?:^\W*?|\bbe |\bis |\()(?={_ALTERNATIVES})",
)
_LABEL = rf"(?!{TYPE}|null$|true$)[A-Za-z][\w-]*"
_NAMES_AN_ISO_DATE = r"(?i)yyyy-mm-dd|\biso\b.*(?:8601|date)|date.*\biso\b"
_NOUN = r" (?!and|or|where|inclusive|scale)[a-z]"
_UNKNOWN: Any = object()


def said_of(key: str, text: str, keys: list[str]) -> str:
    """The words that follow each mention of a key, up to the next key or the sentence's end."""
    others = "".join(rf"|(?<![\w(]){re.escape(other)}\b" for other in keys if other != key)
    mentions = re.finditer(rf"(?i)(?<!\w){re.escape(key)}\b[\"'`]?", text)
    return "\n".join(re.split(rf"\.\s|\n|;{others}", text[m.end() :][:200])[0] for m in mentions)


def field_schema(description: str, wrong_value: Any = _UNKNOWN) -> Schema:
    """Its type, choices, range and length. A note may name the type of `wrong_value` as well."""
    if re.search(_NAMES_AN_ISO_DATE, description):
        return {"type": "string", "pattern": ISO_DATE}
    types: list[Schema] = [{"type": m.lastgroup} for m in re.finditer(TYPE, fold(description))]
    if wrong_value is not _UNKNOWN:
        types = [named for named in types if schema_violation(wrong_value, named)]
    schema = types[0] if types else {}
    for sentence in Source(description, "system").sentences():
        if schema.get("type") in (None, "string") and (options := _options(sentence)):
            return {"enum": options}
        schema |= _limits(sentence, schema.get("type"))
    return schema


def _options(sentence: Sentence) -> list[str]:
    for found in sentence.find(_BEFORE_OPTIONS):
        items = listing(sentence, found.end()).items
        options = [part.strip() for item in items for part in item.split("|")]
        if len(options) > 1 and all(re.fullmatch(_LABEL, option) for option in options):
            return options
    return []


def _limits(sentence: Sentence, type_name: str | None) -> Schema:
    for quantity in quantities(sentence.plain):
        if unit := sentence.after(quantity.end, r" ?(?:char\w*|(words?))"):
            limits = dict(bounds(sentence, quantity, unit.end()))
            if most := limits.get("<=") or limits.get("<"):
                words = {"pattern": rf"^\s*(?:\S+\s+){{0,{most - 1}}}\S*\s*$"}
                return words if unit[1] else {"maxLength": most}
        is_bare_range = quantity.lowest is not None and not sentence.after(quantity.end, _NOUN)
        if is_bare_range and type_name in (None, "integer", "number"):
            extent = {"minimum": quantity.lowest, "maximum": quantity.number}
            return {"type": type_name or "number", **extent}
    return {}
