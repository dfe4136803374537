"""A person's word on a failure that has no test, and so no case to hold it."""

import json
from functools import cached_property

from phoenix2pytest.case import FORMAT_VERSION, Source
from phoenix2pytest.errors import P2PError
from phoenix2pytest.fields import StrictModel
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.review.subject import Subject
from phoenix2pytest.review.word import Word
from phoenix2pytest.write import Folder

REMARKS_FOLDER = "reviewed"


class Remark(StrictModel):
    """Holds nothing of the conversation."""

    format_version: int
    word: Word
    sources: list[Source]


class Remarks:
    """One file for each reply to a conversation, in the committed suite."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def __bool__(self) -> bool:
        return bool(self._by_name)

    def on(self, occurrence: Occurrence) -> Word:
        source = occurrence.source
        names = (_file(occurrence), source.sighting, source.url or "")
        remark = next(filter(None, map(self._by_name.get, names)), None)
        # An annotation that the remark has not seen is the later word.
        is_current = remark and source.said in ("", *(one.said for one in remark.sources))
        return remark.word if remark and is_current else Word()

    def keep(self, subject: Subject, word: Word) -> None:
        remark = Remark(format_version=FORMAT_VERSION, word=word, sources=list(subject.sources))
        text = json.dumps(remark.model_dump(exclude_defaults=True), indent=2, ensure_ascii=False)
        data = f"{text}\n".encode(errors="backslashreplace")
        self._folder.write(_file(Occurrence.of(subject.failure)), data)

    def drop(self, subject: Subject) -> None:
        if self._folder.read(name := _file(Occurrence.of(subject.failure))):
            self._folder.write(name, None)

    @cached_property
    def _by_name(self) -> dict[str, Remark]:
        """By its file, and by what names its spans even if they are now redacted differently."""
        remarks: dict[str, Remark] = {}
        for file in self._folder.names():
            if file.startswith(f"{REMARKS_FOLDER}/") and file.endswith(".json"):
                remark = self._read(file)
                spans = (name for one in remark.sources for name in (one.sighting, one.url))
                remarks |= dict.fromkeys([file, *filter(None, spans)], remark)
        return remarks

    def _read(self, file: str) -> Remark:
        try:
            return Remark.model_validate(json.loads(self._folder.read(file) or b""))
        except ValueError:
            path = self._folder.root / file
            raise P2PError(f"Cannot read {path}. Restore it from git, or delete it.") from None


def _file(occurrence: Occurrence) -> str:
    return f"{REMARKS_FOLDER}/{occurrence.reply}.json"
