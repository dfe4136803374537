"""Digests that say when two failures are the same. They only ever see redacted text.

Case files store these, so a change to what goes into one makes every old failure look new.
"""

from dataclasses import dataclass
from typing import Self

from phoenix2pytest.case import Source
from phoenix2pytest.digests import digest
from phoenix2pytest.episode import GIVEN_FIELDS
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.schema import Trace


def conversation_key(trace: Trace) -> str:
    given = trace.model_dump(include=GIVEN_FIELDS, exclude_defaults=True)
    return digest(given | ({"tool_results": trace.results} if trace.results else {}))


def reply_key(conversation: str, trace: Trace) -> str:
    calls = [(call.name, call.arguments) for call in trace.tool_calls]
    return digest(conversation, trace.llm_output, calls)


@dataclass(frozen=True, eq=False)
class Occurrence:
    """One redacted span or row that shows a failure, with its digests."""

    failure: Failure
    conversation: str
    reply: str
    source: Source

    @classmethod
    def of(cls, failure: Failure) -> Self:
        trace = failure.trace
        conversation = conversation_key(trace)
        reply = reply_key(conversation, trace)
        details = failure.details and failure.details.model_dump(exclude_defaults=True)
        examples = [trace.good_outputs, trace.other_outputs]
        source = Source(
            id=failure.id,
            span_id=trace.span_id,
            url=failure.url,
            # The next file may give the same id to another conversation, and rows change places.
            sighting=digest(reply, trace.dataset_id or trace.span_id),
            review=digest(reply, trace.failure_mode, trace.ideal_behavior, details, examples),
            noted=bool(trace.ideal_behavior or details),
            said=failure.said,
            annotation=failure.annotation if failure.url else None,
        )
        return cls(failure, conversation, reply, source)
