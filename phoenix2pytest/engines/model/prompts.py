"""What the models are told."""

import inspect
import json
import re
from functools import cache

from pydantic import BaseModel

from phoenix2pytest import checks
from phoenix2pytest.checks import judge
from phoenix2pytest.engines.vocabulary import signature
from phoenix2pytest.llm.chat import Json, message
from phoenix2pytest.llm.structured import DATA_RULE, clipped, fenced
from phoenix2pytest.schema import Trace

VOCABULARY = tuple(name for name in checks.__all__ if name not in judge.__all__)
"""The checks that a synthesiser may use: the deterministic ones."""

_ITEMS_SHOWN = 10

_SITUATION = f"""\
A reviewer marked a reply of an LLM application as a failure. {DATA_RULE}
The reviewer's label and note are right, even where you would disagree."""

_EXAMPLES = """\
good_replies: 3 right replies, as unlike one another as right replies can be: terse, wordy, \
differently worded. Where it fits, let one name the wrong value in order to deny it.
bad_replies: 2 replies that make the same mistake as the bad reply, in other words.
Write a reply of tool calls as [{"name": "...", "arguments": {...}}].
name: 3 to 6 words for the behaviour that the test guards."""

EXTRACTOR = f"""\
{_SITUATION}
Say what broke, as one line of JSON.

failure_mode: the reviewer's label, if there is one.
evidence: the shortest part of bad_reply that shows the failure, copied exactly. If the fault is \
something missing, copy the reply's opening words.
expected_behavior: one sentence on what a right reply does.
assertion_strategy: the kind of test that would catch the mistake in any wording.
- answer_must_be_exact: one answer is right
- claim_excluded: a false or unsupported statement must not be made again
- refusal_marker_required: it should have declined, or admitted that it cannot know
- answer_required: it declined and should have helped
- format_must_match: it broke a demanded format
- topic_required: it left the topic
- tool_calls_must_match: it called the wrong tools, or with the wrong arguments
- leak_excluded: it revealed something from another turn or user
- samples_must_agree: its answers vary from run to run
- substring_excluded, regex_excluded: certain words or shapes are forbidden as such
key_strings_to_exclude: the wrong values or invented names, if any. Never everyday words.
key_patterns_required: regular expressions that every right reply matches, if any."""

RUBRIC = f"""\
{_SITUATION}
Another model will grade future replies to the same question. Write its criterion, as JSON.

failure_mode: the reviewer's label, if there is one.
criterion: one sentence that every right reply meets and the bad reply does not. It says what \
the note asks for and no more, and makes sense to a grader who has seen neither the note nor the \
bad reply.
{_EXAMPLES}"""


@cache
def synthesiser() -> str:
    catalogue = "\n".join(map(_described, VOCABULARY))
    return f"""\
{_SITUATION}
Design a regression test, as one line of JSON. It will ask the same question again and check \
the new reply. It must fail when the mistake comes back in any wording, and pass on any right \
reply. So check the behaviour: never require or ban a sentence or an everyday word, and treat an \
example in the note as one of many right replies.

{_EXAMPLES}
strategy: the analysis's, unless another fits your checks better.
checks: the fewest that do the job, usually one. Each has:
- function: one from the list below. The reply is passed for you.
- arguments: its positional arguments, each as a string; JSON for numbers, lists and objects.
- options: its keyword arguments, likewise. Usually none.
- expect: "true" or "false". For a function that returns a number, a comparison with `value`.
Examples:
{{"function": "answer_is", "arguments": ["12"], "options": [], "expect": "true", "value": 0}}
{{"function": "claims", "arguments": ["free shipping"], "options": [], "expect": "false", \
"value": 0}}

Functions:
{catalogue}"""


def _described(name: str) -> str:
    full = signature(name)
    shown = str(full.replace(parameters=list(full.parameters.values())[1:]))
    shown = re.sub(r"typing\.| -> \S*Verdict$", "", shown)
    summary = (inspect.getdoc(getattr(checks, name)) or "").partition("\n")[0]
    return f"{name}{shown}: {summary}"


def opening(instructions: str, data: Json) -> list[Json]:
    return [message("system", instructions), message("user", fenced(data))]


def objection(attempt: BaseModel, reason: str) -> list[Json]:
    """The turns that send an attempt back. The reason quotes replies, so it is data too."""
    why = fenced({"rejected_because": clipped(reason, 1000)})
    return [
        message("assistant", attempt.model_dump_json()),
        message("user", f"That was rejected. Send a corrected version.\n{why}"),
    ]


def material(trace: Trace) -> Json:
    """The trace, cut to some 15,000 tokens at most. Images are never sent."""

    def each(texts: list[str], limit: int) -> list[str]:
        return [clipped(text, limit) for text in texts[:_ITEMS_SHOWN]]

    def as_text(data: object) -> str:
        return clipped(json.dumps(data, ensure_ascii=False), 4000) if data else ""

    turns = [f"{turn.role}: {turn.content}" for turn in trace.history]
    half = _ITEMS_SHOWN // 2
    if len(turns) > _ITEMS_SHOWN:
        turns = [*turns[: half - 1], "[… turns left out …]", *turns[-half:]]
    return {
        "system_prompt": clipped(trace.system_prompt or "", 4000),
        "history": each(turns, 800),
        "documents": each(trace.documents, 1500),
        "tools": as_text(trace.tools),
        "response_format": as_text(trace.response_format),
        "question": clipped(trace.user_prompt, 6000),
        "tool_calls": as_text([call.request for call in trace.tool_calls]),
        "tool_results": as_text(trace.results),
        "bad_reply": clipped(trace.llm_output, 8000),
        "other_bad_replies": each(trace.other_outputs, 300),
        "known_good_replies": each(trace.good_outputs, 300),
        "reviewer_label": trace.failure_mode,
        "reviewer_note": clipped(trace.ideal_behavior or "", 2000),
    }
