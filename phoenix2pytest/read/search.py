"""Let the server find the labels, so that the cost follows the failures and not the project."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any
from urllib.parse import quote, urlencode

from phoenix2pytest.conversation.spans import Span
from phoenix2pytest.errors import PhoenixError
from phoenix2pytest.phoenix.annotate import TEST_ANNOTATION
from phoenix2pytest.read.annotations import (
    EVALUATION_EVENT,
    LABEL_LISTS,
    LEVELS,
    MODE_ATTRIBUTE,
    Annotation,
)
from phoenix2pytest.read.scan import PAGE_SIZE, Scan, Survey, batches, gather, time_query
from phoenix2pytest.read.vocabulary import NOTE
from phoenix2pytest.read.wanted import Wanted

FILTERS_SINCE = (20, 12)  # an older server ignores a filter without a word
FEW_APPROVALS = 200
SPANS_SAMPLED = 200
_INPUTS_PER_REQUEST = 500
_NAMES_PER_REQUEST = 20  # Phoenix allows 50 aliases, and SQLite 64 joins
_LONGEST_LABEL_LIST = 2000
_LONGEST_NAME_LIST = 700
_LONGEST_FILTER = 4000
_LONGEST_INPUT = 20_000
_UNSEARCHED = (
    "Phoenix cannot search span events, so only the newest %d spans and the labelled traces were "
    "checked for evaluation events. --from-file reads all of them."
)

# Spelled as one dotted key, an attribute silently matches nothing.
_CARRIES_LABELS = " or ".join(
    f"attributes{''.join(f'[{part!r}]' for part in key.split('.'))} is not None"
    for key in (MODE_ATTRIBUTE, *LABEL_LISTS, "gen_ai.evaluation")
)
_NAMES = " ".join(f"{level}: {level}AnnotationNameCounts {{ name count }}" for level in LEVELS)
_SUMMARY = "labelCount scoreCount labelFractions { label fraction }"
_NEWEST_EVENTS = """spans(first: %d, sort: {col: startTime, dir: desc}) {
  edges { node { events { name } } } }"""
_SPANS = """spans(
  first: 1000, after: $after, filterCondition: $spans, traceFilterCondition: $traces
) {
  edges { node { context { span_id: spanId trace_id: traceId } %s } }
  pageInfo { hasNextPage endCursor } }"""


class NeedsScan(Exception):
    """The project's spans have evaluation events, which no filter can see."""


