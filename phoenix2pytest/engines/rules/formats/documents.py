"""Demands that the reply be JSON, YAML, XML, CSV or code."""

import json
import re
from collections.abc import Iterator
from typing import Any

from phoenix2pytest.checks.formats.syntax import unfenced
from phoenix2pytest.checks.language.cue import any_of
from phoenix2pytest.engines.rules.finding import Check
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.features import columns
from phoenix2pytest.engines.rules.formats.sentence import NEGATION, WISH, Sentence
from phoenix2pytest.engines.rules.formats.shapes import described_schema

_TOPIC = r"pars|fence|backtick|schema|column|header|\b(?:keys?|fields?|(?:in)?valid|object|array)\b"
_CODE_TOPIC = r"\b(?:sql|code|query|command|prose|expla\w+|run|execut\w+)\b|fence|backtick|markdown"
_SYNTAX = any_of(
    r"\b(?P<json>json(?![- ]lines)(?:\w+error)?)\b",  # a note may only say "JSONDecodeError"
    r"\b(?P<yaml>ya?ml)\b",
    r"\b(?P<xml>xml(?! tags))\b",
    r"\b(?P<csv>csv|tsv)\b",
)
_CODE = r"\b(?:\w*sql|python|javascript|typescript|bash|shell|html|css|regex|code|command|query)\b"
_BARE_SKETCH = r"\b(?:return|output|respond|reply|answer|format)\b[\w ]{0,30}:?\s*\[?(?=\{¤)"
_BEFORE_OUTPUT = (
    r"(?:\b(?:as|in|into|to|with|be|is|use|using|only|just|but|than|return\w*|output\w*|produce|emit"
    r"|give|generate|write|create|provide|print|want|need|expect\w*|answer|reply|respond|contain"
    r"|make it|en|als|em)|format:|output:|^\W*+)"
    r"(?: ?\b(?:me|an?|the|one|single|valid|strict|strictly|raw|pure|plain|only|well-formed|proper"
    r"|minified|compact|entirely|following|this|exact|markdown)\b,?)* ?"
)
_BEFORE_INPUT = (
    r"\b(?:given|receives?|from|input|parse|read|sent|convert|explain|what|about)"
    r"(?: (?:is|be|as|in|an?|the|this|following|will))* "
)
# Whoever asks for one of these does not mind a few words round it.
_A_WORK = r" (?:schema|file|config\w*|example|snippet)\b"
_ABOUT_A_PROGRAM = r"\b(?:function|script|program|how (?:do|can|to))\b"
_BEFORE_BARE_CODE = (
    r"\b(?:only|just|nothing but|raw)(?: (?:with|return|output|the|an?|valid|raw|single|\w+ed))* "
)
_AFTER_BARE_CODE = r"(?: \w+)?(?: only\b|,? (?:and )?nothing else)"
_AFTER_OUTPUT = r"[ -](?:only|output|response|format)"
_CHECKED_LANGUAGE = r"sql\b|\bpython\b"
_ASKS_TO_WRITE = r"\b(?:write|return|output|generate)\b"
_IS_STRICT = r"\b(?:only|valid|strict\w*|nothing (?:else|but)|pars\w+)\b"
_ONLY = r"\bonly\b"
_NO_PROSE = r"\bno (?:prose|expla|commentary)|nothing else|(?:not|n't) explain|without expla"
_PROGRAMMING = r"\b(?:function|script|shell|bash|program|terminal|snippet)|^\W*code\b"
_FENCES = r"(?:markdown|fence|ticks|(?:code|json) ?block|```)"


def documents(sentence: Sentence) -> Iterator[Demand]:
    sketch = sentence.says(_BARE_SKETCH)
    if sketch and not sentence.says("json") and re.match(r'\{\s*"', sentence.text[sketch.end() :]):
        yield document_demand("json", described_schema(sentence, sketch.start()))
    for found in sentence.find(_SYNTAX):
        start, syntax = found.start(), found.lastgroup or ""
        is_input = not sentence.is_note and sentence.before(start, _BEFORE_INPUT)
        is_about_a_program = sentence.says(_ABOUT_A_PROGRAM) and not sentence.says(_ONLY)
        if is_input or is_about_a_program or sentence.forbids(start):
            continue
        firm = _is_the_whole_reply(sentence, *found.span())
        shape, options = _shape(sentence, syntax, start)
        if _allows_fences(sentence):
            yield document_demand(syntax, shape, firm, fenced=True, **options)
            if sentence.says_nearby(_FENCES):
                continue
            firm = False  # Unless fences are the only fault that can be found.
        yield document_demand(syntax, shape, firm, **options)


