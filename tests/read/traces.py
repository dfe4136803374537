"""Builders for spans and annotations in the shape of Phoenix's REST API."""

import json
import uuid
from datetime import UTC, datetime, timedelta

from phoenix2pytest.conversation.spans import Span, flattened
from phoenix2pytest.read import Reading
from phoenix2pytest.read.annotations import Annotation
from phoenix2pytest.read.conversations import Conversations
from phoenix2pytest.read.selection import Selection
from phoenix2pytest.read.wanted import Wanted

QUESTION = "How long is the kettle's warranty?"
ANSWER = "The warranty lasts 12 months."
DOCUMENT = "The kettle has a 36-month warranty."
START = datetime(2026, 3, 1, tzinfo=UTC)


def text(value):
    return value if isinstance(value, str) else json.dumps(value)


def say(role, content):
    return {"role": role, "content": content}


def calls(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"role": "assistant", "tool_calls": [{"tool_call": {"id": name, "function": function}}]}


class Recording:
    """One trace. Spans start in the order added, under the first unless told otherwise."""

    def __init__(self, start=START):
        self.id = uuid.uuid4().hex
        self.start = start
        self.spans = []
        self.annotations = []

    def span(self, kind, input=None, output=None, *, parent=None, attributes=None, **fields):
        attributes = dict(flattened(attributes or {}, ""))
        for side, value in (("input", input), ("output", output)):
            if value is not None:
                media_type = "text/plain" if isinstance(value, str) else "application/json"
                attributes |= {f"{side}.value": text(value), f"{side}.mime_type": media_type}
        start = self.start + timedelta(seconds=len(self.spans))
        parent = parent or (self.spans[0] if self.spans else None)
        span = {
            "name": kind.lower(),
            "context": {"trace_id": self.id, "span_id": uuid.uuid4().hex[:16]},
            "parent_id": parent and span_id(parent),
            "span_kind": kind,
            "start_time": start.isoformat(),
            "end_time": (start + timedelta(seconds=0.5)).isoformat(),
            "status_code": "OK",
            "attributes": attributes,
            **fields,
        }
        self.spans.append(span)
        return span

    def llm(self, sent=QUESTION, reply=ANSWER, *, system=None, attributes=None, **fields):
        sent = [say("user", sent)] if isinstance(sent, str) else sent
        sent = [say("system", system), *sent] if system else sent
        reply = say("assistant", reply) if isinstance(reply, str) else reply
        messages = {
            "llm.input_messages": [{"message": message} for message in sent],
            "llm.output_messages": reply and [{"message": reply}],
        }
        return self.span("LLM", attributes=messages | (attributes or {}), **fields)

    def retriever(self, query, *documents, **fields):
        found = {"retrieval.documents": [{"document.content": item} for item in documents]}
        return self.span("RETRIEVER", query, attributes=found, **fields)

    def label(self, label="hallucination", note=None, *, name="failure_mode", on=None, by="HUMAN"):
        """Label a span (the first by default), the "trace", or the session with a given id."""
        on = on or self.spans[0]
        if isinstance(on, dict):
            target = {"span_id": span_id(on)}
        else:
            target = {"trace_id": self.id} if on == "trace" else {"session_id": on}
        self.annotations.append(
            {
                **target,
                "name": name,
                "annotator_kind": by,
                "identifier": str(len(self.annotations)),
                "result": {"label": label, "explanation": note},
                "updated_at": (self.start + timedelta(hours=1 + len(self.annotations))).isoformat(),
            }
        )
        return self


def span_id(span):
    return span["context"]["span_id"]


def answered(question=QUESTION, answer=ANSWER, *, start=START, attributes=None):
    """The commonest trace: a chain round one model call."""
    recording = Recording(start)
    recording.span("CHAIN", question, answer, attributes=attributes)
    recording.llm(question, answer)
    return recording


def read(*recordings, labels=(), span_ids=()):
    spans = (Span.from_rest(span) for one in recordings for span in one.spans)
    annotations = (Annotation.from_rest(row) for one in recordings for row in one.annotations)
    selection = Selection(Conversations(spans), annotations, Wanted(labels, span_ids))
    return Reading.of(selection.outcomes(), None, selection.notices, None)


def trace_at(recording, span):
    reading = read(recording, span_ids=[span_id(span)])
    assert reading.unreadable == []
    return reading.failures[0].trace


def the_trace(recording):
    """What is read from the recording, which must not depend on the span that is labelled."""
    traces = [trace_at(recording, span) for span in recording.spans]
    for trace in traces:
        trace.span_id = None
        assert trace == traces[0]
    return traces[0]


def why_skipped(recording):
    reading = read(recording.label())
    assert reading.failures == []
    [unreadable] = reading.unreadable
    assert unreadable.id == span_id(recording.spans[0])
    return unreadable.reason
