"""What a test tells its reader: a name that says the behaviour, and what had gone wrong."""

import json
import re

from phoenix2pytest.candidate import Candidate
from phoenix2pytest.case import Case
from phoenix2pytest.checks.language.words import fold, sentence_at
from phoenix2pytest.redact import STAND_IN
from phoenix2pytest.schema import Trace
from phoenix2pytest.strategies import strategy_of

_LONGEST_NAME = 64
_LONGEST_QUOTE = 200
_MOST_LINKS = 3
_SMALL_FIGURE = re.compile(r"\$?\d{1,3}(?:[.:]\d\d?)?(?: ?[a-z]+)?")
_VERBS = {
    ("answer_is", "true"): "answer is",
    ("mentions", "true"): "says",
    ("mentions", "false"): "does not say",
    ("claims", "false"): "does not claim",
}


def suggested_name(candidate: Candidate, trace: Trace) -> str:
    """From the behaviour, with no word of the conversation that could identify someone."""
    words, check = candidate.name, candidate.checks[0]
    if candidate.basis != "model" and (verb := _VERBS.get((check.function, check.expect))):
        value = str(check.arguments[0])
        # An application capitalises a name, so what it writes in lower case is none.
        is_common = re.fullmatch("[a-z -]+", value) and value in trace.llm_output
        if _SMALL_FIGURE.fullmatch(value) or (is_common and check.function == "claims"):
            words = f"{verb} {value}"
    plain = fold(STAND_IN.sub("", words)).replace("'", "")
    name = "_".join(re.findall(r"[a-z0-9]+", plain)).removeprefix("test_")
    if len(name) > _LONGEST_NAME:
        name = name[: _LONGEST_NAME + 1].rpartition("_")[0]
    return f"test_{name or candidate.strategy}"


def description(case: Case, candidate: Candidate) -> list[str]:
    """The docstring's paragraphs: what is expected, what happened, and where."""
    story = [_wrong_part(case.trace, candidate)]
    if note := case.trace.ideal_behavior:
        story.append(f"Reviewer: {_shortened(note, 2 * _LONGEST_QUOTE)}")
    links = [one.url or f"Span {one.span_id}" for one in case.sources if one.url or one.span_id]
    if len(links) > _MOST_LINKS:
        links[_MOST_LINKS:] = ["(more in the case file)"]
    return [_shortened(candidate.expected, 2 * _LONGEST_QUOTE), "\n".join(story), "\n".join(links)]


def _wrong_part(trace: Trace, candidate: Candidate) -> str:
    reply, check = trace.bad_replies[0], candidate.checks[0]
    if reply.strip() and not (reply.tool_calls and strategy_of(check) == "tool_calls_must_match"):
        return f"Said: {_quotation(reply, candidate.evidence)}"
    named = [call for call in reply.tool_calls if call.name in check.arguments]
    calls = (
        f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})"
        for call in named or reply.tool_calls
    )
    return f"Called: {_shortened(', '.join(calls), 2 * _LONGEST_QUOTE)}"


def _quotation(reply: str, evidence: str) -> str:
    """A short reply whole. Of a long one, the sentences that hold the evidence."""
    if len(reply) <= _LONGEST_QUOTE or not evidence or evidence not in reply:
        return _shortened(reply, _LONGEST_QUOTE)
    # An answer is concluded last, and "59" is not the one in "1590".
    whole_words = re.finditer(rf"(?<!\w){re.escape(evidence)}(?!\w)", reply)
    found = max((match.start() for match in whole_words), default=reply.rindex(evidence))
    start, end = sentence_at(reply, found).start, sentence_at(reply, found + len(evidence) - 1).end
    lead = ""
    if (earliest := found - _LONGEST_QUOTE // 2) > start and end - start > _LONGEST_QUOTE:
        start, lead = reply.find(" ", earliest, found) + 1 or earliest, "…"
    return lead + _shortened(reply[start:end], found - start + _LONGEST_QUOTE)


def _shortened(text: str, limit: int) -> str:
    """On one line, and cut between words in a script that has spaces."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    return f"{text[: max(text.rfind(' ', 0, limit + 1), limit - 30)]}…"
