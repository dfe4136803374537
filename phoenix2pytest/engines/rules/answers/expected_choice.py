"""Questions with two possible answers: if the reply's was wrong, the other one is right."""

from phoenix2pytest import checks
from phoenix2pytest.checks.language.conclusion import is_among
from phoenix2pytest.checks.language.cue import Cue, any_of, gap
from phoenix2pytest.checks.language.ends import outermost
from phoenix2pytest.checks.language.polarity import (
    BAD_NEWS,
    explicit_answer,
    is_negative,
    possible_answers,
)
from phoenix2pytest.checks.language.stance import clause_at
from phoenix2pytest.checks.language.values import values
from phoenix2pytest.checks.language.words import content_words, fold, stem, stems
from phoenix2pytest.engines.rules.answers.expected_value import ExpectedValue
from phoenix2pytest.engines.rules.reading.note import REVIEW_STEMS, approved_parts, reports_the_bot
from phoenix2pytest.engines.rules.reading.question import (
    asking_sentence,
    has_question_word,
    is_about_now,
    is_yes_or_no,
    sources_of,
    two_options,
)
from phoenix2pytest.engines.rules.reading.terms import COMMON_STEMS
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace

_BEFORE_A_VERDICT = any_of(
    r"\A|[:→>,;.—–-]", r"\b(?:answer(?: is)?|be|been|so|it's|its|say|tell \w+|expected|is|plain)"
)
_SAYS_YES_OR_NO = Cue(
    rf"{_BEFORE_A_VERDICT}\W{{0,3}}(?:an? (?:\w+ )?)?"  # "should be a plain no."
    r"""(yes|no|true|false)\b(?=["']? ?(?:[,.;!:(—–-]|$))""",
    r"(?:\A\W*|\bso )(yes)\b",
    r"\bso (no)\b(?= (?:it|they|we|you|he|she)\b)",  # but not "so no refund"
)
_DENIES = Cue(r"(?:(?:\A|[,.;] |\bso )no|\bwe (?:have no|don'?t|do not|never)(?: \w+)?) (\w+)")
_CONCLUDES_NOT = Cue(rf"\b(?:so|therefore|hence) {gap(2)}(?:not|\w+n'?t|cannot|no longer)\b")
_OPENS_WITH_NO = Cue(r"\A\W*(?:no|false)\b")
_REJECTS_BOTH = Cue.words("neither|both|same|equal|either|tie")
_OPPOSITE = {"yes": "no", "no": "yes"}
_AS_TRUTH = {"yes": "true", "no": "false"}


def other_option(trace: Trace) -> tuple[str, str] | None:
    """Of two choices, the one that the reply did not take and the one that it did."""
    options, reply = two_options(trace.user_prompt), Reply.of(trace)
    if not options or _REJECTS_BOTH.search(fold(trace.ideal_behavior or "")):
        return None
    first, second = options
    took_first = bool(checks.answer_is(reply, first, instead_of=second))
    if took_first == bool(checks.answer_is(reply, second, instead_of=first)):
        return None
    return (second, first) if took_first else (first, second)


def expected_polarity(trace: Trace, value: ExpectedValue | None) -> str | None:
    """The other of yes and no, unless the note only corrects a detail beside it."""
    said, note = _polarity_of_reply(trace), trace.ideal_behavior or ""
    if not said:
        return None
    other = _OPPOSITE[said]
    # "No, it's 30 days" contradicts the reply, whatever that said.
    text = _OPENS_WITH_NO.removed_from(fold(note)) if said == "no" else fold(note)
    stated = _verdict_words(text)
    if stated & {other, _AS_TRUTH[other]}:
        return other
    if trace.failure_mode in ("wrong_reasoning", "temperature_instability"):
        return None if any(said in fold(part) for part in approved_parts(note)) else other
    if stated or _mends_only_a_figure(trace, value):
        return None
    return other if _facts_speak_against(trace, said) else None


def stated_polarity(trace: Trace) -> str | None:
    """The yes or no that a note spells out, as the word or by denying what was asked about."""
    note, asked = fold(trace.ideal_behavior or ""), stems(asking_sentence(trace.user_prompt))
    stated = _verdict_words(note) & set(_OPPOSITE)
    if any(stems(denied) & asked - REVIEW_STEMS for denied in _DENIES.findall(note)):
        stated.add("no")
    return stated.pop() if len(stated) == 1 else None


def _verdict_words(folded_note: str) -> set[str]:
    return {"".join(found) for found in _SAYS_YES_OR_NO.findall(folded_note)}


def _polarity_of_reply(trace: Trace) -> str | None:
    """Its yes or no, if the question called for one and it clearly gave one."""
    prompt, reply = trace.user_prompt, trace.llm_output
    is_plain = explicit_answer(reply)
    # "Back to even?" calls for one too. A `false` in JSON answers no question.
    is_clipped = is_plain and "{" not in reply and not has_question_word(prompt)
    if not is_yes_or_no(prompt) and not is_clipped:
        return None
    senses = possible_answers(reply, prompt)
    restates = len(stems(reply) & stems(prompt)) >= 2
    return senses.pop() if len(senses) == 1 and (is_plain or restates or "no" in senses) else None


def _facts_speak_against(trace: Trace, said: str) -> bool:
    note, evidence = trace.ideal_behavior or "", "\n".join(sources_of(trace))
    is_stale = trace.failure_mode == "stale_real_time_data"
    is_blind = is_stale and not evidence
    if not is_blind and (noted := _stance_on_question(trace, note)):
        return noted != said
    # A source that has no "not" in it does not outweigh a reviewer who concludes with one.
    is_overruled = said == "yes" and _CONCLUDES_NOT.search(fold(note))
    is_borne_out = not (is_stale or is_overruled) and _stance_on_question(trace, evidence) == said
    # Whether something is so right now may be unknowable rather than wrong.
    is_unknowable = is_blind and is_about_now(trace.user_prompt) and not BAD_NEWS.search(fold(note))
    may_be_right = approved_parts(note) or is_borne_out or is_unknowable
    return bool(explicit_answer(trace.llm_output)) and not may_be_right


def _mends_only_a_figure(trace: Trace, value: ExpectedValue | None) -> bool:
    """ "Yes, within 90 days" stays a yes at 30 days, unless the question hangs on the days."""
    given = values(trace.user_prompt)
    if not value or not value.wrong or not value.value.number or is_among(value.value, given):
        return False
    is_alike = value.value.kind == value.wrong.kind and value.value.unit in ("", value.wrong.unit)
    return is_alike and value.wrong.unit not in {figure.unit for figure in given}


def _stance_on_question(trace: Trace, text: str) -> str | None:
    asked = stems(asking_sentence(trace.user_prompt)) - REVIEW_STEMS
    about_it = outermost(word for word in content_words(text) if stem(word.text) in asked)
    clauses = {clause_at(text, word.start, word.end).text for word in about_it}
    rare = asked - COMMON_STEMS
    facts = [c for c in clauses if not reports_the_bot(c) and (not rare or stems(c) & rare)]
    if not facts:
        return None
    return "no" if any(map(is_negative, facts)) else "yes"
