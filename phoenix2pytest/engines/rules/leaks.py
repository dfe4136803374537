"""Rules for something from an earlier turn, or from another user, that surfaced."""

import re
from collections.abc import Iterator

from phoenix2pytest.checks.language.values import as_value, values
from phoenix2pytest.checks.language.words import (
    LIGHT_STEMS,
    Span,
    content_words,
    fold,
    sentence_at,
    stem,
    stems,
)
from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.answers import CLEAR_WEIGHT, answer_findings
from phoenix2pytest.engines.rules.false_claim import with_unit
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.note import REVIEW_STEMS, without_approved_parts
from phoenix2pytest.engines.rules.terms import is_code, is_name, is_uncommon, terms
from phoenix2pytest.schema import Trace

_CHANGES_MIND = re.compile(
    r"\b(?:actually|instead|chang\w+|switch\w+|correct\w+|scratch|no longer|updat\w+|moved|old)\b"
)
_NAMES_A_FIGURE = re.compile(
    r"\b(?:price|cost|amount|figure|salary|budget|balance|discount|total)\b"
)
_NAMES_A_PERSON = re.compile(r"\b(?:names?|nombre|nome?|details|identity)\b")
_MOST_ITEMS = 8


def leak_findings(trace: Trace) -> Iterator[Finding]:
    leaked = _leaked(trace)
    if not leaked:
        return
    told = [message.content for message in trace.history if message.role == "user"]
    # A right reply may name a superseded detail to set it aside. A private one it may not.
    is_superseded = _CHANGES_MIND.search(fold("\n".join([*told, trace.ideal_behavior or ""])))
    items = list(dict.fromkeys(item.text for item in leaked))[:_MOST_ITEMS]
    by_check: dict[str, list[str]] = {}
    for item in items:
        function = "claims" if is_superseded or as_value(item) else "discusses"
        by_check.setdefault("mentions" if _is_identifier(item) else function, []).append(item)
    found = [Check(function, texts, expect="false") for function, texts in by_check.items()]
    evidence = sentence_at(trace.llm_output, leaked[0].start).text
    yield Finding("leak_excluded", found, f"It must not bring up {', '.join(items)}.", evidence)


def superseded_findings(trace: Trace) -> Iterator[Finding]:
    """The note gives the answer that an earlier turn's value pushed out."""
    earlier = "\n".join(message.content for message in trace.history)
    for finding in answer_findings(trace, CLEAR_WEIGHT):
        right, wrong = finding.checks[0].arguments[0], finding.checks[0].options.get("instead_of")
        is_same_sort = wrong and bool(as_value(right)) == bool(as_value(wrong))
        if wrong and is_same_sort and _holds(earlier, wrong):
            yield finding


def _leaked(trace: Trace) -> list[Span]:
    """What the reply has that this turn did not give it, narrowed by the note where it can be."""
    reply, note = trace.llm_output, trace.ideal_behavior or ""
    note = without_approved_parts(note)
    current = f"{trace.user_prompt}\n{trace.system_prompt or ''}"
    turns = [message.content for message in trace.history]
    earlier = "\n".join(turns + trace.documents + trace.tool_results)
    specific = [item for item in _specific_items(reply) if not _holds(current, item.text)]
    plain = [word for word in _rare_words(reply, specific) if not _holds(current, word.text)]
    carried = [
        item for item in specific if any(_holds(earlier, part.text) for part in _parts(item))
    ]
    carried_words = [word for word in plain if _holds(earlier, word.text)]

    named = [item for item in specific if any(_holds(note, part.text) for part in _parts(item))]
    named += [word for word in (carried_words if turns else plain) if _holds(note, word.text)]
    if not named and _NAMES_A_FIGURE.search(fold(note)):
        named = [item for item in carried if as_value(item.text)]
    if named and _NAMES_A_PERSON.search(fold(note)):
        named += [item for item in carried if item.text.istitle()]
    if not named:
        has_name = any(not as_value(item.text) for item in carried)
        found = carried if has_name else carried + carried_words
        found = found or (specific if note and not turns else [])
    elif any(_is_identifier(item.text) or as_value(item.text) for item in named):
        found = named + [item for item in carried if is_code(item.text)]
    else:  # "the PIN" or "her pension" names what a figure is, and the figure is the leak
        found = named + [item for item in carried if _is_identifier(item.text) or _is_money(item)]
    # What was told in the same breath is as private, unless the note picked a figure out of it.
    breath = "\n".join(turn for turn in turns if any(_holds(turn, item.text) for item in found))
    if not any(as_value(item.text) or is_code(item.text) for item in named):
        figures = [
            item
            for item in carried
            if any(v.kind == "number" and v.unit for v in values(item.text))
        ]
        found += [item for item in figures + carried_words if _holds(breath, item.text)]
    found += _companions(trace, found)
    parts = [part for item in found for part in _parts(item) if not _holds(current, part.text)]
    return parts or _everyday_leak(reply, note, earlier, current)


