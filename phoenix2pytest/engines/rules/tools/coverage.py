"""Rules for a question about several things, which the calls did not cover one for one."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from phoenix2pytest.checks.language.stance import is_denied
from phoenix2pytest.checks.language.words import occurrences
from phoenix2pytest.checks.tools import same_value
from phoenix2pytest.engines.rules.finding import Check, Finding
from phoenix2pytest.engines.rules.tools.argument import Argument
from phoenix2pytest.engines.rules.tools.episode import Episode, finding
from phoenix2pytest.engines.rules.tools.literals import Literal, literals, occurs_in, shape
from phoenix2pytest.engines.rules.tools.repairs import ANOTHER_CALL, with_values
from phoenix2pytest.engines.rules.tools.review import Review

_AND = r",? (?:and|&|vs\.?|versus|as well as|und|et|y)(?: (?:also|then|in|for|of|to|the|order))* "


def missing_items(episode: Episode) -> Iterator[Finding]:
    """The question lists Lima, Quito and Bogota, and only Lima was passed."""
    if any(tool.name not in episode.called for tool in episode.named_tools()):
        return
    for review, argument in _candidates(episode):
        recorded = argument.recorded
        items = _listed_with(recorded[0] if isinstance(recorded, list) else recorded, review)
        missing = [item for item in items if not any(r.is_used(item) for r in episode.reviews)]
        if missing and isinstance(recorded, list):
            yield with_values(review, {argument: sorted([*recorded, *missing], key=_place(items))})
        elif missing and not _has_room(review, missing[0]):
            name = review.tool.name
            checks = [Check("calls_tool", [name, argument.passing(item)]) for item in items]
            yield finding(f"It calls {name} for each of {', '.join(map(str, items))}.", checks)


def unwanted_items(episode: Episode) -> Iterator[Finding]:
    """The question says "no onion", and the list has it."""
    for review, argument in _candidates(episode):
        if isinstance(argument.recorded, list):
            kept = [item for item in argument.recorded if not _is_refused(item, episode.question)]
            if kept and kept != argument.recorded:
                yield with_values(review, {argument: kept})


def _candidates(episode: Episode) -> Iterator[tuple[Review, Argument]]:
    """The arguments taken from the question, unless the note is about something else."""
    for review in episode.reviews:
        assigned = review.corrections(assigned_only=True)
        blamed = {*review.corrections(), *filter(review.is_named, review.arguments)}
        for argument in review.arguments:
            is_replaced = argument in assigned and (
                argument.type == "array"
                or not (episode.says(ANOTHER_CALL) or occurs_in(argument.recorded, episode.note))
            )
            is_open = blamed <= {argument} and not is_replaced and not argument.is_free_text
            if is_open and occurs_in(argument.recorded, episode.question):
                yield review, argument


def _listed_with(value: Any, review: Review) -> list[Any]:
    """The items of the question's "a, b and c" that has this value among them."""
    text = review.question
    alike = [literal for literal in literals(text) if shape(literal.value) == shape(value)]
    run: list[Literal] = []
    for literal in sorted(alike, key=lambda literal: (literal.start, -literal.end)):
        if run and literal.overlaps(run[-1]):
            continue
        gap = text[run[-1].end : literal.start] if run else ""
        is_last = re.fullmatch(_AND, gap)
        run = [*run, literal] if is_last or gap == ", " else [literal]
        if is_last and any(same_value(value, item.value) for item in run):
            is_range = text[: run[0].start].endswith("between ")
            # In "Paris, France and Rome, Italy" the commas do not separate items.
            is_qualified = len(run) > 2 and re.match(r", [A-Z][a-zA-Z]", text[literal.end :])
            return [] if is_range or is_qualified else [item.value for item in run]
    return []


def _place(items: list[Any]) -> Callable[[Any], int]:
    return lambda value: items.index(value) if value in items else len(items)


def _has_room(review: Review, value: Any) -> bool:
    """The value may belong in an argument that was left out, and not in another call."""
    return any(
        not argument.was_passed and (argument.is_required or argument.type == shape(value))
        for argument in review.arguments
    )


def _is_refused(item: Any, question: str) -> bool:
    places = list(occurrences(question, str(item)))
    return bool(places) and all(is_denied(question, place.start, place.end) for place in places)
