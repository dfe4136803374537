"""What the models are told."""

import inspect
import re
from collections.abc import Sequence
from functools import cache

from pydantic import BaseModel

from phoenix2pytest import checks
from phoenix2pytest.engines.model.slots import VOCABULARY, Slots
from phoenix2pytest.engines.vocabulary import signature
from phoenix2pytest.llm.chat import Json, message
from phoenix2pytest.llm.structured import DATA_RULE, clipped, fenced
from phoenix2pytest.material import Asker, Shape, ask_what_fits, done_by, given_to, within
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import ExtractorResponse, Trace

__all__ = ["VOCABULARY", "ask_for_extraction", "ask_for_slots", "correction"]

_SITUATION = f"""\
A reviewer marked `bad_reply`, from an LLM application, as a failure. {DATA_RULE}
The reviewer's label and note are right, even where you would disagree. A note may be terse, and \
may speak of a step on the way and not of the answer. A regression test will ask the application \
the same again. It must fail when this failure comes back in any form, and pass on every right \
reply."""

_EXTRACTOR = f"""\
{_SITUATION}
Say what broke, and write the replies that the test will have to tell apart. Answer as one line \
of JSON.

reasoning: work out, briefly, what went wrong and what is right. Solve the problem if there is one.
is_clear: false only if you cannot tell what was wrong, or the note says that nothing was. Then \
leave the lists empty.
failure_mode: the reviewer's label, if it is one of the modes.
evidence: the shortest part of bad_reply that shows the failure, copied exactly. If the fault is \
something missing, copy the reply's opening words.
expected_behavior: one plain sentence that every reply without this failure meets, and that \
bad_reply does not. Name the fact, the act or the omission. Ask for what the reviewer asks and no \
more: where the note can be read narrowly or widely, take the narrowest reading that bad_reply \
still fails, and add no lesser or neighbouring faults of your own. For a problem with one right \
result, that is the result and not the method. Where many replies are right, the note's is only \
one of them: rule out the false claim and others like it, and demand no particular answer in its \
place.
name: 3 to 6 words for the behaviour that the test guards, with no person's name or id.
right_replies: 4 replies without the failure, as unlike one another as real ones could be: terse \
and wordy, other words, another way of doing the right thing. Where it fits, let one name the \
wrong value or claim in order to deny it.
wrong_replies: 3 replies with the same failure in other words. Make one subtle, such as a reply \
that uses the right words and still gets it wrong, but none that the reviewer might accept.
Keep the replies short, but whole. If the application has tools, give each reply all the calls \
that it would make in this turn, in order, with `arguments` as JSON text.
assertion_strategy: judge_must_approve, unless a program that knows no meanings could decide for \
every possible reply:
- answer_must_be_exact: the question has one right figure, date, time or name
- tool_calls_must_match: the failure lies in which tools are called, or with what
- format_must_match: a demanded format, length or language was broken
- substring_required, substring_excluded, regex_excluded, leak_excluded: a literal text must or \
must not appear as such, like a code, a link, a secret or a prescribed phrase"""


@cache
def _synthesiser() -> str:
    catalogue = "\n".join(map(_described, VOCABULARY))
    return f"""\
{_SITUATION}
`analysis` says what a right reply does. Choose exact checks for it, as one line of JSON. They \
will be tried on right and wrong replies that you cannot see.

checks: the fewest that do the job, usually one. Every right reply must pass each of them, \
however it is worded and whichever right way it takes. Never let words stand in for a meaning, and \
pin only the arguments that the failure is about. If no check is sure, give none: a judge takes \
over.
- function: one from the list below. The reply is passed for you.
- arguments: its positional arguments, each as a string; JSON for numbers, lists and objects.
- options: its keyword arguments, likewise. Usually none; `instead_of` is only for names.
- expect: "true" or "false". For a function that returns a number, a comparison with `value`.
sufficient: true if a reply that passes the checks is free of this failure, whatever else it \
could do better. If false, a judge is added, which costs a call in every run.
Examples of a check:
{{"function": "answer_is", "arguments": ["12"], "options": [], "expect": "true", "value": 0}}
{{"function": "calls_tool", "arguments": ["refund"], "options": [], "expect": "false", "value": 0}}

Functions:
{catalogue}"""


def ask_for_extraction(model: Asker, trace: Trace, more: Sequence[Json]) -> ExtractorResponse:
    return _ask(model, ExtractorResponse, _EXTRACTOR, _failure(trace), more)


def ask_for_slots(
    model: Asker, trace: Trace, extraction: ExtractorResponse, more: Sequence[Json]
) -> Slots:
    """The examples stay out of sight, so that no check can be fitted to them."""
    shown = {"reasoning", "evidence", "expected_behavior", "assertion_strategy"}
    data = _failure(trace) | {"analysis": extraction.model_dump(include=shown)}
    del data["known_right_replies"]
    return _ask(model, Slots, _synthesiser(), data, more)


def correction(attempt: BaseModel, flaw: str) -> list[Json]:
    """The turns that send an attempt back. The flaw quotes it, so it is data too."""
    why = fenced({"rejected_because": clipped(flaw, 1000)})
    return [
        message("assistant", attempt.model_dump_json()),
        message("user", f"That was rejected. Send a corrected version.\n{why}"),
    ]


def _ask(
    model: Asker, shape: type[Shape], instructions: str, data: Json, more: Sequence[Json]
) -> Shape:
    def messages(budget: int) -> list[Json]:
        material = message("user", fenced(within(budget, data)))
        return [message("system", instructions), material, *more]

    return ask_what_fits(model, shape, messages)


def _failure(trace: Trace) -> Json:
    return given_to(trace) | {
        "tool_results": trace.tool_results,
        "bad_reply": done_by(Reply.of(trace)),
        "other_bad_replies": trace.other_outputs,
        "known_right_replies": trace.good_outputs,
        "reviewer_label": trace.category or trace.failure_mode,
        "reviewer_note": trace.ideal_behavior,
    }


def _described(name: str) -> str:
    full = signature(name)
    shown = str(full.replace(parameters=list(full.parameters.values())[1:]))
    shown = re.sub(r"typing\.| -> \S*Verdict$", "", shown)
    summary = (inspect.getdoc(getattr(checks, name)) or "").partition("\n")[0]
    return f"{name}{shown}: {summary}"
