from pathlib import Path

import pytest

from phoenix2pytest.engines.rules.formats.demand import essential
from phoenix2pytest.engines.rules.formats.reading import demands_in

LINES = Path(__file__).with_name("demands.txt").read_text(encoding="utf-8").splitlines()
ROWS = [line.split(" =>") for line in LINES if line and not line.startswith("#")]


def spelled(check):
    options = [f"{name}={value}".replace("\n", "\\n") for name, value in check.options.items()]
    words = [check.function, *map(str, check.arguments), *options]
    if check.expect in ("true", "false"):
        return "not " * (check.expect == "false") + " ".join(words)
    return " ".join([*words, check.expect, str(check.value)])


@pytest.mark.parametrize(("instruction", "expected"), ROWS, ids=[row[0][:50] for row in ROWS])
def test_instruction_is_read_as(instruction, expected):
    # A system prompt is all instruction, so only a question can hold mere narration.
    speaker = "system" if expected else "user"
    demands = demands_in(instruction.replace("\\n", "\n"), speaker)

    found = set(map(spelled, essential(demand for demand in demands if demand.firm)))

    assert found == set(filter(None, expected.strip().split("; ")))
