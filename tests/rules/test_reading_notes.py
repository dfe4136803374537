"""Which answer the rules take from a note. The notes in notes.tsv are model-written."""

from pathlib import Path

import pytest

from phoenix2pytest.engines.rules.answers import answer_findings
from phoenix2pytest.schema import Trace

_, *ROWS = Path(__file__).with_name("notes.tsv").read_text("utf-8").splitlines()


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.split("\t")[3])
def test_answer_in_the_note(row):
    mode, question, reply, note, answer = row.split("\t")
    trace = Trace(failure_mode=mode, user_prompt=question, llm_output=reply, ideal_behavior=note)

    finding = next(answer_findings(trace), None)

    assert (str(finding.checks[0].arguments[0]) if finding else "(none)") == answer
