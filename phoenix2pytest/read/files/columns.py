"""Which column of a sheet holds what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

from phoenix2pytest.errors import UsageError
from phoenix2pytest.read.files.exports import is_export
from phoenix2pytest.read.right_replies import RIGHT_REPLY_NAMES
from phoenix2pytest.read.vocabulary import REMARK, spelling
from phoenix2pytest.schema import Trace


def _joined(prefixes: Sequence[str], words: Sequence[str]) -> list[str]:
    return ["_".join(pair) for pair in product(prefixes, words)]


_QUESTIONS = ("prompt", "question", "input", "query")
_REPLIES = ("output", "response", "reply", "answer")
_SPEAKERS = ("actual", "model", "llm", "bot", "chatbot", "ai", "assistant", "agent", "generated")
_REVIEWERS = ("human", "expert", "reviewer", "manual", "final", "overall")
_NOTES = ("note", "notes", "explanation", "critique", "comment", "comments")
_VERDICTS = ("verdict", "pass_fail", "outcome", "judgment", "judgement", "grade", "result")
_DEMO_COLUMNS = ("source", "demo_featured", "origin")

# A field's own name comes first, then these in order.
HEADINGS: dict[str, Sequence[str]] = dict.fromkeys(Trace.model_fields, ()) | {
    "user_prompt": (
        *_QUESTIONS,
        *_joined(("user", "customer", "input", "inputs"), (*_QUESTIONS, "message", "messages")),
        *("inputs", "request", "instruction", "user"),
    ),
    "llm_output": (
        *_REPLIES[:-1],
        *_joined((*_SPEAKERS, "predicted", "output", "outputs"), (*_REPLIES, "message")),
        *("prediction", "completion", "generation", "outputs"),
        *("answer", "assistant"),  # beside any of the above, `answer` is the right one
    ),
    "conversation": (
        *("messages", "conversation", "conversations", "conversation_messages", "transcript"),
        *("turns", "dialogue", "chat"),
    ),
    "failure_mode": (
        *("failure_modes", "failure_category", "failure_type", "error_type", "error_category"),
        *("axial_code", "axial_codes", "axial_coding"),
    ),
    "label": _joined(_REVIEWERS, ("label",)),
    "verdict": (
        *_joined(_REVIEWERS, _VERDICTS),
        *_VERDICTS,
        *("pass", "passed", "correct", "is_correct", "correctness", "acceptable"),
        *("fail", "failed", "is_failure"),
    ),
    "ideal_behavior": (
        *("ideal_behaviour", *_NOTES, "expected_behavior", "expected_behaviour"),
        *_joined((*_REVIEWERS, "review", "annotation", "open_code", "open_coding"), _NOTES),
        *("open_code", "open_codes", "open_coding", "failure_reason", "reason", "reasoning"),
    ),
    "reference": (*RIGHT_REPLY_NAMES, *_joined(("reference_outputs",), _REPLIES)),
    "documents": ("retrieved_contexts", "retrieval_context", "contexts", "context"),
    "system_prompt": ("system", "system_message"),
    "history": ("chat_history", "conversation_history"),
    "span_id": ("context_span_id",),
    "trace_id": ("context_trace_id",),
}


@dataclass(frozen=True)
class Headings:
    headings: dict[str, str]
    """By field."""
    others: list[str]
    """Those that stand for no field."""

    @property
    def has_replies(self) -> bool:
        fields = self.headings.keys()
        return fields >= {"user_prompt", "llm_output"} or "conversation" in fields

    def is_own(self, field: str) -> bool:
        """Whether the column has the field's own name, and so holds just what the field means."""
        return spelling(self.headings.get(field, "")) == field


class Columns:
    """The values of `--column FIELD=HEADING`, and the usual headings for the other fields."""

    def __init__(self, chosen: Mapping[str, str] | None = None) -> None:
        self.chosen = {spelling(field): heading for field, heading in (chosen or {}).items()}
        if unknown := sorted(self.chosen.keys() - HEADINGS.keys()):
            raise UsageError(
                f"--column knows no field {unknown[0]!r}. The fields are: {', '.join(HEADINGS)}."
            )
        self.layout = cache(self._match)

    def is_header(self, cells: list[str]) -> bool:
        headings = dict.fromkeys(cell.strip() for cell in cells)
        return (len(cells) > 1 and self.layout(tuple(headings)).has_replies) or is_export(headings)

    def _match(self, headings: tuple[str, ...]) -> Headings:
        free = {spelling(heading): heading for heading in headings if heading.strip()}
        found = {
            field: free.pop(spelling(heading))
            for field, heading in self.chosen.items()
            if spelling(heading) in free
        }
        for name, heading in list(free.items()):
            if (short := spelling(REMARK.sub("", heading))) not in free:
                free[short] = free.pop(name)
        # Beside a span id, a column called `id` is more likely a row number than a dataset id.
        own_id = ("id",) if "span_id" not in free or "source" in free else ()
        for field, usual in (HEADINGS | {"dataset_id": own_id}).items():
            present = [name for name in (field, *usual) if name in free]
            if present and field not in self.chosen:
                found[field] = free.pop(present[0])
        return Headings(found, [h for name, h in free.items() if name not in _DEMO_COLUMNS])
