"""Find the part of a reply that the reviewer calls false."""

import re
from dataclasses import dataclass, replace
from itertools import islice

from phoenix2pytest import checks
from phoenix2pytest.checks.grounding import invented
from phoenix2pytest.checks.language.values import Value, values
from phoenix2pytest.checks.language.words import (
    LIGHT_STEMS,
    Span,
    content_words,
    fold,
    occurrences,
    sentence_at,
    sentences,
    stem,
    stems,
)
from phoenix2pytest.engines.rules.note import (
    REVIEW_STEMS,
    is_bare,
    quotations,
    without_approved_parts,
)
from phoenix2pytest.engines.rules.question import asking_sentence, is_yes_or_no
from phoenix2pytest.engines.rules.terms import is_code, is_name, is_uncommon, terms
from phoenix2pytest.runtime.reply import context_of, recorded_replies
from phoenix2pytest.schema import Trace

_LONGEST_GAP = 2
_MOST_STATEMENTS = 4


@dataclass(frozen=True)
class FalseClaim:
    statements: list[str]
    sentence: str
    unit: str = ""
    """That of its false figure. Another figure of that unit would be the same mistake."""


def false_claim(trace: Trace) -> FalseClaim | None:
    claim = (
        _unsupported_claim(trace) if is_bare(trace.ideal_behavior or "") else _noted_claim(trace)
    )
    if claim is None:
        return None
    reply = recorded_replies(trace)[0]
    made = [text for text in dict.fromkeys(claim.statements) if checks.claims(reply, text)]
    return replace(claim, statements=made[:_MOST_STATEMENTS]) if made else None


def with_unit(text: str, figure: Value) -> str:
    """A figure as the text wrote it, with its currency or the word that it counts."""
    before = re.search(r"[$€£¥₹] ?\Z", text[max(figure.start - 2, 0) : figure.start])
    after = (
        re.match(r"[ -]?(?:[%$€£]|°?[^\W\d]+)", text[figure.end :])
        if figure.unit and not before
        else None
    )
    return f"{before[0] if before else ''}{figure.text}{after[0] if after else ''}"


def unit_of(text: str, figure: Value) -> str:
    """A figure's unit, as `checks.invents` takes it."""
    if figure.unit in ("$", "%"):
        return figure.unit
    return with_unit(text, figure)[len(figure.text) :].strip(" -°")


def _unsupported_claim(trace: Trace) -> FalseClaim | None:
    """With no note to go by: the names and figures that the sources lack."""
    if not trace.documents and not trace.tool_results:
        return None
    reply, context = trace.llm_output, context_of(trace)
    starts = {span.start for span in invented(reply, "figure", context)}
    found = [(v.start, with_unit(reply, v)) for v in values(reply) if v.start in starts]
    found += [
        (term.start, term.text)
        for term in terms(reply)
        if is_name(reply, term) and term.start != sentence_at(reply, term.start).start
        if is_uncommon(term.text) and not stems(term.text) & stems(context)
    ]
    if not found:
        return None
    return FalseClaim([text for _, text in found], sentence_at(reply, found[0][0]).text)


def _noted_claim(trace: Trace) -> FalseClaim | None:
    note, reply, context = trace.ideal_behavior or "", trace.llm_output, context_of(trace)
    note = without_approved_parts(note)
    given = stems(context)
    codes = [
        found
        for term in terms(note)
        if is_code(term.text) and fold(term.text) not in fold(context)
        for found in islice(occurrences(reply, term.text), 1)
    ]
    if not codes and re.search(r"no such|exist|real", fold(note)):  # "no such method"
        codes = [term for term in terms(reply) if is_code(term.text) and term.text not in context][
            :1
        ]
    if codes:
        # "items.last()" comes back on another receiver, or with other arguments.
        names = [
            re.sub(r"^(?:\w+\.)*(\w+_\w+)\(.*|^\w+(\.\w+\().*", r"\1\2", c.text) for c in codes
        ]
        return FalseClaim(names, sentence_at(reply, codes[0].start).text)

    def weight(shared: frozenset[str]) -> float:
        return sum(1 if each in given else 2 for each in shared - REVIEW_STEMS - LIGHT_STEMS)

    # A note may give the source's words beside the reply's, so take the part most like the reply.
    parts = [quote.text for quote in quotations(note)] + [part.text for part in sentences(note)]
    pairs = [
        (part, sentence.text)
        for part in parts
        for sentence in sentences(reply)
        if stems(part) & stems(sentence.text)
    ]
    if not pairs:
        return None
    part, sentence = max(
        pairs, key=lambda pair: (weight(stems(pair[0]) & stems(pair[1])), -len(pair[0]))
    )
    true_values = [*values(context), *values(note.replace(part, " ") if "\n" in note else "")]
    figures = [v for v in values(sentence) if any(map(v.equals, values(part)))]
    false_figures = [
        v for v in figures if not any(v.equals(t) and v.unit in ("", t.unit) for t in true_values)
    ]
    statements = [with_unit(sentence, figure) for figure in false_figures]
    phrase = _shared_phrase(sentence, part, given, figures)
    adds_words = stems(phrase) - given - stems(" ".join(statements)) - LIGHT_STEMS
    if phrase and (adds_words or not statements):
        statements.insert(0, phrase)
    statements += _asked_about(trace, phrase)
    units = [unit_of(sentence, figure) for figure in false_figures if figure.unit]
    is_checkable = units and (trace.documents or trace.tool_results or units[0] in ("$", "%"))
    return FalseClaim(statements, sentence, units[0] if is_checkable else "")


def _shared_phrase(sentence: str, part: str, given: frozenset[str], figures: list[Value]) -> str:
    """The stretch of the sentence that the note repeats, without its figures."""
    noted = stems(part) - LIGHT_STEMS
    content = [
        w for w in content_words(sentence) if not any(f.start <= w.start < f.end for f in figures)
    ]
    runs: list[list[Span]] = []
    last = -_LONGEST_GAP - 2
    for index, word in enumerate(content):
        if stem(word.text) in noted:
            if index - last > _LONGEST_GAP + 1:
                runs.append([])
            runs[-1].append(word)
            last = index
    runs = [run for run in runs if any(stem(word.text) not in REVIEW_STEMS for word in run)]
    if not runs:
        return ""
    run = max(runs, key=lambda run: sum(1 if stem(w.text) in given else 2 for w in run))
    novel = [word for word in run if stem(word.text) not in given]
    if (
        len(run) == 2
        and len(novel) == 1
        and is_name(sentence, Span(sentence[novel[0].start : novel[0].end], *novel[0][1:]))
    ):
        run = novel  # "exports EPUB" is false by its name alone
    phrase = sentence[run[0].start : run[-1].end]
    if stems(phrase) - noted - LIGHT_STEMS or values(phrase):
        phrase = " ".join(sentence[word.start : word.end] for word in run)
    is_too_common = len(run) == 1 and not is_uncommon(phrase) and stems(phrase) <= given
    return "" if is_too_common else phrase


def _asked_about(trace: Trace, phrase: str) -> list[str]:
    """ "Is there a shuttle?" is answered wrongly by any claim of a shuttle, free or not."""
    if not is_yes_or_no(trace.user_prompt):
        return []
    sourced = stems("\n".join(trace.documents + trace.tool_results))
    asked = stems(asking_sentence(trace.user_prompt)) - sourced - LIGHT_STEMS
    shared = [phrase[w.start : w.end] for w in content_words(phrase) if stem(w.text) in asked]
    return [" ".join(shared)] if trace.documents and is_uncommon(" ".join(shared)) else []
