"""Which labels were asked for, and what they mean then."""

from collections.abc import Iterable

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


class Labels:
    """The values of `--label`: modes, labels, annotation names, NAME:LABEL, NAME:* and X=MODE."""

    def __init__(self, options: Iterable[str] = ()) -> None:
        self.modes: set[FailureMode] = set()
        self.own: dict[str, FailureMode | None] = {}
        for option in options:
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

    def __bool__(self) -> bool:
        return bool(self.modes or self.own)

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
        return usual.outcome == "bad" and (not self or usual.mode in self.modes)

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
