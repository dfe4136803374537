"""Decide which rows of a sheet failed, which passed, and which say neither."""

from collections.abc import Sequence

from phoenix2pytest.conversation.spans import Unusable
from phoenix2pytest.conversation.values import as_text
from phoenix2pytest.read.annotations import Annotation
from phoenix2pytest.read.files.rows import Row
from phoenix2pytest.read.vocabulary import (
    MODES,
    Meaning,
    category_of,
    doubt_about,
    spelling,
    usual_meaning,
)
from phoenix2pytest.read.wanted import ANY, Wanted

PASSED, UNDECIDED = Meaning("good", scope="reply"), Meaning("unknown")
_PASS_OR_FAIL = {"pass", "fail", "passed", "failed", "correct", "incorrect", "✅", "❌"}
_SUCCESS = "success"


class Sheet:
    def __init__(self, rows: Sequence[Row], wanted: Wanted) -> None:
        self._wanted, rows = wanted, [row for row in rows if row.is_written]
        values: dict[str, set[str]] = {}
        for row in rows:
            for heading in row.layout.others:
                values.setdefault(heading, set()).add(as_text(row.record[heading]).strip())
        self.label_columns = {
            heading
            for heading, cells in values.items()
            if wanted.names(heading) or _holds_verdicts(heading, cells - {""})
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

    def verdict(self, row: Row, given: list[Annotation]) -> Meaning:
        """Bad only if the row is wanted, and good with the scope "reply" only if it is right."""
        wanted = self._wanted
        decided = [one for one in given if wanted.meaning(one).outcome != "unknown"]
        said = [one for one in decided if one.annotator == "HUMAN"] or decided
        bad = [one for one in said if wanted.meaning(one).outcome == "bad"]
        if not bad and said:
            return PASSED if any(map(wanted.approves, said)) else Meaning("good")
        if not bad:
            meaning = self._unlabelled(row, given)
            is_sure = ANY in wanted.own or row.is_declared_bad or row.misses_its_figure()
            if meaning.outcome == "bad" and not is_sure and (doubt := doubt_about(row.note)):
                raise Unusable(doubt)
            return meaning
        if said[0] not in bad and said[0].name == row.layout.headings.get("verdict"):
            raise Unusable(
                f"{said[0].name} says {said[0].label!r}, but {bad[0].name} says {bad[0].label!r}"
            )
        if not any(map(wanted.selects, bad)):
            return Meaning("good")
        kinds = [wanted.meaning(one) for one in sorted(bad, key=wanted.selects, reverse=True)]
        named = next((kind for kind in kinds if kind.mode or kind.category), None)
        own_labels = (one for one in given if one not in decided and spelling(one.name) == "label")
        return named or Meaning("bad", category=next(map(category_of, own_labels), None))

    def _unlabelled(self, row: Row, unknown: list[Annotation]) -> Meaning:
        """With no label that is understood, a note or a reference may still show a failure."""
        wanted = self._wanted
        for remark in row.remarks:
            meaning = wanted.meaning(remark)
            if meaning.outcome == "good" or (wanted.labels and wanted.selects(remark)):
                return meaning
        if ANY in wanted.own and not unknown:
            return Meaning("bad", wanted.own[ANY])
        if wanted.labels or unknown:
            return UNDECIDED
        failed = row.remarks or row.is_declared_bad or row.misses_its_figure()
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
