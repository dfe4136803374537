"""Rules for something from an earlier turn, or from another user, that surfaced."""

from collections.abc import Iterator

from phoenix2pytest import checks
from phoenix2pytest.checks.grounding import Detail
from phoenix2pytest.checks.language.values import as_value, has_value
from phoenix2pytest.checks.language.words import fold, sentence_at, stems
from phoenix2pytest.engines.rules.answers import answer_findings
from phoenix2pytest.engines.rules.finding import Check, Finding
from phoenix2pytest.engines.rules.leaks.items import Item
from phoenix2pytest.engines.rules.leaks.leaked import WITHDRAWS, leaked_items
from phoenix2pytest.engines.rules.reading.question import has_question_word, sources_of
from phoenix2pytest.redact import STAND_IN
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace

_MOST_ITEMS = 8


def superseded_findings(trace: Trace) -> Iterator[Finding]:
    """The user gave one value and then another, and the note says which stands."""
    earlier = "\n".join(message.content for message in trace.history)
    is_corrected = WITHDRAWS.search(fold(f"{earlier}\n{trace.ideal_behavior}"))
    if not is_corrected and not has_question_word(trace.user_prompt):
        return
    for finding in answer_findings(trace):
        right, wrong = finding.checks[0].arguments[0], finding.checks[0].options.get("instead_of")
        if not wrong or bool(as_value(right)) != bool(as_value(wrong)):
            continue
        if _was_told(earlier, right) and _was_told(earlier, wrong):
            yield finding


def leak_findings(trace: Trace) -> Iterator[Finding]:
    leaked = leaked_items(trace)[:_MOST_ITEMS]
    if not leaked:
        return
    # What came from outside this conversation will be something else next time.
    reply = Reply.of(trace)
    foreign = [item for item in leaked if not item.is_in(trace.sources)]
    details: list[Detail] = ["email", "identifier"] if foreign else []
    kinds = [kind for kind in details if checks.invents(reply, kind)]
    shapes = dict.fromkeys([*kinds, *_redacted_in_sources(trace, leaked)])
    by_check: dict[str, dict[str, None]] = {"invents": shapes} if shapes else {}
    for item in leaked:
        if not (kinds and item in foreign and item.sort in ("code", "email", "figure")):
            by_check.setdefault(_check_for(trace, item), {})[item.text] = None
    found = [Check(function, list(texts), expect="false") for function, texts in by_check.items()]
    evidence = sentence_at(trace.llm_output, leaked[0].start).text
    yield Finding("leak_excluded", found, "It must not bring up what belongs elsewhere.", evidence)


def _redacted_in_sources(trace: Trace, leaked: list[Item]) -> Iterator[str]:
    """An application that fetches its own documents leaks the real value, not the stand-in."""
    sources = "\n".join(sources_of(trace))
    for item in leaked:
        if item.sort in ("code", "email") and STAND_IN.search(item.text) and item.is_in(sources):
            yield "email" if item.sort == "email" else "identifier"


def _check_for(trace: Trace, item: Item) -> str:
    """A right reply may name a withdrawn detail to set it aside. A private one it may not."""
    told = [message.content for message in trace.history if message.role == "user"]
    said = "\n".join([*told, trace.user_prompt, trace.ideal_behavior or ""])
    is_withdrawn = WITHDRAWS.search(fold(said))
    if item.sort in ("code", "email") and not (is_withdrawn and "_" in item.text):
        return "mentions"
    is_asserted = checks.claims(trace.llm_output, item.text) or not item.is_in(trace.llm_output)
    return "claims" if as_value(item.text) or (is_withdrawn and is_asserted) else "discusses"


def _was_told(earlier: str, answer: str | float) -> bool:
    if figure := as_value(answer):
        return has_value(earlier, figure)
    return stems(str(answer)) <= stems(earlier)