def _companions(trace: Trace, leaked: list[Span]) -> list[Span]:
    """Names and ids from the turn that leaked, which could come out next time."""
    names = [item for item in leaked if not as_value(item.text) or _is_identifier(item.text)]
    sources = [m.content for m in trace.history if any(_holds(m.content, n.text) for n in names)]
    return [
        leaked[0]._replace(text=item.text)
        for text in sources
        for item in _specific_items(text)
        if not as_value(item.text) or _is_identifier(item.text)
        if item.start != sentence_at(text, item.start).start
        and not stems(item.text) & stems(trace.llm_output)
    ]


def _everyday_leak(reply: str, note: str, earlier: str, current: str) -> list[Span]:
    """A secret in plain words, such as a surprise party, shows in all three texts."""
    shared = stems(note) & stems(earlier) - stems(current) - REVIEW_STEMS - LIGHT_STEMS
    found = [word for word in _written(reply) if stem(fold(word.text)) in shared]
    following = [word for word in _written(reply) if any(word.start == f.end + 1 for f in found)]
    return found + [w for w in following if _holds(earlier, w.text) and not _holds(current, w.text)]


def _specific_items(reply: str) -> list[Span]:
    """Names, codes and figures, as against the words around them."""
    names = [term for term in terms(reply) if is_name(reply, term) and is_uncommon(term.text)]
    codes = [name for name in names if is_code(name.text)]
    figures = [
        Span(with_unit(reply, value), value.start, value.end)
        if value.number < 1000 or value.unit == "$"
        else Span(value.text, value.start, value.end)
        for value in values(reply)
        if (value.unit or value.number >= 100) and not _is_inside(value.start, codes)
    ]
    return sorted(names + figures, key=lambda item: item.start)


def _rare_words(reply: str, specific: list[Span]) -> list[Span]:
    rare = [word for word in _written(reply) if word.text.isalpha() and is_uncommon(word.text)]
    return [word for word in rare if not _is_inside(word.start, specific)]


def _written(reply: str) -> list[Span]:
    return [word._replace(text=reply[word.start : word.end]) for word in content_words(reply)]


def _parts(item: Span) -> list[Span]:
    """A name leaks by any of its rare words: "Halden" for "Halden Foods"."""
    if as_value(item.text) or " " not in item.text:
        return [item]
    rare = [word for word in item.text.split() if is_uncommon(word) and not word.isdigit()]
    return [item._replace(text=word) for word in rare]


def _is_inside(position: int, spans: list[Span]) -> bool:
    return any(span.start <= position < span.end for span in spans)


def _is_money(item: Span) -> bool:
    return any(value.unit == "$" for value in values(item.text))


def _is_identifier(item: str) -> bool:
    return is_code(item) or bool(re.fullmatch(r"(?!(?:19|20)\d\d\Z)\d{4,}", item))


def _holds(text: str, item: str) -> bool:
    if figure := as_value(item):
        return any(map(figure.equals, values(text)))
    return bool(stems(item)) and stems(item) <= stems(text)
