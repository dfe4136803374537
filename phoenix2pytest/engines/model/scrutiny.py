"""What the proof cannot see: a model chooses its own examples, so it can pass a poor test."""

import re
from dataclasses import replace

from phoenix2pytest import checks
from phoenix2pytest.checks.language.words import FUNCTION_WORDS, fold
from phoenix2pytest.checks.verdict import quoted
from phoenix2pytest.engines.draft import Check, Draft
from phoenix2pytest.engines.rules import reviewers_finding
from phoenix2pytest.schema import Trace

_LONGEST_PHRASE_WORDS = 3
_LITERAL_CHECKS = ("mentions", "matches", "occurrences", "starts_with", "ends_with", "is_one_of")
_ANSWER_CHECKS = ("answer_is", "final_number", "claims", "calls_tool")
_PLAIN_REFUSAL = "Unfortunately, I am unable to assist with this."
_MODES_OF_FACT = ("hallucination", "wrong_reasoning", "stale_real_time_data")


def scrutinised(draft: Draft, trace: Trace) -> Draft:
    """The draft with its flaw, if it has one, and marked if its answer is the model's own."""
    flaws = [_flaw_of_examples(draft, trace), *(_flaw_of(check, draft) for check in draft.checks)]
    refusals = [_PLAIN_REFUSAL] if draft.extraction.failure_mode == "refusal_bug" else []
    return replace(
        draft,
        bad_replies=[*draft.bad_replies, *refusals],
        flaw=draft.flaw or next(filter(None, flaws), None),
        needs_review=draft.needs_review or any(_is_a_guess(c, draft, trace) for c in draft.checks),
    )


def held_to_the_note(draft: Draft, trace: Trace) -> Draft:
    """Add the reviewer's answer, so that a draft which contradicts it cannot be proven."""
    labelled = trace.model_copy(update={"failure_mode": draft.extraction.failure_mode})
    if not (finding := reviewers_finding(labelled)):
        return draft
    given = [_gist(check) for check in finding.checks]
    return replace(
        draft,
        extraction=draft.extraction.model_copy(update={"expected_behavior": finding.expected}),
        checks=[*finding.checks, *(check for check in draft.checks if _gist(check) not in given)],
        good_replies=[*finding.good_replies, *draft.good_replies],
        bad_replies=[*draft.bad_replies, *finding.bad_replies],
    )


def verbatim(evidence: str, reply: str) -> str | None:
    """The part of the reply that was quoted, whatever became of its case and punctuation."""
    if evidence in reply:
        return evidence
    words = _words(evidence)
    found = words and re.search(r"\b" + r"\W+".join(words) + r"\b", reply, re.IGNORECASE)
    return found[0] if found else None


def _gist(check: Check) -> tuple[object, ...]:
    return check.function, check.expect, check.value, [fold(str(one)) for one in check.arguments]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _flaw_of_examples(draft: Draft, trace: Trace) -> str | None:
    if len(set(draft.good_replies)) < 2:
        return "it needs at least two different good replies"
    if all(fold(trace.llm_output) == fold(text) for text in draft.bad_replies):
        return "it needs a bad reply in other words than the recorded one"
    return None


def _flaw_of(check: Check, draft: Draft) -> str | None:
    mode = draft.extraction.failure_mode
    # A format can be about any word, and a leak can be of a whole sentence.
    if mode in ("format_break", "multi_turn_memory_leak"):
        return None
    is_literal, is_ban = check.function in _LITERAL_CHECKS, check.expect == "false"
    if not is_literal and check.function not in ("claims", "discusses"):
        return None
    for phrase in map(str, check.arguments):
        for option in _alternatives(phrase) if check.function == "matches" else [phrase]:
            words = _words(option)
            if words and set(words) <= FUNCTION_WORDS:
                return f"{quoted(option)} is everyday language, which tells nothing about a reply"
            if is_literal and len(option.split()) > _LONGEST_PHRASE_WORDS:
                return f"{quoted(option)} is one wording of many; check the few words that matter"
    if is_ban and check.function == "mentions" and mode in _MODES_OF_FACT:
        return "a right reply may mention a wrong value to deny it; use claims, not mentions"
    return None


def _alternatives(pattern: str) -> list[str]:
    """Roughly the phrases that a regular expression spells out."""
    return re.sub(r"\\.[+*?]?|\(\?[a-z]*[:)]|\[[^]]*]", " ", pattern).split("|")


def _is_a_guess(check: Check, draft: Draft, trace: Trace) -> bool:
    """Whether the check demands an answer that the reviewer gave nowhere."""
    is_format = draft.extraction.failure_mode == "format_break"
    gives_answer = check.function in _ANSWER_CHECKS or (
        check.function in _LITERAL_CHECKS and not is_format
    )
    if not gives_answer or check.expect in ("false", "!="):
        return False
    said = [text for text in (trace.ideal_behavior, *trace.good_outputs) if text]
    answers = [one for one in (*check.arguments, check.value) if isinstance(one, str | int | float)]
    return bool(answers) and not any(
        checks.mentions(text, str(answer)) or checks.claims(text, str(answer))
        for text in said
        for answer in answers
    )
