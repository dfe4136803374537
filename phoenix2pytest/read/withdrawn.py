"""Ask Phoenix whether the labels behind existing tests still stand."""

from collections.abc import Sequence

from phoenix2pytest.case import Case, Source
from phoenix2pytest.phoenix.annotate import TEST_ANNOTATION
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.read.server import open_project, select
from phoenix2pytest.read.verdicts import Opinion
from phoenix2pytest.read.vocabulary import spelling
from phoenix2pytest.read.wanted import ANY, Wanted


def withdrawn_cases(
    client: PhoenixClient,
    project: str | None,
    cases: Sequence[Case],
    *,
    labels: Sequence[str] = (),
    only_those: bool = False,
) -> list[Case]:
    """Those whose every span is still in the project, and is no longer labelled a failure."""
    wanted = Wanted(labels)
    cases = [case for case in cases if not only_those or _is_asked_for(case, wanted)]
    span_ids = {source.span_id or "" for case in cases for source in case.sources}
    if not span_ids:
        return []
    search = open_project(client, project)
    selection = select(search, {span.trace_id for span in search.spans("span", span_ids)}, wanted)
    spans = {span.id: span for span in selection.conversations.spans}

    def is_withdrawn(source: Source) -> bool:
        if not (span := spans.get(source.span_id or "")):
            return False
        # A session's label may be about any of its turns.
        session = selection.on["session", selection.conversations.tree_of(span).session_id]
        on_session = (Opinion(span, one, wanted.meaning(one), on_reply=False) for one in session)
        return _is_withdrawn(source, [*selection.verdicts_on(span), *on_session])

    return [case for case in cases if all(map(is_withdrawn, case.sources))]


def _is_asked_for(case: Case, wanted: Wanted) -> bool:
    kinds = {case.trace.failure_mode, spelling(case.trace.category or ""), ANY}
    return not kinds.isdisjoint({*wanted.modes, *wanted.own}) or all(
        source.annotation and wanted.names(source.annotation) for source in case.sources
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
