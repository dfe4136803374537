"""Let the server find the labels, so that the cost follows the failures and not the project."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from phoenix2pytest.conversation.spans import Span
from phoenix2pytest.errors import PhoenixError
from phoenix2pytest.phoenix.annotate import TEST_ANNOTATION
from phoenix2pytest.read.annotations import (
    EVALUATION_EVENT,
    LABEL_LISTS,
    MODE_ATTRIBUTE,
    Annotation,
)
from phoenix2pytest.read.labels import Labels
from phoenix2pytest.read.scan import (
    LONGEST_QUERY,
    PAGE_SIZE,
    Scan,
    Survey,
    batches,
    gather,
    time_query,
)
from phoenix2pytest.read.verdicts import is_approval
from phoenix2pytest.read.vocabulary import NOTE, usual_meaning

if TYPE_CHECKING:  # reading a file should not wait for httpx to load
    from phoenix2pytest.phoenix.client import PhoenixClient

FILTERS_SINCE = (20, 12)
FEW_APPROVALS = 200
_SPANS_SAMPLED = 200
_INPUTS_PER_REQUEST = 500
_NAMES_PER_REQUEST = 20  # Phoenix allows 50 aliases, and SQLite 64 joins
_LONGEST_LABEL_LIST = 2000
_LONGEST_INPUT = 20_000
_LEVELS = ("span", "trace", "session")

# Spelled as one dotted key, an attribute silently matches nothing.
_CARRIES_LABELS = " or ".join(
    f"attributes{''.join(f'[{part!r}]' for part in key.split('.'))} is not None"
    for key in (MODE_ATTRIBUTE, *LABEL_LISTS, "gen_ai.evaluation")
)
_NAMES = " ".join(f"{level}: {level}AnnotationNameCounts {{ name count }}" for level in _LEVELS)
_SUMMARY = "labelCount scoreCount labelFractions { label fraction }"
_NEWEST_EVENTS = f"""spans(first: {_SPANS_SAMPLED}, sort: {{col: startTime, dir: desc}}) {{
  edges {{ node {{ events {{ name }} }} }} }}"""
_SPANS = """spans(
  first: 1000, after: $after, filterCondition: $spans, traceFilterCondition: $traces
) {
  edges { node { context { span_id: spanId trace_id: traceId } %s } }
  pageInfo { hasNextPage endCursor } }"""


@dataclass(frozen=True)
class _Term:
    """The annotations of one name whose label passes a test, in Phoenix's two filter languages."""

    name: str
    test: str
    or_only_text: bool = False

    @property
    def on_spans(self) -> str:
        annotation = f"annotations[{_literal(self.name)}]"
        return f"({annotation} and {self._tests(annotation)})"

    @property
    def on_traces(self) -> str:
        return f"(a.name == {_literal(self.name)} and {self._tests('a')})"

    def _tests(self, it: str) -> str:
        text = f" or ({it}.label is None and {it}.score is None)" if self.or_only_text else ""
        return f"({it}.label {self.test}{text})"


