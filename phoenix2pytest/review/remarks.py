"""A person's word on a failure that has no test, and so no case to hold it.

The committed suite has one file for each such reply to a conversation.
"""

import json
from collections.abc import Sequence

from phoenix2pytest.case import FORMAT_VERSION, Source
from phoenix2pytest.errors import P2PError
from phoenix2pytest.fields import StrictModel
from phoenix2pytest.plan.identity import Occurrence
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.review.word import Word
from phoenix2pytest.write import Folder


class Remark(StrictModel):
    """Holds nothing of the conversation."""

    format_version: int
    word: Word
    sources: list[Source]


class Remarks(dict[str, Remark]):
    """By file, and by what names their spans even if those are now redacted differently."""

    def __init__(self, folder: Folder) -> None:
        for file in folder.names():
            if file.startswith("reviewed/") and file.endswith(".json"):
                try:
                    remark = Remark.model_validate(json.loads(folder.read(file) or b""))
                except ValueError:
                    advice = "Restore it from git, or delete it."
                    raise P2PError(f"Cannot read {folder.root / file}. {advice}") from None
                spans = (name for one in remark.sources for name in (one.sighting, one.url))
                self.update(dict.fromkeys([file, *filter(None, spans)], remark))

    def on(self, occurrence: Occurrence) -> Word:
        source = occurrence.source
        names = (_file(occurrence), source.sighting, source.url or "")
        remark = next((self[name] for name in names if name in self), None)
        # An annotation that the remark has not seen is the later word.
        is_current = remark and source.said in ("", *(one.said for one in remark.sources))
        return remark.word if remark and is_current else Word()


def keep_remark(folder: Folder, failure: Failure, sources: Sequence[Source], word: Word) -> None:
    """An empty word removes the remark."""
    file = _file(Occurrence.of(failure))
    if word:
        remark = Remark(format_version=FORMAT_VERSION, word=word, sources=list(sources))
        text = json.dumps(remark.model_dump(exclude_defaults=True), indent=2, ensure_ascii=False)
        folder.write(file, f"{text}\n".encode(errors="backslashreplace"))
    elif folder.read(file):
        folder.write(file, None)


def _file(occurrence: Occurrence) -> str:
    return f"reviewed/{occurrence.reply}.json"
