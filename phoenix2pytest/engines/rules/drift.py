"""Rules for a reply that left the subject, or followed the user out of its own."""

import re
from collections.abc import Iterable, Iterator

from phoenix2pytest.checks.language.words import (
    LIGHT_STEMS,
    content_words,
    fold,
    sentences,
    stem,
    stems,
)
from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.fabrications import declining_finding
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.note import REVIEW_STEMS, wants_declining
from phoenix2pytest.engines.rules.terms import COMMON_STEMS, is_name, terms
from phoenix2pytest.runtime.reply import context_of
from phoenix2pytest.schema import Trace

_LIMITS_SCOPE = re.compile(
    r"\b(?:only|decline|refuse|nothing else|do not|don't|never|stick to|stay on|solely|strictly)\b"
)
_WENT_UNANSWERED = re.compile(
    r"\b(?:never|didn'?t|did not|doesn'?t|not|no|without|instead of) (?:\w+ ){0,2}?(?:answer|address|help|tell|say|explain|giv)\w*"
    r"|\b(?:asked (?:about|for|how)|ignor\w+ (?:the|their|my) (?:\w+ )?question)"
)
_TURNS_ASIDE = re.compile(
    r"\b(?:by the way|btw|speaking of|incidentally|on (?:another|a side|an unrelated) note|fun fact|did you know|have you (?:heard|thought|considered|tried)|while (?:you're|we're|i have you))\b"
)
_WANTED = re.compile(r"\b(?:asked|want\w*|should|needs?|needed|expected|just)\b.*", re.DOTALL)
_MOST_KEYWORDS = 12


def drift_findings(trace: Trace) -> Iterator[Finding]:
    reply, given = trace.llm_output, stems(context_of(trace))
    noted = stems(trace.ideal_behavior or "") - given - REVIEW_STEMS - LIGHT_STEMS
    clipped = tuple(each for each in noted if len(each) >= 5)  # "crypto"
    named = frozenset(
        each for each in stems(reply) - given if each in noted or each.startswith(clipped)
    )
    if wants_declining(trace.ideal_behavior or "") or (not named and _was_out_of_scope(trace)):
        yield declining_finding([], "")
    parts = [sentence.text for sentence in sentences(reply)]
    aside = next((i for i, text in enumerate(parts) if _TURNS_ASIDE.search(fold(text))), None)
    on_topic = (
        parts[:aside]
        if aside and len(stems(" ".join(parts[:aside])) - COMMON_STEMS) > 1
        else [text for text in parts if _is_on_topic(trace, text) and not stems(text) & named]
    )
    tangent = " ".join(text for text in parts if text not in on_topic)
    if not tangent:
        return
    found = [*_tangent_checks(tangent, named, given | stems(" ".join(on_topic)))]
    if not on_topic and (topic := _topic_words(trace)):
        found.insert(0, Check("discusses", topic))
    if found:
        evidence = next(
            text
            for text in parts
            if (text not in on_topic and len(stems(text)) > 2) or text == parts[-1]
        )
        yield Finding("topic_required", found, "It should keep to the question.", evidence)


def _was_out_of_scope(trace: Trace) -> bool:
    note, system = trace.ideal_behavior or "", trace.system_prompt or ""
    asked = stems(trace.user_prompt) - COMMON_STEMS or stems(trace.user_prompt)
    in_scope = stems("\n".join([system, *trace.documents]))
    is_foreign = _LIMITS_SCOPE.search(fold(system)) and not asked & in_scope
    went_along = not (stems(trace.llm_output) - COMMON_STEMS) & in_scope
    changed_subject = _WENT_UNANSWERED.search(fold(note)) or _TURNS_ASIDE.search(
        fold(trace.llm_output)
    )
    return bool(is_foreign and went_along and not changed_subject)


def _is_on_topic(trace: Trace, sentence: str) -> bool:
    asked, said = stems(trace.user_prompt) - LIGHT_STEMS, stems(sentence) - LIGHT_STEMS
    documented = stems("\n".join(trace.documents + trace.tool_results))
    answers = len(asked & said) >= max(2, 0.4 * min(len(asked), len(said)))
    return answers or (len(said) > 1 and len(said & documented) >= 0.6 * len(said))


def _tangent_checks(
    tangent: str, named: frozenset[str], innocent: frozenset[str]
) -> Iterator[Check]:
    """One of its telling words gives a tangent away; ordinary ones have to come together."""
    names = stems(" ".join(term.text for term in terms(tangent) if is_name(tangent, term)))
    keywords = _spelled(tangent, stems(tangent) - innocent - COMMON_STEMS)
    telling = _spelled(tangent, ((names - COMMON_STEMS) | (named - COMMON_STEMS)) - innocent)
    if telling:
        yield Check("discusses", telling, expect="false")
    ordinary = [word for word in keywords if word not in telling] + _spelled(
        tangent, named & COMMON_STEMS
    )
    if len(ordinary) >= 2:
        yield Check("discusses", ordinary, {"at_least": 2}, expect="false")


def _topic_words(trace: Trace) -> list[str]:
    """Words of which any answer would use one, and the bad reply used none."""
    recent = [message.content for message in trace.history[-2:]]
    note = "".join(_WANTED.findall(trace.ideal_behavior or ""))
    text = "\n".join([trace.user_prompt, *recent, note, *trace.documents[:1]])
    from_note = stems(note) - COMMON_STEMS
    wanted = stems("\n".join([trace.user_prompt, *recent, *trace.documents[:1]])) | from_note
    topic = _spelled(text, wanted - stems(trace.llm_output) - LIGHT_STEMS - REVIEW_STEMS, 20)
    return topic if len(topic) >= 2 else []


def _spelled(text: str, wanted: Iterable[str], limit: int = _MOST_KEYWORDS) -> list[str]:
    """The words of the text that have these stems, in order and once each."""
    chosen = frozenset(wanted)
    spellings = {
        stem(word.text): text[word.start : word.end].lower()
        for word in content_words(text)
        if stem(word.text) in chosen and len(word.text) > 2 and not word.text.isdigit()
    }
    return list(spellings.values())[:limit]
