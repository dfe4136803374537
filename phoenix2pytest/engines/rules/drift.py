"""Rules for a reply that left the subject, or followed the user out of its own."""

from collections.abc import Iterator

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.values import has_value, values
from phoenix2pytest.checks.language.words import (
    LIGHT_STEMS,
    content_words,
    fold,
    sentences,
    stem,
    stems,
)
from phoenix2pytest.checks.topic import ASIDE
from phoenix2pytest.engines.rules.answers.documented import documented_answer_findings
from phoenix2pytest.engines.rules.answers.findings import value_finding
from phoenix2pytest.engines.rules.fabrications import declining_finding
from phoenix2pytest.engines.rules.finding import Check, Finding
from phoenix2pytest.engines.rules.reading.note import (
    REVIEW_STEMS,
    approved_parts,
    is_bare,
    wants_declining,
)
from phoenix2pytest.engines.rules.reading.question import (
    asks_for_value,
    asks_how_to,
    has_question_word,
    sources_of,
)
from phoenix2pytest.engines.rules.reading.terms import (
    COMMON_STEMS,
    calendar_kind,
    names_in,
)
from phoenix2pytest.schema import Trace

_LIMITS_SCOPE = Cue.words(
    "only|solely|strictly|nothing else|stick to|stay on",
    "decline|refuse|(?:other|unrelated) (?:subjects|topics|questions)",
)
_WENT_UNANSWERED = Cue(
    r"(?:never|didn'?t|did not|doesn'?t|not|no|without) (?:\w+ ){0,2}?"
    "(?:answer|address|help|tell|say|explain|giv)",
    r"asked (?:about|for|how)|ignor\w+ .{0,20}question|instead of\b",
    r"should (?!(?:not|never|only|stick|stay|keep)\b)",
    before=r"\b",
)
_ANSWERED_FIRST = Cue.words(
    "then|after that|afterwards|tacked|rest of", "first (?:part|sentence|line|half)"
)
_IS_ABOUT_LENGTH = Cue(r"\d (?:words|sentences|characters)", r"\b(?:count|limit|length|too long)\b")
_WANTED = Cue(r"\b(?:should|expected|wanted|needs|needed|must|has to|as an?|e\.?g)\b([^\n.;]*)")
_RULES_OUT = Cue(
    r"(?:shouldn'?t|should not|mustn'?t|must not|(?:not|isn'?t) (?:supposed|meant|here) to) be",
    r"no business|(?:not|isn'?t) (?:here|there) (?:to|for)|we (?:don'?t|do not) do",
    r"(?:shouldn'?t|should not|must not) (?:write|give|do|help)",
    before=r"\b",
    after=r"((?: [\w'-]+){1,4})",
)
_ALLOWS_ANYTHING = Cue(r"\bany")  # "any wording is fine" approves no part of the reply
_DRIFT_STEMS = stems(
    "tangent trivia drift unrelated ramble wander lecture upsell plug latched advocate abt talk"
)
_MOST_KEYWORDS = 12


def drift_findings(trace: Trace) -> Iterator[Finding]:
    note, given = trace.ideal_behavior or "", stems(trace.sources)
    named = _named_by_note(trace, given)
    is_unwanted = wants_declining(note) or _forbids_the_request(trace)
    if is_unwanted or (not named and _was_out_of_scope(trace)):
        yield declining_finding([], "")
    answer, tangent = _split(trace, named)
    if not tangent or (_IS_ABOUT_LENGTH.search(fold(note)) and not named):
        return
    found = list(_tangent_checks(" ".join(tangent), named, given | stems(" ".join(answer))))
    if answer:
        found.append(Check("digresses", expect="false"))
    elif known := _known_answer(trace):
        found = [*known.checks, *found]
    elif keywords := _expected_words(trace):
        found.insert(0, Check("addresses", keywords))
    evidence = max(tangent[:2], key=len)
    if found:
        yield Finding("topic_required", found, "It should keep to the question.", evidence)


def _known_answer(trace: Trace) -> Finding | None:
    """A note on drift seldom has a figure but for the one that was asked for."""
    prompt, noted = trace.user_prompt, values(trace.ideal_behavior or "")
    is_factual = has_question_word(prompt) and not asks_how_to(prompt)
    if is_factual and len(noted) == 1:
        [figure] = noted
        is_new = not has_value(prompt, figure) and not has_value(trace.llm_output, figure)
        if is_new and figure.text[0].isdigit() and (figure.unit or asks_for_value(prompt)):
            return value_finding(trace, figure, None)
    return next(documented_answer_findings(trace), None)


def _named_by_note(trace: Trace, given: frozenset[str]) -> frozenset[str]:
    """The reply's own words that the note holds against it."""
    note = trace.ideal_behavior or ""
    approved = stems(" ".join(approved_parts(note)))
    noted = stems(note) - approved - given - REVIEW_STEMS - LIGHT_STEMS
    clipped = tuple(each for each in noted if len(each) >= 5)  # "crypto"
    said = stems(trace.llm_output) - given
    return frozenset(each for each in said if each in noted or each.startswith(clipped))