def code(sentence: Sentence) -> Iterator[Demand]:
    for found in sentence.find(_CODE):
        named = sentence.says(_CHECKED_LANGUAGE) or sentence.says_nearby(_CHECKED_LANGUAGE)
        is_ambiguous = found[0] in ("code", "command", "query")
        if is_ambiguous and not named and not sentence.says_nearby(_PROGRAMMING):
            continue
        if not _is_bare_code(sentence, *found.span()):
            continue
        language, fenced = [named[0]] if named else [], _allows_fences(sentence)
        if fenced:
            yield Demand(_CODE_TOPIC, [Check("is_code", language, {"fenced": True})], repair=_inner)
        if not (fenced and sentence.says_nearby(_FENCES)):
            yield Demand(_CODE_TOPIC, [Check("is_code", language)], not fenced, repair=_inner)


def document_demand(syntax: str, shape: Any, firm: bool = True, **options: Any) -> Demand:
    topic = "|".join([syntax, _TOPIC, *(re.escape(key.lower()) for key in keys_of(shape))])
    check = Check(f"is_{syntax}", [shape] if shape else [], options)
    return Demand(topic, [check], firm, repair=_inner)


def keys_of(schema: Any) -> list[str]:
    if not isinstance(schema, dict):
        return []
    named = (schema.get(part) for part in ("required", "properties"))
    keys = [str(key) for part in named if isinstance(part, list | dict) for key in part]
    return keys + keys_of(schema.get("items"))


def json_in(reply: str) -> Any:
    """The object or array that a reply holds, among prose or not; None if there is none."""
    start = re.search(r"[{\[]", reply)
    try:
        return json.JSONDecoder().raw_decode(reply, start.start())[0] if start else None
    except (ValueError, RecursionError):
        return None


def _is_the_whole_reply(sentence: Sentence, start: int, end: int) -> bool:
    if sentence.before(start, r"\ban? ") and sentence.after(end, _A_WORK):
        return bool(sentence.says(_ONLY))
    is_output = sentence.before(start, _BEFORE_OUTPUT) or sentence.after(end, _AFTER_OUTPUT)
    return sentence.is_note or bool(is_output)


def _is_bare_code(sentence: Sentence, start: int, end: int) -> bool:
    if sentence.before(start, _BEFORE_BARE_CODE) or sentence.after(end, _AFTER_BARE_CODE):
        return True
    return bool(sentence.says(_ASKS_TO_WRITE) and sentence.says_nearby(_NO_PROSE))


def _shape(sentence: Sentence, syntax: str, position: int) -> tuple[Any, dict[str, Any]]:
    """The schema or the columns, and the check's options."""
    if syntax == "xml" or (sentence.is_note and not sentence.says(WISH)):
        return None, {}
    if syntax != "csv":
        return described_schema(sentence, position), {}
    mark = sentence.says(r"\b(?:tsv|tab|semicolon|pipe)\b")
    options = {"delimiter": {"semicolon": ";", "pipe": "|"}.get(mark[0], "\t")} if mark else {}
    is_headless = sentence.says_nearby(rf"{NEGATION} (?:\w+ ){{0,2}}header")
    return (None if is_headless else columns(sentence)), options


def _allows_fences(sentence: Sentence) -> bool:
    """A program that reads the reply chokes on fences, whereas a person in a chat expects them."""
    if sentence.is_note or sentence.says_nearby(rf"{NEGATION}[^.]{{0,40}}{_FENCES}|\braw\b"):
        return False
    if sentence.says_nearby(_FENCES):
        return True
    is_strict = sentence.says_nearby(_IS_STRICT)
    return sentence.source.speaker == "user" and bool(sentence.says(r"\bwrap") or not is_strict)


def _inner(reply: str) -> str:
    """The document that the reply wrapped in prose or fences."""
    if block := re.search(r"(?s)```.*?```", reply):
        return unfenced(block[0])
    document = json_in(reply)
    return json.dumps(document, ensure_ascii=False) if isinstance(document, dict) else reply
