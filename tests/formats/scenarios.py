"""Tables of failures with right and wrong replies, and a way to run a finding on them."""

from pathlib import Path

import pytest

from phoenix2pytest.engines.rules.formats.demand import holds
from phoenix2pytest.reply import Reply


def scenarios(file_name):
    text = Path(__file__).with_name(file_name).read_text(encoding="utf-8")
    for block in text.split("\n\n")[1:]:
        prompt, bad, *lines = (line.replace("\\n", "\n") for line in block.strip().splitlines())
        right, wrong, notes = ([x[2:] for x in lines if x[0] == mark] for mark in "+->")
        for note in notes:
            yield pytest.param(prompt, bad, note, right, wrong, id=note or f"no note: {bad}")


def passes(finding, trace, text):
    reply = Reply(text, world=trace)
    return all(holds(check, reply) for check in finding.checks)
