"""Decide which rows of a sheet failed, which passed, and which say neither."""

from collections.abc import Sequence

from phoenix2pytest.conversation.spans import Unusable
from phoenix2pytest.conversation.values import as_text
from phoenix2pytest.read.annotations import Annotation
from phoenix2pytest.read.files.rows import Row
from phoenix2pytest.read.labels import ANY, Labels
from phoenix2pytest.read.verdicts import is_approval
from phoenix2pytest.read.vocabulary import (
    MODES,
    Meaning,
    category_of,
    is_praise,
    spelling,
    usual_meaning,
)

PASSED, UNDECIDED = Meaning("good", scope="reply"), Meaning("unknown")
_PASS_OR_FAIL = {"pass", "fail", "passed", "failed", "correct", "incorrect", "✅", "❌"}
_SUCCESS = "success"


class Sheet:
    def __init__(self, rows: Sequence[Row], labels: Labels) -> None:
        self._labels = labels
        values: dict[str, set[str]] = {}
        for row in rows:
            for heading in row.others:
                values.setdefault(heading, set()).add(as_text(row.record[heading]).strip())
        self.label_columns = {
            heading
            for heading, cells in values.items()
            if labels.names(heading) or _holds_verdicts(heading, cells - {""})
        }
        judging = {
            spelling(heading)
            for row in rows
            for field, heading in row.layout.headings.items()
            if field in ("verdict", "label", "failure_mode", "ideal_behavior")
        }
        if not self.label_columns and judging <= {"reason"}:
            # DeepEval's verdict. Beside a person's word, it may only say that the application ran.
            self.label_columns = {heading for heading in values if spelling(heading) == _SUCCESS}
        self.ignored = [heading for heading in values if heading not in self.label_columns]

    def labels_of(self, row: Row) -> list[Annotation]:
        return row.annotations(self.label_columns)

    def verdict(self, row: Row) -> Meaning:
        """Bad only if the row is wanted, and good with the scope "reply" only if it is right."""
        labels, given = self._labels, self.labels_of(row)
        decided = [one for one in given if labels.meaning(one).outcome != "unknown"]
        said = [one for one in decided if one.annotator == "HUMAN"] or decided
        bad = [one for one in said if labels.meaning(one).outcome == "bad"]
        if not bad and said:
            approved = any(is_approval(one, labels.meaning(one)) for one in said)
            return PASSED if approved else Meaning("good")
        if not bad:
            return self._unlabelled(row, given)
        if said[0] not in bad and said[0].name == row.layout.headings.get("verdict"):
            raise Unusable(
                f"{said[0].name} says {said[0].label!r}, but {bad[0].name} says {bad[0].label!r}"
            )
        if not any(map(labels.selects, bad)):
            return Meaning("good")
        kinds = [labels.meaning(one) for one in sorted(bad, key=labels.selects, reverse=True)]
        named = next((kind for kind in kinds if kind.mode or kind.category), None)
        own_labels = (one for one in given if one not in decided and spelling(one.name) == "label")
        return named or Meaning("bad", category=next(map(category_of, own_labels), None))

    def _unlabelled(self, row: Row, unknown: list[Annotation]) -> Meaning:
        """With no label that is understood, a note or a reference may still show a failure."""
        labels, remark = self._labels, row.remark
        if remark and is_praise(remark.explanation):
            return Meaning("good")
        if remark and labels and labels.selects(remark):
            return labels.meaning(remark)
        if ANY in labels.own and not unknown:
            return Meaning("bad", labels.own[ANY])
        if labels or unknown:
            return UNDECIDED
        failed = remark or row.is_declared_bad or row.misses_its_figure()
        return Meaning("bad") if failed else UNDECIDED


def _holds_verdicts(heading: str, cells: set[str]) -> bool:
    """A column named after a mode, one of passes and fails, or one such as `thumbs: down`."""
    name, values = spelling(heading), set(map(spelling, cells))
    if name in MODES or (values <= _PASS_OR_FAIL and values - {"failed"}):
        return True
    # `condition: bad` may describe the question, so other words need a heading that judges.
    meanings = [usual_meaning(Annotation(heading, cell)) for cell in cells]
    return (
        name != _SUCCESS
        and bool(cells)
        and all(one.scope != "topic" or one == Meaning("bad") for one in meanings)
    )
