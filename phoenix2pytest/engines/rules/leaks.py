"""Rules for something from an earlier turn, or from another user, that surfaced."""

import re
from collections.abc import Iterator

from phoenix2pytest.checks.language.values import as_value, values
from phoenix2pytest.checks.language.words import Span, content_words, fold, sentence_at, stems
from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.answers import answer_findings
from phoenix2pytest.engines.rules.false_claim import with_unit
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.note import approved_parts
from phoenix2pytest.engines.rules.terms import is_code, is_name, is_uncommon, terms
from phoenix2pytest.schema import Trace

_CHANGES_MIND = re.compile(
    r"\b(?:actually|instead|chang\w+|switch\w+|correct\w+|scratch|no longer|updat\w+|moved|old)\b"
)
_MOST_ITEMS = 8


def leak_findings(trace: Trace) -> Iterator[Finding]:
    leaked = _leaked(trace)
    if not leaked:
        return
    told = "\n".join(
        [
            *(m.content for m in trace.history if m.role == "user"),
            trace.user_prompt,
            trace.ideal_behavior or "",
        ]
    )
    # A right reply may name a superseded detail to set it aside. A private one it may not.
    is_superseded = _CHANGES_MIND.search(fold(told))
    items = list(dict.fromkeys(item.text for item in leaked))[:_MOST_ITEMS]
    claimed = [
        item
        for item in items
        if is_superseded or (as_value(item) and not re.fullmatch(r"\d{4,}", item))
    ]
    found = [
        Check(function, texts, expect="false")
        for function, texts in (
            ("mentions", [item for item in items if item not in claimed]),
            ("claims", claimed),
        )
        if texts
    ]
    evidence = sentence_at(trace.llm_output, leaked[0].start).text
    yield Finding("leak_excluded", found, f"It must not bring up {', '.join(items)}.", evidence)


def superseded_findings(trace: Trace) -> Iterator[Finding]:
    """The note gives the answer that an earlier turn's value pushed out."""
    earlier = stems("\n".join(message.content for message in trace.history))
    for finding in answer_findings(trace):
        wrong = finding.checks[0].options.get("instead_of")
        if wrong and as_value(wrong) and (stems(wrong) <= earlier or not _leaked(trace)):
            yield finding


def _leaked(trace: Trace) -> list[Span]:
    """What the reply has that this turn did not give it, narrowed by the note where it can be."""
    reply, note = trace.llm_output, trace.ideal_behavior or ""
    for approved in approved_parts(note):
        note = note.replace(approved, " ")
    current = "\n".join([trace.user_prompt, trace.system_prompt or ""])
    earlier = "\n".join(
        [*(message.content for message in trace.history), *trace.documents, *trace.tool_results]
    )
    specific = [item for item in _specific_items(reply) if not _holds(current, item.text)]
    plain = [
        Span(reply[word.start : word.end], word.start, word.end)
        for word in content_words(reply)
        if is_uncommon(word.text) and not word.text[0].isdigit() and not _holds(current, word.text)
        if not any(item.start <= word.start < item.end for item in specific)
    ]
    if named := [part for item in specific for part in _parts(item) if _holds(note, part.text)]:
        codes = [
            item
            for item in specific
            if _is_identifier(item.text)
            and not _holds(note, item.text)
            and re.search(r"\d{5}|\D", item.text)
        ]
        return (
            named + codes + [w for w in plain if _holds(note, w.text) and _holds(earlier, w.text)]
        )
    named = [
        word for word in plain if _holds(note, word.text) and _holds(earlier or reply, word.text)
    ]
    carried = [part for item in specific for part in _parts(item) if _holds(earlier, part.text)]
    if named:
        return named + [item for item in carried if _is_identifier(item.text)]
    if carried or (carried := [word for word in plain if _holds(earlier, word.text)]):
        return carried
    return (
        [part for item in specific for part in _parts(item) if is_uncommon(part.text)]
        if note
        else []
    )


def _specific_items(reply: str) -> list[Span]:
    """Names, codes and figures, as against the words around them."""
    named = [
        t
        for t in terms(reply)
        if is_name(reply, t) and is_uncommon(t.text) and not as_value(t.text)
    ]
    figures = [
        Span(
            with_unit(reply, value)
            if abs(value.number) < 1000 or value.unit == "$"
            else value.text,
            value.start,
            value.end,
        )
        for value in values(reply)
        if (value.unit or value.number >= 100)
        and not any(t.start <= value.start < t.end and is_code(t.text) for t in named)
    ]
    return sorted(named + figures, key=lambda item: item.start)


def _parts(item: Span) -> list[Span]:
    """A name leaks by any of its rare words: "Halden" for "Halden Foods"."""
    if as_value(item.text) or " " not in item.text:
        return [item]
    return [
        item._replace(text=word)
        for word in item.text.split()
        if is_uncommon(word) and not word.isdigit()
    ]


def _is_identifier(item: str) -> bool:
    return is_code(item) or bool(
        re.fullmatch(r"\d{4,}", item) and not re.fullmatch(r"(?:19|20)\d\d", item)
    )


def _holds(text: str, item: str) -> bool:
    if figure := as_value(item):
        return any(map(figure.equals, values(text)))
    return bool(stems(item)) and stems(item) <= stems(text)
