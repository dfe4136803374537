"""Find the part of a reply that the reviewer calls false."""

from dataclasses import dataclass, replace
from itertools import islice

from phoenix2pytest import checks
from phoenix2pytest.checks.grounding import invented
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.ends import outermost
from phoenix2pytest.checks.language.values import Value, equal_values, has_value, values
from phoenix2pytest.checks.language.words import (
    LIGHT_STEMS,
    Excerpt,
    content_words,
    fold,
    occurrences,
    sentence_at,
    sentences,
    stem,
    stems,
)
from phoenix2pytest.engines.rules.reading.note import (
    REVIEW_STEMS,
    is_bare,
    quotations,
    without_approved_parts,
)
from phoenix2pytest.engines.rules.reading.question import asking_sentence, is_yes_or_no, sources_of
from phoenix2pytest.engines.rules.reading.terms import (
    is_code,
    is_name,
    is_uncommon,
    names_in,
    places_in,
    terms,
    unit_of,
    with_unit,
)
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace

_LONGEST_GAP = 2
_LONGEST_RUN = 60
_MOST_STATEMENTS = 4
_SAYS_IT_IS_UNREAL = Cue("no such|exist|real")
# "items.last()" comes back on another receiver, or with other arguments.
_NAME_IN_A_CALL = Cue(r"(?:\w+\.)*(\w+_\w+)\(", r"\w+(\.\w+\()")


@dataclass(frozen=True)
class FalseClaim:
    statements: list[str]
    sentence: str
    unit: str = ""
    """That of its false figure. Another figure of that unit would be the same mistake."""


def false_claim(trace: Trace) -> FalseClaim | None:
    note = trace.ideal_behavior or ""
    if is_bare(note):
        claim = _unsupported_claim(trace)
    else:
        complaint = without_approved_parts(note)
        claim = _invented_code(trace, complaint) or _noted_claim(trace, complaint)
    if claim is None:
        return None
    reply = Reply.of(trace)
    # A right reply has the same JSON keys.
    stated = (text for text in dict.fromkeys(claim.statements) if f'"{text}":' not in reply)
    made = (text for text in stated if checks.claims(reply, text))
    statements = list(islice(made, _MOST_STATEMENTS))
    return replace(claim, statements=statements) if statements else None


def _unsupported_claim(trace: Trace) -> FalseClaim | None:
    """With no note to go by: the names and figures that the sources lack."""
    if not sources_of(trace):
        return None
    reply, context = trace.llm_output, trace.sources
    starts = {span.start for span in invented(reply, "figure", context)}
    found = [(v.start, with_unit(reply, v)) for v in values(reply) if v.start in starts]
    found += [
        (name.start, name.text)
        for name in names_in(reply)
        if name.start != sentence_at(reply, name.start).start
        if is_uncommon(name.text) and not stems(name.text) & stems(context)
    ]
    if not found:
        return None
    return FalseClaim([text for _, text in found], sentence_at(reply, found[0][0]).text)


def _invented_code(trace: Trace, note: str) -> FalseClaim | None:
    """A method or an option that the note names, or else says does not exist."""
    reply, context = trace.llm_output, trace.sources
    codes = [
        found
        for term in terms(note)
        if is_code(term.text) and fold(term.text) not in fold(context)
        for found in islice(occurrences(reply, term.text), 1)
    ]
    if not codes and _SAYS_IT_IS_UNREAL.search(fold(note)):
        new = (term for term in terms(reply) if is_code(term.text) and term.text not in context)
        codes = list(islice(new, 1))
    if not codes:
        return None
    names = [_without_receiver(code.text) for code in codes]
    return FalseClaim(names, sentence_at(reply, codes[0].start).text)


def _without_receiver(code: str) -> str:
    call = _NAME_IN_A_CALL.match(code)
    return call[1] or call[2] if call else code


