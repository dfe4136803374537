"""Demands that the reply be JSON, YAML, XML, CSV or code."""

import json
import re
from collections.abc import Iterator
from typing import Any

from phoenix2pytest.checks.formats.syntax import unfenced
from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.features import columns
from phoenix2pytest.engines.rules.formats.sentence import NEGATION, Sentence
from phoenix2pytest.engines.rules.formats.shapes import described_schema

SYNTAX_CHECKS = ("is_json", "is_yaml", "is_xml", "is_csv", "is_code")
JSON_TOPIC = r"json|pars|fence|backtick|schema|\b(?:keys?|fields?|valid|invalid|object|array)\b"

_SYNTAX = re.compile(
    r"\b(?:(?P<json>json(?![- ]?l))|(?P<yaml>ya?ml)|(?P<xml>xml(?! tags))|(?P<csv>csv|tsv)"
    r"|(?P<code>sql|python|javascript|typescript|bash|shell|html|css|regex|code|command|query))\b"
)
_BEFORE_OUTPUT = re.compile(
    r"(?:\b(?:as|in|into|to|with|be|is|use|using|only|just|but|return\w*|output\w*|produce|emit|give"
    r"|generate|write|create|provide|print|want|need|expect\w*|answer|reply|respond|contain|en|als|em)"
    r"|format:|output:|^\W*)"
    r"(?: ?\b(?:me|an?|the|one|single|valid|strict|strictly|raw|pure|plain|only|well-formed|proper"
    r"|minified|compact|entirely|following|this|exact|markdown|runnable|executable)\b,?)* ?$"
)
_IS_INPUT = re.compile(
    r"\b(?:(?:given|receive|from|input|parse|read|sent|convert|explain|about)\w*(?: (?:is|be|as|in|an?|the|this|following|will))*"
    r"|(?:in|with|use|using) (?:this|the following|the)(?! \w)) $"
)
_ONLY_CODE = re.compile(
    r"\b(?:only|just|nothing but|raw)(?: (?:with|return|output|the|an?|valid|raw|single|\w+ed))* $"
)
_FENCES = r"(?:markdown|fence|ticks|code ?block|```)"


def documents(sentence: Sentence) -> Iterator[Demand]:
    plain = sentence.plain
    sketch = re.search(
        r"\b(?:return|output|respond|reply|answer|format)\b[\w ]{0,30}:?\s*\[?(?=\{¤)", plain
    )
    if sketch and "json" not in plain and re.match(r'\{\s*"', sentence.text[sketch.end() :]):
        yield json_demand(described_schema(sentence, sketch.start()), fenced=False)
    for found in _SYNTAX.finditer(plain):
        before, after = plain[: found.start()], plain[found.end() :]
        if not sentence.is_note and (
            sentence.is_negated(found.start()) or _IS_INPUT.search(before)
        ):
            continue
        if found["code"]:
            yield from _code(sentence, before, after)
            continue
        is_output = _BEFORE_OUTPUT.search(before[-80:]) or re.match(
            r"[ -](?:only|output|response|format)", after
        )
        if not (is_output or sentence.is_note):
            continue
        if sentence.says(
            r"\b(?:function|script|program|how (?:do|can|to))\b"
        ) and not sentence.says(r"\bonly\b"):
            continue
        fenced = _allows_fences(sentence)
        options: dict[str, Any] = {"fenced": True} if fenced else {}
        schema = described_schema(sentence, found.start()) if found["json"] or found["yaml"] else {}
        if found["json"]:
            yield json_demand(
                {} if sentence.is_note and not sentence.says("should|must|need") else schema, fenced
            )
            if fenced and not re.search(_FENCES + "|block", sentence.source.plain):
                yield json_demand(schema, fenced=False, firm=False)
            continue
        shape: Any = columns(sentence) if found["csv"] else schema
        if found["csv"] and (mark := re.search(r"\b(?:tsv|tab|semicolon|pipe)\b", plain)):
            options["delimiter"] = {"semicolon": ";", "pipe": "|"}.get(mark[0], "\t")
        if found["csv"] and sentence.says(rf"{NEGATION} (?:\w+ ){{0,2}}header"):
            shape = None
        function, topic = f"is_{found.lastgroup}", f"{found[0]}|pars|fence|column|header|key"
        yield Demand(topic, [Check(function, [shape] if shape else [], options)], repair=_inner)
        if options.pop("fenced", None):
            yield Demand(topic, [Check(function, [], dict(options))], False, repair=_inner)


