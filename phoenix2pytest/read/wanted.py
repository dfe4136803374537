"""What a run was asked to read, and what labels mean then."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import unquote

from phoenix2pytest.conversation.spans import moment
from phoenix2pytest.errors import UsageError
from phoenix2pytest.read.annotations import Annotation
from phoenix2pytest.read.vocabulary import (
    MODES,
    NO,
    YES,
    Meaning,
    category_of,
    is_praise,
    spelling,
    usual_meaning,
)
from phoenix2pytest.schema import FAILURE_MODE_VALUES, FailureMode

ANY = "*"
_ID_FORMS = {
    "node": re.compile(r"[?&]selectedSpanNodeId=([\w%=-]+)"),
    "span": re.compile(r"(?:^(?:0x)?|/spans/)([0-9a-f]{16})(?:$|[/?#])", re.IGNORECASE),
    "trace": re.compile(r"(?:^(?:0x)?|/|TraceId=)([0-9a-f]{32})(?:$|[/?#&])", re.IGNORECASE),
}


@dataclass
class Wanted:
    labels: Sequence[str] = ()
    """The values of `--label`: modes, labels, annotation names, NAME:LABEL, NAME:* and X=MODE."""
    ids: Sequence[str] = ()
    """When given, only these spans and traces are read, labelled or not."""
    since: datetime | None = None
    limit: int | None = None

    def __post_init__(self) -> None:
        self.since = moment(self.since) if self.since else None
        self.modes: set[FailureMode] = set()
        self.own: dict[str, FailureMode | None] = {}
        for option in self.labels:
            written, mapped, mode = option.rpartition("=") if "=" in option else (option, "", "")
            name, colon, last = (part.strip() for part in written.rpartition(":"))
            label = f"{spelling(name)}:{ANY}" if colon and last == ANY else spelling(written)
            if not label or (mapped and spelling(mode) not in MODES):
                raise UsageError(
                    f"--label {option!r} must be LABEL, NAME:LABEL or NAME:*, with or without "
                    f"=MODE, where MODE is one of {', '.join(FAILURE_MODE_VALUES)}."
                )
            if not mapped and label in FAILURE_MODE_VALUES:
                self.modes.add(MODES[label])
            else:
                self.own[label] = MODES[spelling(mode)] if mapped else self.own.get(label)

    @property
    def only_mode(self) -> FailureMode | None:
        modes = self.modes | set(self.own.values())
        return modes.pop() if len(modes) == 1 else None

    def names(self, name: str) -> bool:
        """Whether an option may be about the annotation or column with this name."""
        name = spelling(name)
        return any(own == name or own.startswith((f"{name}_", f"{name}:")) for own in self.own)

    def meaning(self, annotation: Annotation) -> Meaning:
        usual = usual_meaning(annotation)
        options = self._options_taking(annotation, usual)
        if not options:
            return usual
        mode = next(filter(None, map(self.own.get, options)), usual.mode)
        return Meaning("bad", mode, category=None if mode else category_of(annotation))

    def selects(self, annotation: Annotation) -> bool:
        usual = usual_meaning(annotation)
        if self._options_taking(annotation, usual):
            return True
        return usual.outcome == "bad" and (not self.labels or usual.mode in self.modes)

    def approves(self, annotation: Annotation) -> bool:
        return self.meaning(annotation).is_approval_by(annotation)

    def _options_taking(self, annotation: Annotation, usual: Meaning) -> list[str]:
        """The most particular first."""
        if not self.own:
            return []
        name, label = spelling(annotation.name), spelling(annotation.label)
        keys = [f"{name}_{label}", label]
        remark = not (label or annotation.scored or is_praise(annotation.explanation))
        if usual.outcome == "bad" or (usual.outcome == "unknown" and (remark or label in YES)):
            keys += [name, f"{name}:{ANY}", ANY]
        elif usual.outcome == "unknown" and label and label not in NO:
            keys += [f"{name}:{ANY}", ANY]
        return [key for key in keys if key in self.own]


def ids_in(reference: str) -> dict[str, str]:
    """The ids in what people paste after `--span` and `--trace`, by kind, the most exact first.

    A node is a span under the id that only Phoenix knows.
    """
    matches = ((kind, form.search(reference.strip())) for kind, form in _ID_FORMS.items())
    return {kind: unquote(m[1]) if kind == "node" else m[1].lower() for kind, m in matches if m}