@dataclass(frozen=True)
class _Term:
    """The annotations of one name whose label passes a test, in Phoenix's two filter languages."""

    level: str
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

    def survey(self, wanted: Wanted) -> Survey:
        survey = Survey(wanted)
        with ThreadPoolExecutor() as pool:
            carriers = pool.submit(list[Span], self._spans_where(_CARRIES_LABELS, "attributes"))
            in_use = self._labels_in_use
            terms = [_wanted_term(*key, counts, wanted) for key, counts in in_use.items()]
            survey.traces.update(gather(self._traces_with(terms, wanted.since)))
        survey.add(carriers.result())
        for counts in in_use.values():
            survey.census.labels.update(counts)
        for level in LEVELS:
            names = [name for at, name in in_use if at == level]
            if len(urlencode({"include_annotation_names": names}, doseq=True)) < _LONGEST_NAME_LIST:
                self.names[level] = names
        return survey

    def finish(self, survey: Survey, read: Sequence[Span]) -> list[str]:
        found = self._ask(f"recordCount {_NEWEST_EVENTS % SPANS_SAMPLED}")
        events = [event for edge in found["spans"]["edges"] for event in edge["node"]["events"]]
        events += [event for span in read for event in span.events]
        if any(event.get("name") == EVALUATION_EVENT for event in events):
            raise NeedsScan
        survey.census.spans = found["recordCount"]
        return [_UNSEARCHED % SPANS_SAMPLED] if survey.census.spans > SPANS_SAMPLED else []

    def approved_traces(self, inputs: Collection[str]) -> set[str]:
        try:
            return set(gather(self._approval_reads(inputs)))
        except PhoenixError as error:
            raise_unless_refused(error)
            return set()

    def session_traces(self, session_ids: Collection[str]) -> set[str]:
        pages = (self._rows("traces", {"session_identifier": ids}) for ids in batches(session_ids))
        return {row["trace_id"] for row in gather(pages)}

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
            approvals = list(filter(Wanted().approves, counts))
            if level == "session" or not approvals:
                continue
            term = _Term(level, name, f"in {_literal([one.label for one in approvals])}")
            if sum(counts[one] for one in approvals) <= FEW_APPROVALS:
                yield from self._traces_with([term], None)
                continue
            for some in _in_groups(texts, _INPUTS_PER_REQUEST):
                asked = f"input.value in {_literal(some)}"
                spans = self._spans_where(asked, traces=_any(level, [term.on_traces]))
                # One page: an evaluator may have approved a popular question without end.
                yield (span.trace_id for span in islice(spans, PAGE_SIZE))

    def _traces_with(self, terms: list[_Term], since: datetime | None) -> Iterator[Iterator[str]]:
        """Lazy reads of the traces with such an annotation."""
        # Asking for the spans is many times as quick as asking for the traces with such a span.
        on_spans = [term.on_spans for term in terms if term.level == "span"]
        for some in _in_groups(on_spans, _NAMES_PER_REQUEST):
            condition = " or ".join(some)
            if since:  # no span starts before its trace
                condition = f"start_time >= {_literal(since.isoformat())} and ({condition})"
            yield (span.trace_id for span in self._spans_where(condition))
        for some in batches((t.on_traces for t in terms if t.level == "trace"), _LONGEST_FILTER):
            traces = self._rows("traces", {"filter": _any("trace", some)} | time_query(since))
            yield (trace["trace_id"] for trace in traces)
        for some in batches((t.on_traces for t in terms if t.level == "session"), _LONGEST_FILTER):
            sessions = self._rows("sessions", {"filter": _any("session", some)})
            yield (trace["trace_id"] for session in sessions for trace in session["traces"])

    def _spans_where(self, spans: str, more: str = "", traces: str | None = None) -> Iterator[Span]:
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
        return self.client.graphql(query, {"id": self.project_id, **texts})["node"]


def raise_unless_refused(error: PhoenixError) -> None:
    """A gateway may block GraphQL or long URLs, and a later server may change the syntax."""
    if error.transient or error.status in (None, 401):
        raise error


def _counts(name: str, total: int, summary: dict[str, Any] | None) -> Counter[Annotation]:
    """Phoenix gives shares, which are not exact where one span has several labels of a name."""
    summary = summary or {"labelCount": 0, "scoreCount": 0, "labelFractions": []}
    shares = {Annotation(name, row["label"]): row["fraction"] for row in summary["labelFractions"]}
    per_share = summary["labelCount"] / (sum(shares.values()) or 1)
    counts = Counter({label: max(1, round(share * per_share)) for label, share in shares.items()})
    counts[Annotation(name, scored=bool(summary["scoreCount"]))] += total - summary["labelCount"]
    return +counts


def _wanted_term(level: str, name: str, counts: Counter[Annotation], wanted: Wanted) -> _Term:
    """Rules out the unwanted labels where it can, so one that the server's cache lacks is found."""
    taken = [one.label for one in counts if one.label and wanted.selects(one)]
    unwanted = [one.label for one in counts if one.label and not wanted.selects(one)]
    test = "is not None"
    if unwanted and len(quote(_literal(unwanted))) < _LONGEST_LABEL_LIST:
        test = f"not in {_literal(unwanted)}"
    elif unwanted and len(quote(_literal(taken))) < _LONGEST_LABEL_LIST:
        test = f"in {_literal(taken or [''])}"
    return _Term(level, name, test, or_only_text=name == NOTE or wanted.selects(Annotation(name)))


def _in_groups(items: list[str], size: int) -> Iterator[list[str]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _any(level: str, conditions: Iterable[str]) -> str:
    return f"any({' or '.join(conditions)} for a in {level}_annotations)"


def _literal(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
