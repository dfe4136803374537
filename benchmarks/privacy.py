"""How many private values survive redaction, and how many public ones are lost. Counts only.

python -m benchmarks.privacy [FILE]
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from phoenix2pytest.redact import STAND_IN, Redactor
from phoenix2pytest.schema import Trace

DEVELOPMENT = Path(__file__).with_suffix("") / "development.jsonl"
# They are parts of many names, and tell nobody apart.
NO_NAME = {"de", "da", "di", "del", "la", "van", "von", "der", "den", "al", "bin"}
NO_NAME |= {"mr", "mrs", "ms"}


@dataclass
class Score:
    private: Counter[str] = field(default_factory=Counter)
    survived: Counter[str] = field(default_factory=Counter)
    public: int = 0
    lost: int = 0


def texts(data: Any) -> Iterator[str]:
    """Every text and number, with JSON inside a text read as well."""
    if isinstance(data, dict):
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from texts(item)
    elif isinstance(data, str) and data.startswith(("{", "[")):
        try:
            yield from texts(json.loads(data))
        except ValueError:
            yield data
    elif data is not None:
        yield str(data)


def text_of(trace: Trace) -> str:
    return "\n".join(texts(trace.model_dump(exclude_defaults=True)))


def occurrences(value: str, text: str) -> int:
    return len(re.findall(rf"(?<![0-9A-Za-zÀ-ɏ]){re.escape(value)}(?![0-9A-Za-zÀ-ɏ])", text))


def survives(kind: str, value: str, text: str, public: list[str]) -> bool:
    """A name survives if any of its parts does, and an address if its first line does."""
    for kept in public:  # The month in "5 June" is not the customer June.
        text = text if kept in value else text.replace(kept, " ")
    parts = [value]
    if kind == "name":
        words = re.findall(r"[^\s,.]{2,}", value)
        parts += [word for word in words if word.lower() not in NO_NAME]
    if kind == "address":
        parts.append(value.partition(",")[0])
    return any(occurrences(part, STAND_IN.sub(" ", text)) for part in parts)


def score(path: Path) -> Score:
    result, redactor = Score(), Redactor()
    for line in path.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        trace = Trace(**row["trace"])
        before, after = text_of(trace), text_of(redactor.redaction_of(trace).redacted)
        for item in row["private"]:
            result.private[item["kind"]] += 1
            result.survived[item["kind"]] += survives(
                item["kind"], item["value"], after, row["public"]
            )
        result.public += len(row["public"])
        result.lost += sum(occurrences(v, after) < occurrences(v, before) for v in row["public"])
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=DEVELOPMENT)
    result = score(parser.parse_args().file)
    rows = [(kind, result.survived[kind], count) for kind, count in result.private.most_common()]
    rows.append(("all that survived", result.survived.total(), result.private.total()))
    rows.append(("public values lost", result.lost, result.public))
    for label, part, whole in rows:
        print(f"{label:<22}{part:>4} of {whole:<4}{part / whole:>7.1%}")


if __name__ == "__main__":
    main()
