"""The engines that ask a model: one for deterministic checks, and one for a judge's criterion."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from phoenix2pytest.checks.judge import judge_in_proof
from phoenix2pytest.checks.verdict import quoted
from phoenix2pytest.engines.draft import Check, Draft, Drafts
from phoenix2pytest.engines.model import prompts
from phoenix2pytest.engines.model.proposals import Examples, Proposal, Rubric
from phoenix2pytest.engines.model.scrutiny import held_to_the_note, scrutinised, verbatim
from phoenix2pytest.errors import Unprovable
from phoenix2pytest.llm.caller import ModelRefused
from phoenix2pytest.llm.chat import Json, UnusableReply
from phoenix2pytest.llm.model import Model
from phoenix2pytest.schema import ExtractorResponse, Trace

EXTRACTIONS = 2
PROPOSALS = 3

Attempt = TypeVar("Attempt", bound=Examples)
Notify = Callable[[str], None]


@dataclass
class ModelEngine:
    name: str
    extractor: Model
    synthesiser: Model
    notify: Notify

    def drafts(self, trace: Trace, details: ExtractorResponse | None = None) -> Drafts:
        with _unusable_as_unprovable(self.notify):
            extraction = (details and _grounded(details, trace)) or self._extract(trace)
            data = prompts.material(trace) | {"analysis": extraction.model_dump()}
            yield from _until_proven(
                prompts.opening(prompts.synthesiser(), data),
                self._synthesise,
                lambda proposal: _draft(proposal, extraction, trace),
            )

    def _extract(self, trace: Trace) -> ExtractorResponse:
        messages = prompts.opening(prompts.EXTRACTOR, prompts.material(trace))
        for _ in range(EXTRACTIONS):
            extraction = self.extractor.ask_for(ExtractorResponse, messages)
            if grounded := _grounded(extraction, trace):
                return grounded
            messages += prompts.objection(extraction, "the evidence is not a part of bad_reply")
        raise UnusableReply(f"{self.extractor.spec} quoted evidence that is not in the bad reply.")

    def _synthesise(self, messages: Sequence[Json]) -> Proposal:
        try:
            return self.synthesiser.ask_for(Proposal, messages)
        except ModelRefused as refusal:
            # Strong models are often paid-only, and their ids change within months.
            proposal = self.extractor.ask_for(Proposal, messages)
            self.notify(f"{self.extractor.id} took over as the synthesiser. {refusal}")
            return proposal


@dataclass
class JudgeEngine:
    model: Model
    notify: Notify
    name: str = "judge"

    def drafts(self, trace: Trace, details: ExtractorResponse | None = None) -> Drafts:
        judge_in_proof.set(self.model)
        try:
            with _unusable_as_unprovable(self.notify):
                yield from _until_proven(
                    prompts.opening(prompts.RUBRIC, prompts.material(trace)),
                    lambda messages: self.model.ask_for(Rubric, messages),
                    lambda rubric: scrutinised(self._draft(rubric, trace), trace),
                )
        finally:
            judge_in_proof.set(None)

    def _draft(self, rubric: Rubric, trace: Trace) -> Draft:
        return Draft(
            ExtractorResponse(
                failure_mode=trace.failure_mode or rubric.failure_mode,
                evidence=trace.llm_output,
                expected_behavior=rubric.criterion,
                assertion_strategy="judge_must_approve",
            ),
            [Check("judge_approves", [rubric.criterion], {"model": self.model.spec})],
            rubric.name,
            rubric.good_replies,
            rubric.bad_replies,
            needs_review=trace.ideal_behavior is None,
        )


def _until_proven(
    messages: list[Json], ask: Callable[[list[Json]], Attempt], draft: Callable[[Attempt], Draft]
) -> Drafts:
    """Send each rejected attempt back, until the model runs out of tries or repeats itself."""
    attempts: list[Attempt] = []
    while len(attempts) < PROPOSALS and (attempt := ask(messages)) not in attempts:
        attempts.append(attempt)
        objection = yield draft(attempt)
        messages = messages + prompts.objection(attempt, objection)


@contextmanager
def _unusable_as_unprovable(notify: Notify) -> Iterator[None]:
    """The next engine may still make a test, so the user is told of the model's failure apart."""
    try:
        yield
    except UnusableReply as error:
        notify(str(error))
        raise Unprovable(str(error)) from error


def _grounded(extraction: ExtractorResponse, trace: Trace) -> ExtractorResponse | None:
    """The extraction under the reviewer's label, or None if its evidence is made up."""
    if evidence := verbatim(extraction.evidence, trace.llm_output):
        mode = trace.failure_mode or extraction.failure_mode
        return extraction.model_copy(update={"failure_mode": mode, "evidence": evidence})
    return None


def _draft(proposal: Proposal, extraction: ExtractorResponse, trace: Trace) -> Draft:
    checks = [check.as_check() for check in proposal.checks]
    unlisted = [check.function for check in checks if check.function not in prompts.VOCABULARY]
    if proposal.strategy == "judge_must_approve":
        unlisted.append(proposal.strategy)
    draft = Draft(
        extraction.model_copy(update={"assertion_strategy": proposal.strategy}),
        checks,
        proposal.name,
        proposal.good_replies,
        proposal.bad_replies,
        flaw=f"{quoted(unlisted[0])} is not on offer" if unlisted else None,
    )
    return held_to_the_note(scrutinised(draft, trace), trace)