def json_demand(schema: dict[str, Any], fenced: bool, firm: bool = True) -> Demand:
    check = Check("is_json", [schema] if schema else [], {"fenced": True} if fenced else {})
    topic = "|".join([JSON_TOPIC, *(re.escape(key.lower()) for key in keys_of(schema))])
    return Demand(topic, [check], firm, repair=_inner)


def keys_of(schema: Any) -> list[str]:
    if not isinstance(schema, dict):
        return []
    return [
        *map(str, schema.get("properties") or schema.get("required") or ()),
        *keys_of(schema.get("items")),
    ]


def json_in(reply: str) -> Any:
    """The object or array that a reply holds, among prose or not; None if there is none."""
    start = re.search(r"[{\[]", reply)
    try:
        return json.JSONDecoder().raw_decode(reply, start.start())[0] if start else None
    except (ValueError, RecursionError):
        return None


def _code(sentence: Sentence, before: str, after: str) -> Iterator[Demand]:
    is_bare = _ONLY_CODE.search(before) or re.match(
        r"(?: \w+)?(?: only\b|,? (?:and )?nothing else)", after
    )
    around = sentence.source.plain[max(sentence.start - 300, 0) : sentence.start + 400]
    is_bare = is_bare or (
        sentence.says(r"\b(?:write|return|output|generate|convert|translate)\b")
        and re.search(
            r"\bno (?:prose|expla|comment(?:ary))|nothing else|(?:not|n't) explain", around
        )
    )
    language = re.search(r"\b(?:sql|python)\b", sentence.plain) or re.search(
        r"\b(?:sql|python)\b", around
    )
    is_code = (
        language
        or not re.search(
            r"\b(?:query|code|command)$", sentence.plain[: len(sentence.plain) - len(after)]
        )
        or re.search(r"\b(?:function|script|shell|bash|program|terminal)", around)
    )
    if not is_bare or not is_code:
        return
    arguments = [language[0]] if language else []
    topic = r"\b(?:sql|code|query|command|prose|expla\w+|run|execut\w+)\b|fence|backtick|markdown"
    if _allows_fences(sentence):
        yield Demand(topic, [Check("is_code", arguments, {"fenced": True})], repair=_inner)
    if not re.search(rf"\b(?:in|inside|use) an? (?:\w+ ){{0,2}}{_FENCES}", around):
        yield Demand(
            topic, [Check("is_code", arguments)], not _allows_fences(sentence), repair=_inner
        )


def _allows_fences(sentence: Sentence) -> bool:
    """A program that reads the reply chokes on fences, whereas a person in a chat expects them."""
    around = sentence.source.plain[max(sentence.start - 300, 0) : sentence.start + 600]
    if re.search(rf"{NEGATION}[^.]{{0,40}}{_FENCES}|\braw\b", around):
        return False
    if sentence.is_note:
        return False
    if re.search(rf"{_FENCES}|json (?:code )?block", around):
        return True
    return sentence.source.speaker == "user" and (
        sentence.says(r"\bwrap")
        or not re.search(r"\b(?:only|valid|strict\w*|nothing (?:else|but)|pars\w+)\b", around)
    )


def _inner(reply: str) -> str:
    """The document that the reply wrapped in prose or fences."""
    if block := re.search(r"(?s)```.*?```", reply):
        return unfenced(block[0])
    document = json_in(reply)
    return json.dumps(document, ensure_ascii=False) if isinstance(document, dict) else reply