class FilteredSearch(Scan):
    """Asks which labels the project has, decides on each here, and filters by exact spelling.

    Databases disagree on how to ignore case outside ASCII, so none is asked to.
    """

    def survey(self, labels: Labels, since: datetime | None) -> Survey:
        try:
            return self._survey(labels, since) or super().survey(labels, since)
        except PhoenixError as error:
            _raise_unless_refused(error)
            return super().survey(labels, since)

    def approved_traces(self, inputs: Collection[str]) -> set[str]:
        try:
            return set(gather(self._approval_reads(inputs)))
        except PhoenixError as error:
            _raise_unless_refused(error)
            return set()

    def session_traces(self, session_ids: Collection[str]) -> Iterator[str]:
        for batch in batches(session_ids):
            yield from (
                row["trace_id"] for row in self._rows("traces", {"session_identifier": batch})
            )

    def _survey(self, labels: Labels, since: datetime | None) -> Survey | None:
        """None if the project's spans have evaluation events, which no filter can see."""
        survey = Survey(labels)
        with ThreadPoolExecutor() as pool:
            carriers = pool.submit(
                list[Span], self._spans_where(_CARRIES_LABELS, more="attributes")
            )
            newest = pool.submit(self._ask, f"recordCount {_NEWEST_EVENTS}")
            terms = defaultdict(list)
            for (level, name), counts in self._labels_in_use.items():
                terms[level].append(_wanted_term(name, counts, labels))
                for annotation, count in counts.items():
                    survey.census.count(annotation, count)
            survey.traces.update(
                gather(
                    read
                    for level, listed in terms.items()
                    for read in self._traces_with(level, listed, since)
                )
            )
        survey.census.spans = newest.result()["recordCount"]
        for span in carriers.result():
            survey.add_span(span)
        nodes = (edge["node"] for edge in newest.result()["spans"]["edges"])
        has_events = any(e["name"] == EVALUATION_EVENT for node in nodes for e in node["events"])
        return None if has_events else survey

    @cached_property
    def _labels_in_use(self) -> dict[tuple[str, str], Counter[Annotation]]:
        """By level and name."""
        totals = {
            (level, row["name"]): row["count"]
            for level, rows in self._ask(_NAMES).items()
            for row in rows
            if row["name"] != TEST_ANNOTATION
        }
        fields = [
            f"n{at}: {level}AnnotationSummary(annotationName: {_literal(name)}) {{ {_SUMMARY} }}"
            for at, (level, name) in enumerate(totals)
        ]
        summaries: dict[str, Any] = {}
        for some in _in_groups(fields, _NAMES_PER_REQUEST):
            summaries |= self._ask(" ".join(some))
        return {
            (level, name): _counts(name, total, summaries[f"n{at}"])
            for at, ((level, name), total) in enumerate(totals.items())
        }

    def _approval_reads(self, inputs: Collection[str]) -> Iterator[Iterator[str]]:
        texts = sorted(text for text in inputs if len(text) < _LONGEST_INPUT and "\0" not in text)
        for (level, name), counts in self._labels_in_use.items():
            approvals = [one for one in counts if is_approval(one, usual_meaning(one))]
            if level == "session" or not approvals:
                continue
            term = _Term(name, f"in {_literal([one.label for one in approvals])}")
            if sum(counts[one] for one in approvals) <= FEW_APPROVALS:
                yield from self._traces_with(level, [term], None)
                continue
            for some in _in_groups(texts, _INPUTS_PER_REQUEST):
                asked = f"input.value in {_literal(some)}"
                spans = self._spans_where(asked, _any(level, term.on_traces))
                # One page: an evaluator may have approved a popular question without end.
                yield (span.trace_id for span in islice(spans, PAGE_SIZE))

    def _traces_with(
        self, level: str, terms: list[_Term], since: datetime | None
    ) -> Iterator[Iterator[str]]:
        """Lazy reads of the traces with such an annotation."""
        if level != "span":
            for batch in batches((t.on_traces for t in terms), LONGEST_QUERY - _LONGEST_LABEL_LIST):
                yield self._traces_where(level, " or ".join(batch), since)
            return
        # Several times as quick as asking for the traces with such a span.
        for some in _in_groups([term.on_spans for term in terms], _NAMES_PER_REQUEST):
            condition = " or ".join(some)
            if since:  # no span starts before its trace
                condition = f"start_time >= {_literal(since.isoformat())} and ({condition})"
            yield (span.trace_id for span in self._spans_where(condition))

    def _traces_where(self, level: str, condition: str, since: datetime | None) -> Iterator[str]:
        query = {"filter": _any(level, condition)}
        if level == "session":
            for session in self._rows("sessions", query):
                yield from (trace["trace_id"] for trace in session["traces"])
        else:
            yield from (row["trace_id"] for row in self._rows("traces", query | time_query(since)))

    def _spans_where(self, spans: str, traces: str | None = None, more: str = "") -> Iterator[Span]:
        """With only their ids, and the fields named in `more`."""
        after = None
        while True:
            page = self._ask(_SPANS % more, spans=spans, traces=traces, after=after)["spans"]
            yield from (Span.from_rest(edge["node"]) for edge in page["edges"])
            if not page["pageInfo"]["hasNextPage"]:
                return
            after = page["pageInfo"]["endCursor"]

    def _ask(self, fields: str, **texts: str | None) -> Any:
        declared = "".join(f", ${name}: String" for name in texts)
        query = f"query($id: ID!{declared}) {{ node(id: $id) {{ ... on Project {{ {fields} }} }} }}"
        return self._client.graphql(query, {"id": self._project_id, **texts})["node"]


def search_for(client: PhoenixClient, project_id: str, version: tuple[int, ...]) -> Scan:
    # An older server ignores a filter without a word.
    return (FilteredSearch if version >= FILTERS_SINCE else Scan)(client, project_id, version)


def _raise_unless_refused(error: PhoenixError) -> None:
    """A gateway may block GraphQL or long URLs, and a later server may change the syntax."""
    if error.transient or error.status in (None, 401):
        raise error


def _counts(name: str, total: int, summary: dict[str, Any] | None) -> Counter[Annotation]:
    """Phoenix gives shares, which are not exact where one span has several labels of a name."""
    summary = summary or {"labelCount": 0, "scoreCount": 0, "labelFractions": []}
    shares = {row["label"]: row["fraction"] for row in summary["labelFractions"]}
    per_share = summary["labelCount"] / (sum(shares.values()) or 1)
    counts = Counter(
        {
            Annotation(name, label): max(1, round(share * per_share))
            for label, share in shares.items()
        }
    )
    counts[Annotation(name, scored=bool(summary["scoreCount"]))] += total - summary["labelCount"]
    return +counts


def _wanted_term(name: str, counts: Counter[Annotation], labels: Labels) -> _Term:
    """Rules out the unwanted labels where it can, so one that the server's cache lacks is found."""
    wanted = [one.label for one in counts if one.label and labels.selects(one)]
    unwanted = [one.label for one in counts if one.label and not labels.selects(one)]
    test = "is not None"
    if unwanted and len(quote(_literal(unwanted))) < _LONGEST_LABEL_LIST:
        test = f"not in {_literal(unwanted)}"
    elif unwanted and len(quote(_literal(wanted))) < _LONGEST_LABEL_LIST:
        test = f"in {_literal(wanted or [''])}"
    return _Term(name, test, or_only_text=name == NOTE or labels.selects(Annotation(name)))


def _in_groups(items: list[str], size: int) -> Iterator[list[str]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _any(level: str, condition: str) -> str:
    return f"any({condition} for a in {level}_annotations)"


def _literal(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
