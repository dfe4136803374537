"""Redacts a whole failure: first finds every private value, then replaces each one everywhere."""

import dataclasses
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, Self, TypeVar

import regex
from pydantic import BaseModel

from phoenix2pytest.errors import UsageError
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.redact.credentials import find_credentials
from phoenix2pytest.redact.hits import JSON_NUMBER, Hit, Kind, View
from phoenix2pytest.redact.keys import TOP, Place, TellingKeys, place_of_record
from phoenix2pytest.redact.ledger import Ledger, Swap
from phoenix2pytest.redact.numbers import digits_of, find_numbers
from phoenix2pytest.redact.stand_ins import STAND_IN

SETTING_KEYS = ("redact_patterns", "redact_keys", "redact_exempt_patterns", "redact_exempt_keys")

SAFE_PARAMETERS = frozenset(
    {
        *("temperature", "top_p", "top_k", "seed", "frequency_penalty", "presence_penalty"),
        *("max_tokens", "max_completion_tokens", "max_output_tokens", "stop", "stop_sequences"),
        *("tool_choice", "parallel_tool_calls", "reasoning_effort", "response_mime_type"),
    }
)
"""The invocation parameters that are kept. Some instrumentors store API keys among the others."""

PATTERN_SECONDS = 2.0

# Their values come from a fixed vocabulary, and a changed one would no longer be understood.
_VOCABULARY_FIELDS = ("failure_mode", "assertion_strategy", "role", "time")
_IMAGE_DATA = re.compile(r"data:image/[\w.+-]{1,40};base64,[A-Za-z0-9+/=]*+")
_BEFORE_JSON_NUMBER = re.compile(r"""(?:["']\s?:|[\[,])\s*-?$""")
_AFTER_JSON_NUMBER = re.compile(r"\s*+[,\]}]")

T = TypeVar("T")
Value = tuple[str, Kind | None]
"""A text, and the kind of value that its key announces."""


class Redactor:
    """Keeps no stand-ins, so one instance serves any number of cases and threads."""

    def __init__(
        self,
        *,
        patterns: Sequence[str] = (),
        keys: Sequence[str] = (),
        exempt_patterns: Sequence[str] = (),
        exempt_keys: Sequence[str] = (),
    ) -> None:
        self._patterns = [_compile(pattern) for pattern in patterns]
        self._exempt = [_compile(pattern) for pattern in exempt_patterns]
        self._keys = TellingKeys(keys, exempt_keys)
        # A project's failures share their system prompt, tools and many documents.
        self._hits = lru_cache(maxsize=128)(lambda text, kind: tuple(self._search(text, kind)))

    @classmethod
    def from_settings(cls, table: Mapping[str, Any]) -> Self:
        """Read the `SETTING_KEYS` of the `[tool.phoenix2pytest]` table."""
        for key in SETTING_KEYS:
            value = table.get(key, [])
            if not isinstance(value, list | tuple) or not all(isinstance(v, str) for v in value):
                raise UsageError(f"{key} in [tool.phoenix2pytest] must be a list of strings.")
        return cls(**{key.removeprefix("redact_"): table.get(key, ()) for key in SETTING_KEYS})

    def redact(self, failure: Failure) -> tuple[Failure, Counter[str]]:
        """The failure with stand-ins, and how many distinct values of each kind were replaced."""
        redacted, _, counts = self._redact(failure, "")
        return redacted, counts

    def text(self, text: str, beside: Failure | None = None) -> str:
        """Redact one text, with the stand-ins that `redact` gives the failure `beside` it."""
        return self._redact(beside, text)[1]

    def _redact(self, failure: Failure | None, addition: str) -> tuple[Any, str, Counter[str]]:
        failure = failure and _with_safe_parameters(failure)
        span_id = failure and failure.trace.span_id
        views: dict[str, View] = {}
        found: dict[Value, list[Hit]] = {}

        def look(text: str, announced: Kind | None) -> str:
            if (text, announced) not in found:
                view = views[text] = View(text)
                # Now and then a span id is all digits, and passes for a card number.
                found[text, announced] = [
                    hit
                    for hit in self._hits(view.text, announced)
                    if hit.kind is not Kind.CARD or view.written(hit.start, hit.end) != span_id
                ]
            return text

        self._walk(failure, look)
        own_texts = [view.text for view in views.values()] if failure else [addition]
        look(addition, None)
        if not any(found.values()):
            return failure, addition, Counter()

        ledger = Ledger([value for text in own_texts for value in STAND_IN.findall(text)])
        is_kept = {text: self._kept_parts(view.text) for text, view in views.items()}
        swaps = {
            (text, announced): [
                Swap(start, end, ledger.enter(kind, views[text].written(start, end)))
                for start, end, kind in _outermost(hits)
                if not is_kept[text](start, end)
            ]
            for (text, announced), hits in found.items()
        }

        def replace(text: str, announced: Kind | None) -> str:
            echoes = ledger.echoes(views[text].text)
            more = [echo for echo in echoes if not is_kept[text](echo.start, echo.end)]
            return _swapped(views[text], [*swaps[text, announced], *more])

        return self._walk(failure, replace), replace(addition, None), ledger.counts

    def _search(self, text: str, announced: Kind | None) -> Iterator[Hit]:
        if _IMAGE_DATA.fullmatch(text):
            return
        yield from find_credentials(text)
        yield from find_numbers(text)
        yield from self._keys.find(text)
        if announced:
            yield from self._keys.in_value(text, 0, len(text), announced)
        yield from (Hit(*span, Kind.CUSTOM) for span in _spans(self._patterns, text))

    def _kept_parts(self, text: str) -> Callable[[int, int], bool]:
        """Tells whether a span lies within a stand-in, an image or something exempt."""
        spans = [m.span() for pattern in (STAND_IN, _IMAGE_DATA) for m in pattern.finditer(text)]
        spans = sorted([(0, 0), *spans, *_spans(self._exempt, text)])
        reach = list(accumulate((end for _, end in spans), max))
        return lambda start, end: reach[bisect_right(spans, (start, len(text))) - 1] >= end

    def _walk(self, data: Any, change: Callable[[str, Kind | None], str], at: Place = TOP) -> Any:
        """A copy of the data with each text changed. Fields added later are covered unasked."""
        if isinstance(data, str):
            return change(data, at.kind)
        if not data or isinstance(data, bool):
            return data
        if isinstance(data, int | float):
            changed = change(str(data), at.kind) if at.key else str(data)
            return data if changed == str(data) else int(digits_of(changed) or 0)
        if isinstance(data, list | tuple):
            return [self._walk(item, change, at) for item in data]
        if isinstance(data, dict):
            at = place_of_record(at, data)
            return {
                self._walk(key, change): self._walk(item, change, self._keys.below(at, str(key)))
                for key, item in data.items()
            }
        fields = {
            name: self._walk(item, change)
            for name, item in vars(data).items()
            if item and name not in _VOCABULARY_FIELDS
        }
        if isinstance(data, BaseModel):
            return data.model_copy(update=fields)
        return dataclasses.replace(data, **fields)