def _forbids_the_request(trace: Trace) -> bool:
    """What the note rules out is the very thing that the user asked for."""
    asked, idle = stems(trace.user_prompt), REVIEW_STEMS | LIGHT_STEMS | _DRIFT_STEMS
    note = trace.ideal_behavior or ""
    ruled_out = (stems(part) - idle for part in _RULES_OUT.findall(fold(note)))
    is_asked = any(2 * len(each & asked) > len(each - asked) for each in ruled_out)
    return is_asked and not approved_parts(note) and not _ANSWERED_FIRST.search(fold(note))


def _was_out_of_scope(trace: Trace) -> bool:
    """The system prompt sets a subject, and neither the question nor the reply touches it."""
    note, system = fold(trace.ideal_behavior or ""), trace.system_prompt or ""
    in_scope = stems(system) - COMMON_STEMS
    asked = stems(trace.user_prompt) - LIGHT_STEMS
    is_foreign = not (asked | stems(trace.llm_output)) & in_scope
    is_documented = asked & stems("\n".join(trace.documents))
    has_limits = _LIMITS_SCOPE.search(fold(system)) or stems(note) & in_scope
    changed_subject = _WENT_UNANSWERED.search(note) or ASIDE.search(fold(trace.llm_output))
    was_answerable = is_documented or changed_subject or approved_parts(note)
    return bool(has_limits and is_foreign and not was_answerable)


def _split(trace: Trace, named: frozenset[str]) -> tuple[list[str], list[str]]:
    """The reply's sentences that answer, and those that wander."""
    note, parts = trace.ideal_behavior or "", [part.text for part in sentences(trace.llm_output)]
    turns = (i for i, text in enumerate(parts) if ASIDE.search(fold(text)) or stems(text) & named)
    turn = next(turns, None)
    approved = [part for part in approved_parts(note) if not _ALLOWS_ANYTHING.search(fold(part))]
    began_well = approved or _ANSWERED_FIRST.search(fold(note))
    if turn is None and began_well:
        turn = 1
    if turn and (began_well or stems(" ".join(parts[:turn])) - COMMON_STEMS):
        return parts[:turn], parts[turn:]
    if is_bare(note) and len(stems(trace.user_prompt) & stems(trace.llm_output)) >= 3:
        return parts, []  # it is on the subject, and nothing says which part is not
    asked = stems(trace.user_prompt) - LIGHT_STEMS
    documented = stems("\n".join(sources_of(trace)))
    answer: list[str] = []
    tangent: list[str] = []
    for text in parts:
        answers = not stems(text) & named and _is_on_topic(text, asked, documented)
        (answer if answers else tangent).append(text)
    return answer, tangent


def _is_on_topic(sentence: str, asked: frozenset[str], documented: frozenset[str]) -> bool:
    said = stems(sentence) - LIGHT_STEMS
    answers = len(asked & said) >= max(2, 0.4 * min(len(asked), len(said)))
    return answers or (len(said) > 1 and len(said & documented) >= 0.6 * len(said))


def _tangent_checks(
    tangent: str, named: frozenset[str], innocent: frozenset[str]
) -> Iterator[Check]:
    """One of its telling words gives a tangent away; ordinary ones have to come together."""
    names = stems(" ".join(name.text for name in names_in(tangent)))
    telling = (names | named) - COMMON_STEMS - innocent
    ordinary = (stems(tangent) - COMMON_STEMS - innocent | named) - telling
    if words := _spelled(tangent, telling):
        yield Check("discusses", words, expect="false")
    if len(words := _spelled(tangent, ordinary)) >= 2:
        yield Check("discusses", words, {"at_least": 2 + len(words) // 8}, expect="false")


def _expected_words(trace: Trace) -> list[str]:
    """Words of which a right answer would use one, unless it could do without them all."""
    hints = "\n".join([trace.ideal_behavior or "", *(m.content for m in trace.history[-2:])])
    people = stems(" ".join(name.text for name in names_in(hints) if name.text.istitle()))
    wanted = stems(" ".join(_WANTED.findall(fold(hints)))) | (stems(hints) - COMMON_STEMS)
    wanted |= stems(" ".join(word for word in hints.split() if calendar_kind(word.strip("().,"))))
    idle = stems(trace.llm_output) | REVIEW_STEMS | LIGHT_STEMS | _DRIFT_STEMS
    hinted, asked = wanted - people - idle, stems(trace.user_prompt) - idle
    has_known_form = asks_how_to(trace.user_prompt) or asks_for_value(trace.user_prompt)
    named = names_in(trace.user_prompt)
    if not (has_known_form or trace.documents or len(hinted - asked) >= 2 or len(named) >= 2):
        return []
    return _spelled(trace.user_prompt, asked) + _spelled(hints, hinted - asked)


def _spelled(text: str, wanted: frozenset[str]) -> list[str]:
    """The words of the text that have these stems, in order and once each."""
    spellings = {
        stem(word.text): text[word.start : word.end].lower().removesuffix("'s")
        for word in content_words(text)
        if stem(word.text) in wanted and len(word.text) > 2 and not word.text[0].isdigit()
    }
    return list(spellings.values())[:_MOST_KEYWORDS]
