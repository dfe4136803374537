"""From a failure to candidates. The examples come first, and the checks are chosen blind."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from phoenix2pytest import checks
from phoenix2pytest.candidate import Candidate, Check
from phoenix2pytest.engines.model import prompts
from phoenix2pytest.engines.model.memory import Answers, Remembering
from phoenix2pytest.engines.model.slots import Slots
from phoenix2pytest.engines.vocabulary import misuse
from phoenix2pytest.episode import ToolCall, calls_as_text
from phoenix2pytest.errors import Unprovable
from phoenix2pytest.example import Example
from phoenix2pytest.judge.grading import identity
from phoenix2pytest.llm.caller import ModelRefused
from phoenix2pytest.llm.chat import Json, UnusableReply
from phoenix2pytest.material import Asker
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import UNSTABLE, ExtractorResponse, Trace, WrittenReply
from phoenix2pytest.strategies import JUDGED, SAMPLED, STRATEGIES, is_exact, strategy_of

TRIES = 2
"""For an answer that is malformed. One that is well formed is never sent back."""
_MOST_EXAMPLES = 5  # of each kind


@dataclass
class ModelEngine:
    name: str
    extractor: Asker
    synthesiser: Asker
    judged: bool
    """Whether its tests may ask a judge."""
    notices: dict[str, None] = field(default_factory=dict)
    """Lines for the user that come up during the run, such as a change of model."""

    def candidates(
        self, trace: Trace, stated: Sequence[Check], answers: Answers
    ) -> Iterator[Candidate]:
        """The cheapest test first. Each keeps the exact checks that were `stated`."""
        extraction = _extract(Remembering(self.extractor, answers), trace)
        kept = [check for check in stated if is_exact(check)]
        found: list[Check] = []
        if STRATEGIES[extraction.assertion_strategy].exact:
            if kept:
                yield _candidate(trace, extraction, kept, [])
            slots = self._synthesise(trace, extraction, answers)
            found = [check for check in slots.as_checks() if check not in kept]
            if found and slots.sufficient:
                yield _candidate(trace, extraction, kept, found)
        if not self.judged:
            raise Unprovable("No exact check can tell its replies apart, and --no-judge is set.")
        judge = Check.that("judge_approves", extraction.expected_behavior)
        if found:
            yield _candidate(trace, extraction, kept, [*found, judge])
        yield _candidate(trace, extraction, kept, [judge])

    def _synthesise(self, trace: Trace, extraction: ExtractorResponse, answers: Answers) -> Slots:
        corrections: list[Json] = []
        for _ in range(TRIES):
            try:
                model = Remembering(self.synthesiser, answers)
                slots = prompts.ask_for_slots(model, trace, extraction, corrections)
            except ModelRefused as refusal:
                # Strong models are often paid-only, and their ids change within months.
                model = Remembering(self.extractor, answers)
                slots = prompts.ask_for_slots(model, trace, extraction, corrections)
                self.notices[f"{model.spec} took over as the synthesiser. {refusal}"] = None
            if not (flaw := next(filter(None, map(_flaw_of_check, slots.as_checks())), None)):
                return slots
            corrections += prompts.correction(slots, flaw)
        return Slots(checks=[], sufficient=False)


def _extract(model: Asker, trace: Trace) -> ExtractorResponse:
    corrections: list[Json] = []
    for _ in range(TRIES):
        extraction = prompts.ask_for_extraction(model, trace, corrections)
        if not extraction.is_clear:
            raise Unprovable(f"{model.spec} cannot tell what was wrong: {extraction.reasoning}")
        if not (flaw := _flaw_of_extraction(extraction, trace)):
            return extraction
        corrections += prompts.correction(extraction, flaw)
    raise UnusableReply(f"{model.spec} gave no usable account of a failure: {flaw}.")


def _flaw_of_extraction(extraction: ExtractorResponse, trace: Trace) -> str | None:
    said = f"{trace.llm_output}\n{calls_as_text(trace.tool_calls)}"
    if not _verbatim(extraction.evidence, said):
        return "the evidence is not a part of bad_reply"
    examples = _examples(extraction, trace)
    if sum(one.right for one in examples) < 2:
        return "it needs at least two different right replies"
    if all(one.right for one in examples):
        return "it needs a wrong reply in other words than bad_reply"
    return None


def _flaw_of_check(check: Check) -> str | None:
    if check.function in prompts.VOCABULARY and (problem := misuse(check)):
        return problem
    return None if is_exact(check) else f"{check.function!r} as {check.expect} is not on offer"


def _examples(extraction: ExtractorResponse, trace: Trace) -> list[Example]:
    def example(written: WrittenReply, right: bool) -> Example:
        calls = [ToolCall.parse(call.name, call.arguments) for call in written.tool_calls]
        return Example(right=right, origin="model", text=written.text, tool_calls=calls)

    kinds = {True: extraction.right_replies, False: extraction.wrong_replies}
    examples = [example(one, right) for right in kinds for one in kinds[right][:_MOST_EXAMPLES]]
    # A wrong one that repeats the recorded reply adds nothing. A right one is a contradiction.
    distinct = {(one.right, identity(one.as_reply(trace))): one for one in examples}
    distinct.pop((False, identity(Reply.of(trace))), None)
    return [one for one in distinct.values() if one.as_reply(trace)]


def _candidate(
    trace: Trace, extraction: ExtractorResponse, stated: list[Check], own: list[Check]
) -> Candidate:
    asserted = [*stated, *own]
    mode = trace.failure_mode or extraction.failure_mode
    is_judged = any(check.calls_a_model for check in asserted)
    strategy = JUDGED if is_judged else strategy_of(asserted[0]) or extraction.assertion_strategy
    return Candidate(
        basis="model" if own else "stated",
        failure_mode=mode,
        strategy=SAMPLED if mode == UNSTABLE else strategy,
        checks=asserted,
        expected=extraction.expected_behavior,
        evidence=_verbatim(extraction.evidence, trace.llm_output) or "",
        name=extraction.name,
        examples=_examples(extraction, trace),
        needs_review=any(_is_the_models_own(check, trace) for check in own),
    )


def _is_the_models_own(check: Check, trace: Trace) -> bool:
    """Whether the check expects something that no person has said."""
    said = [text for text in (trace.ideal_behavior, *trace.good_outputs) if text]
    if not said or not STRATEGIES["answer_must_be_exact"].takes(check):
        return not said
    answers = [one for one in (*check.arguments, check.value) if one is not None]
    return not any(checks.claims(text, str(answer)) for text in said for answer in answers)


def _verbatim(evidence: str, reply: str) -> str | None:
    """The part of the reply that was quoted, whatever became of its case and punctuation."""
    if evidence in reply:
        return evidence
    words = re.findall(r"\w+", evidence)
    found = words and re.search(r"\b" + r"\W+".join(words) + r"\b", reply, re.IGNORECASE)
    return found[0] if found else None