def _with_safe_parameters(failure: Failure) -> Failure:
    parameters = failure.trace.invocation_parameters
    safe = {name: value for name, value in parameters.items() if name in SAFE_PARAMETERS}
    trace = failure.trace.model_copy(update={"invocation_parameters": safe})
    return dataclasses.replace(failure, trace=trace)


def _outermost(parts: Iterable[tuple[int, int, T]]) -> Iterator[tuple[int, int, T]]:
    """In order, without those that lie inside another. Of two equal spans the first wins."""
    reach = 0
    for part in sorted(parts, key=lambda part: (part[0], -part[1])):
        if part[1] > reach:
            reach = part[1]
            yield part


def _swapped(view: View, swaps: list[Swap]) -> str:
    pieces, position = [], 0
    for start, end, replacement in _outermost(swaps):
        if _is_json_number(view.text, start, end):
            replacement = digits_of(replacement).lstrip("0") or "0"
        between = view.written(position, start) if start >= position else " "  # they overlap
        pieces += [between, replacement]
        position = end
    return "".join([*pieces, view.written(position, len(view.text))])


def _is_json_number(text: str, start: int, end: int) -> bool:
    return bool(
        JSON_NUMBER.fullmatch(text, start, end)
        and _AFTER_JSON_NUMBER.match(text, end)
        and _BEFORE_JSON_NUMBER.search(text, max(0, start - 40), start)
    )


def _compile(pattern: str) -> regex.Pattern[str]:
    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise UsageError(f"The redaction pattern {pattern!r} is not valid: {error}.") from error


def _spans(patterns: list[regex.Pattern[str]], text: str) -> Iterator[tuple[int, int]]:
    for pattern in patterns:
        try:
            yield from [m.span() for m in pattern.finditer(text, timeout=PATTERN_SECONDS) if m[0]]
        except TimeoutError:
            raise UsageError(
                f"The redaction pattern {pattern.pattern!r} took over {PATTERN_SECONDS:g} seconds"
                " on one text. Rewrite it without nested repetition."
            ) from None