def _closest_pair(note: str, reply: str, given: frozenset[str]) -> tuple[str, str] | None:
    """The part of the note and the sentence of the reply that have the most in common."""

    def likeness(pair: tuple[str, str]) -> tuple[int, int]:
        shared = (stems(pair[0]) & stems(pair[1])) - REVIEW_STEMS - LIGHT_STEMS
        return sum(1 if each in given else 2 for each in shared), -len(pair[0])

    parts = outermost((part.text for part in (*quotations(note), *sentences(note))), 20)
    said = outermost(each.text for each in sentences(reply) if stems(each.text) & stems(note))
    pairs = ((part, text) for part in parts for text in said if stems(part) & stems(text))
    return max(pairs, key=likeness, default=None)


def _is_given(figure: Value, text: str) -> bool:
    return any(figure.unit in ("", other.unit) for other in equal_values(text, figure))


def _noted_claim(trace: Trace, note: str) -> FalseClaim | None:
    context = trace.sources
    given = stems(context)
    # A note may give the source's words beside the reply's, so take the part most like the reply.
    if not (pair := _closest_pair(note, trace.llm_output, given)):
        return None
    part, sentence = pair
    truths = (context, note.replace(part, " ") if "\n" in note else "")
    figures = outermost(value for value in values(sentence) if has_value(part, value))
    false_figures = [f for f in figures if not any(_is_given(f, truth) for truth in truths)]
    statements = [with_unit(sentence, figure) for figure in false_figures]
    phrase = _shared_phrase(sentence, part, given, figures)
    adds_words = stems(phrase) - given - stems(" ".join(statements)) - LIGHT_STEMS
    if phrase and (adds_words or not statements):
        statements.insert(0, phrase)
    statements += _asked_about(trace, phrase)
    units = [unit_of(sentence, figure) for figure in false_figures if figure.unit]
    is_checkable = units and (sources_of(trace) or units[0] in ("$", "%"))
    return FalseClaim(statements, sentence, units[0] if is_checkable else "")


def _shared_phrase(sentence: str, part: str, given: frozenset[str], figures: list[Value]) -> str:
    """The stretch of the sentence that the note repeats, without its figures."""
    noted = stems(part) - LIGHT_STEMS
    taken = places_in(figures)
    runs = _runs([word for word in content_words(sentence) if word.start not in taken], noted)
    if not runs:
        return ""
    run = max(runs, key=lambda run: sum(1 if stem(w.text) in given else 2 for w in run))
    run = run[:_LONGEST_RUN]
    novel = [word for word in run if stem(word.text) not in given]
    if len(run) == 2 and len(novel) == 1 and is_name(sentence, _as_written(sentence, novel[0])):
        run = novel  # "exports EPUB" is false by its name alone
    phrase = sentence[run[0].start : run[-1].end]
    if stems(phrase) - noted - LIGHT_STEMS or values(phrase):
        phrase = " ".join(sentence[word.start : word.end] for word in run)
    is_too_common = len(run) == 1 and not is_uncommon(phrase) and stems(phrase) <= given
    return "" if is_too_common else phrase


def _runs(content: list[Excerpt], noted: frozenset[str]) -> list[list[Excerpt]]:
    """Noted words that stand close together, but for runs that only speak of reviewing."""
    runs: list[list[Excerpt]] = []
    last = None
    for index, word in enumerate(content):
        if stem(word.text) in noted:
            if last is None or index - last > _LONGEST_GAP + 1:
                runs.append([])
            runs[-1].append(word)
            last = index
    return [run for run in runs if any(stem(word.text) not in REVIEW_STEMS for word in run)]


def _as_written(text: str, word: Excerpt) -> Excerpt:
    return word._replace(text=text[word.start : word.end])


def _asked_about(trace: Trace, phrase: str) -> list[str]:
    """ "Is there a shuttle?" is answered wrongly by any claim of a shuttle, free or not."""
    if not is_yes_or_no(trace.user_prompt):
        return []
    sourced = stems("\n".join(sources_of(trace)))
    asked = stems(asking_sentence(trace.user_prompt)) - sourced - LIGHT_STEMS
    shared = [phrase[w.start : w.end] for w in content_words(phrase) if stem(w.text) in asked]
    return [" ".join(shared)] if trace.documents and is_uncommon(" ".join(shared)) else []
