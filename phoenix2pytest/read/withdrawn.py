"""Ask Phoenix whether the labels behind existing tests still stand."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from phoenix2pytest.phoenix.annotate import TEST_ANNOTATION
from phoenix2pytest.read.labels import ANY, Labels
from phoenix2pytest.read.selection import Wanted
from phoenix2pytest.read.server import open_project, select
from phoenix2pytest.read.verdicts import Opinion
from phoenix2pytest.read.vocabulary import spelling

if TYPE_CHECKING:
    from phoenix2pytest.case import Case, Source
    from phoenix2pytest.phoenix.client import PhoenixClient


def withdrawn_cases(
    client: PhoenixClient,
    project: str | None,
    cases: Sequence[Case],
    *,
    labels: Sequence[str] = (),
    only_those: bool = False,
) -> list[Case]:
    """Those whose every span is still in the project, and is no longer labelled a failure."""
    wanted = Wanted(Labels(labels))
    cases = [case for case in cases if not only_those or _is_asked_for(case, wanted.labels)]
    span_ids = {source.span_id or "" for case in cases for source in case.sources}
    if not span_ids:
        return []
    search, _ = open_project(client, project)
    selection = select(search, search.traces_of(span_ids), wanted)
    opinions = {
        span.id: [
            *selection.verdicts_on(tree, span),
            # A session's label may be about any of its turns.
            *(
                Opinion(span, annotation, wanted.labels.meaning(annotation), on_reply=False)
                for annotation in selection.annotations.on("session", tree.session_id)
            ),
        ]
        for tree in selection.trees
        for span in tree.spans
        if span.id in span_ids
    }
    return [
        case
        for case in cases
        if all(
            source.span_id in opinions and _is_withdrawn(source, opinions[source.span_id])
            for source in case.sources
        )
    ]


def _is_asked_for(case: Case, labels: Labels) -> bool:
    kinds = {case.trace.failure_mode, spelling(case.trace.category or ""), ANY}
    return not kinds.isdisjoint({*labels.modes, *labels.own}) or all(
        source.annotation and labels.names(source.annotation) for source in case.sources
    )


def _is_withdrawn(source: Source, opinions: list[Opinion]) -> bool:
    if any(opinion.meaning.outcome == "bad" for opinion in opinions):
        return False
    if any(opinion.approves for opinion in opinions):
        return True
    # A label that this run does not take may be one that an earlier run asked for.
    not_taken = {one.name for one in opinions if one.meaning.outcome == "unknown"}
    if source.annotation is not None:
        return bool(source.annotation) and source.annotation not in not_taken
    # Its annotation was not recorded, and `--span` needs none. A note shows that there was one.
    flipped = any(one.by_person and one.meaning.scope == "thumbs" for one in opinions)
    return not_taken <= {TEST_ANNOTATION} and (source.noted or flipped)
