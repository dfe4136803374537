"""Make a test agree with the replies that people labelled. The proof vets every change."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from phoenix2pytest.candidate import Candidate, Check
from phoenix2pytest.checks.language.values import has_value, values
from phoenix2pytest.checks.language.words import sentences
from phoenix2pytest.errors import CallsUnseen, CouldNotTell
from phoenix2pytest.example import Example, standing
from phoenix2pytest.material import Asker
from phoenix2pytest.prove.proof import Objection, ProvenTest, prove
from phoenix2pytest.prove.trial import Trial
from phoenix2pytest.render.source import render_body
from phoenix2pytest.schema import Trace
from phoenix2pytest.strategies import JUDGED, SAMPLED, misfit, strategy_of

_WORDS_IN_AN_ANSWER = 4
_WORDS_IN_A_PHRASE = 15


@dataclass(frozen=True)
class Mending:
    trace: Trace
    from_people: Sequence[Example]

    def prove(self, candidate: Candidate, engine: str, judge: Asker | None) -> ProvenTest:
        """Prove the candidate as it is, or else widened. Raises the objection to the first."""
        judge = judge if candidate.judged else None
        examples = standing(candidate.examples, self.from_people)
        while True:
            candidate = candidate.model_copy(update={"examples": examples})
            try:
                return prove(self.trace, candidate, engine, judge)
            except Objection as objection:
                # Only well-formed checks get as far as an example, and no others may be run.
                if not (missed := objection.example):
                    raise
                # A model's example gives way to an expectation that a person confirmed.
                if candidate.basis == "confirmed" and not (judge or missed.is_vouched_for):
                    examples = [example for example in examples if example != missed]
                    continue
                if self.from_people and (widened := self._widened(candidate)) != candidate:
                    with suppress(Objection):
                        return prove(self.trace, widened, engine, judge)
                raise

    def judged(self, candidate: Candidate) -> Candidate:
        """With a judge, which also takes the place of each check that a right reply fails."""
        kept = [check for check in candidate.checks if not self._rejected_by(check)]
        if not any(check.calls_a_model for check in kept):
            kept.append(Check.that("judge_approves", candidate.expected))
        return with_checks(candidate, kept)

    def _widened(self, candidate: Candidate) -> Candidate:
        checks, examples = [], candidate.examples
        for check in candidate.checks:
            for example in self._rejected_by(check):
                if answer := check.function == "answer_is" and self._answer_in(example.text):
                    # A model's wrong reply that gives this very answer contradicts the person.
                    same = Check.that("answer_is", answer)
                    examples = [
                        one
                        for one in examples
                        if one.right or one.is_vouched_for or self._fails(same, one)
                    ]
                    check = _also_taking(check, answer)
                elif check.function == "mentions" and check.expect == "false":
                    # Denying it is fine.
                    check = check.model_copy(update={"function": "claims", "options": {}})
                elif check.function == "mentions" and _is_short(example.text, _WORDS_IN_A_PHRASE):
                    # Which of its words make it right is unknown, so it is taken whole.
                    check = _also_taking(check, _bare(example.text))
            checks.append(check)
        return with_checks(candidate, checks).model_copy(update={"examples": examples})

    def _answer_in(self, text: str) -> str | None:
        """A sentence's one new figure if it is of the bad answer's sort, or a few words, whole."""
        new = [value for value in values(text) if not has_value(self.trace.user_prompt, value)]
        sorts = {(value.kind, value.unit) for value in values(self.trace.llm_output)}
        if len(new) == 1 and _is_short(text, _WORDS_IN_A_PHRASE):
            [figure] = new
            # A number in words may be only a part of one, as in "soixante-huit".
            if (figure.kind, figure.unit) in sorts and any(map(str.isdigit, figure.text)):
                return figure.text
        return _bare(text) if _is_short(text, _WORDS_IN_AN_ANSWER) else None

    def _rejected_by(self, check: Check) -> list[Example]:
        if check.calls_a_model:  # a judge is shown the examples themselves
            return []
        known = standing(self.trace.examples, self.from_people)
        return [example for example in known if example.right and self._fails(check, example)]

    def _fails(self, check: Check, example: Example) -> bool:
        try:
            trial = Trial(render_body("", SAMPLED, [check]))
            return trial.failure([example.as_reply(self.trace)]) is not None
        except (CouldNotTell, ValueError) as error:
            return not isinstance(error, CallsUnseen)


def with_checks(candidate: Candidate, checks: list[Check]) -> Candidate:
    """The strategy follows the checks."""
    if candidate.strategy == SAMPLED or not misfit(candidate.strategy, checks):
        return candidate.model_copy(update={"checks": checks})
    is_judged = any(check.calls_a_model for check in checks)
    strategy = JUDGED if is_judged else strategy_of(checks[0]) or candidate.strategy
    return candidate.model_copy(update={"checks": checks, "strategy": strategy})


def _also_taking(check: Check, text: str) -> Check:
    arguments = check.arguments if text in check.arguments else [*check.arguments, text]
    return check.model_copy(update={"arguments": arguments})


def _is_short(text: str, words: int) -> bool:
    return len(sentences(text)) == 1 and len(text.split()) <= words


def _bare(text: str) -> str:
    return text.strip().rstrip(".!。")
