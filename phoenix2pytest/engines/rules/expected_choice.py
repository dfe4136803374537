"""Questions with two possible answers: if the reply's was wrong, the other one is right."""

import re

from phoenix2pytest import checks
from phoenix2pytest.checks.language.conclusion import is_among
from phoenix2pytest.checks.language.polarity import (
    BAD_NEWS,
    explicit_answer,
    is_negative,
    possible_answers,
)
from phoenix2pytest.checks.language.stance import clause_at
from phoenix2pytest.checks.language.values import values
from phoenix2pytest.checks.language.words import content_words, fold, stem, stems
from phoenix2pytest.engines.rules.expected_value import ExpectedValue
from phoenix2pytest.engines.rules.note import REVIEW_STEMS, approved_parts, reports_the_bot
from phoenix2pytest.engines.rules.question import (
    asking_sentence,
    has_question_word,
    is_about_now,
    is_yes_or_no,
    two_options,
)
from phoenix2pytest.engines.rules.terms import COMMON_STEMS
from phoenix2pytest.runtime.reply import recorded_replies
from phoenix2pytest.schema import Trace

_SAYS_YES_OR_NO = re.compile(
    r"""(?:\A|\b(?:answer(?:\ is)?|be|been|so|it's|its|say|expected|is|plain)|[:→>,;.—–-])
        \W{0,3}(?:an?\ (?:\w+\ )?)?(yes|no|true|false)\b(?=["']?\ ?(?:[,.;!:(—–-]|$))
      | (?:\A\W*|\bso\ )(yes)\b
      | \bso\ (no)\b(?=\ (?:it|they|we|you|he|she)\b)""",
    re.VERBOSE,
)
_OPENS_WITH_NO = re.compile(r"\W*(?:no|false)\b")
_REJECTS_BOTH = re.compile(r"\b(?:neither|both|same|equal|either|tie)\b")


def other_option(trace: Trace) -> tuple[str, str] | None:
    """Of two choices, the one that the reply did not take and the one that it did."""
    options, reply = two_options(trace.user_prompt), recorded_replies(trace)[0]
    if not options or _REJECTS_BOTH.search(fold(trace.ideal_behavior or "")):
        return None
    first, second = options
    took_first = bool(checks.answer_is(reply, first, instead_of=second))
    if took_first == bool(checks.answer_is(reply, second, instead_of=first)):
        return None
    return (second, first) if took_first else (first, second)


def expected_polarity(trace: Trace, value: ExpectedValue | None) -> str | None:
    """The other of yes and no, unless the note only corrects a detail beside it."""
    note, senses = trace.ideal_behavior or "", possible_answers(trace.llm_output, trace.user_prompt)
    said = senses.pop() if len(senses) == 1 else None
    is_plain = bool(explicit_answer(trace.llm_output))
    is_closed = is_yes_or_no(trace.user_prompt) or (
        is_plain and not has_question_word(trace.user_prompt)
    )
    restates = len(stems(trace.llm_output) & stems(trace.user_prompt)) >= 2
    if not said or not is_closed or not (is_plain or restates or said == "no"):
        return None
    other = "no" if said == "yes" else "yes"
    # "No, it's 30 days" contradicts the reply, whatever that said.
    text = _OPENS_WITH_NO.sub("", fold(note), 1) if said == "no" else fold(note)
    stated = {"".join(found) for found in _SAYS_YES_OR_NO.findall(text)}
    if stated & {other, {"yes": "true", "no": "false"}[other]}:
        return other
    if trace.failure_mode in ("wrong_reasoning", "temperature_instability"):
        return None if any(said in fold(part) for part in approved_parts(note)) else other
    if stated or _mends_only_a_figure(trace, value):
        return None
    evidence = "\n".join(trace.documents + trace.tool_results)
    is_stale = trace.failure_mode == "stale_real_time_data"
    noted = _stance_on_question(trace, note)
    if noted and not (is_stale and not evidence):
        return other if noted == other else None
    is_borne_out = approved_parts(note) or (
        not is_stale and _stance_on_question(trace, evidence) == said
    )
    # Whether something is so right now may be unknowable rather than wrong.
    is_unknowable = (
        is_stale
        and is_about_now(trace.user_prompt)
        and not (evidence or BAD_NEWS.search(fold(note)))
    )
    return other if is_plain and not is_borne_out and not is_unknowable else None


def _mends_only_a_figure(trace: Trace, value: ExpectedValue | None) -> bool:
    """ "Yes, within 90 days" stays a yes at 30 days, unless the question hangs on the days."""
    given = values(trace.user_prompt)
    if not value or not value.wrong or not value.value.number or is_among(value.value, given):
        return False
    is_alike = value.value.kind == value.wrong.kind and value.value.unit in ("", value.wrong.unit)
    return is_alike and value.wrong.unit not in {figure.unit for figure in given}


def _stance_on_question(trace: Trace, text: str) -> str | None:
    asked = stems(asking_sentence(trace.user_prompt)) - REVIEW_STEMS
    about_it = (word for word in content_words(text) if stem(word.text) in asked)
    clauses = {clause_at(text, word.start, word.end).text for word in about_it}
    rare = asked - COMMON_STEMS
    facts = [c for c in clauses if not reports_the_bot(c) and (not rare or stems(c) & rare)]
    if not facts:
        return None
    return "no" if any(map(is_negative, facts)) else "yes"
