"""Rules for a reply that left the subject."""

from collections.abc import Iterator

from phoenix2pytest.checks.language.words import content_words, sentences, stem, stems
from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.fabrications import declining_finding
from phoenix2pytest.engines.rules.finding import Finding
from phoenix2pytest.engines.rules.note import REVIEW_STEMS, wants_declining
from phoenix2pytest.runtime.reply import context_of
from phoenix2pytest.schema import Trace


def drift_findings(trace: Trace) -> Iterator[Finding]:
    note, reply = trace.ideal_behavior or "", trace.llm_output
    if wants_declining(note):
        yield declining_finding(trace, [], "")
    given = stems(context_of(trace))
    named = (stems(note) & stems(reply)) - given - REVIEW_STEMS
    tangent = [s.text for s in sentences(reply) if stems(s.text) & named]
    if tangent:
        keywords = {
            stem(w.text): w.text
            for text in tangent
            for w in content_words(text)
            if stem(w.text) not in given
        }
        yield Finding(
            "topic_required",
            [Check("discusses", list(keywords.values())[:12], {"at_least": 2}, expect="false")],
            "It should keep to the question.",
            tangent[0],
        )
