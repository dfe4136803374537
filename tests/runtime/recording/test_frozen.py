"""Results kept by an earlier release can still be sent."""

import json
import os
import re
from pathlib import Path

from phoenix2pytest.runtime.recording.unsent import FOLDER, upload

FROZEN = Path(__file__).parents[2] / "frozen" / "v1" / "unsent" / "capitals.json"


def test_what_is_kept_today_has_the_keys_of_format_1(suite, pytester, proxy):
    def keys(unsent):
        plan, run = unsent["plan"], unsent["runs"][0]
        evaluation = run["evaluations"][0]
        parts = unsent, plan, plan["examples"][0], run, evaluation, evaluation["result"]
        return [set(part) - {"experiment_name"} for part in parts]

    suite("@marked\ndef test_it(): pass")
    proxy.fault = lambda request: 401
    pytester.runpytest()

    [kept] = (pytester.path / FOLDER).glob("*.json")
    assert keys(json.loads(kept.read_bytes())) == keys(json.loads(FROZEN.read_bytes()))


def test_format_1_is_stored_whole(tmp_path, stored, phoenix_url):
    text = FROZEN.read_text("utf-8").replace('"capitals"', json.dumps(stored.name))
    # Phoenix takes each span once, and this server may have been sent the file before.
    text = re.sub(r'((?:trace|span)_id":")\w{12}', lambda m: m[1] + os.urandom(6).hex(), text)
    path = tmp_path / FOLDER / FROZEN.name
    path.parent.mkdir(parents=True)
    path.write_text(text, "utf-8")

    [receipt] = upload(tmp_path, phoenix_url)

    assert "recorded 4 runs and 16 scores (4 errored)" in receipt.line()
    assert not path.exists()
    [experiment] = stored.experiments
    assert stored.dataset["description"] == "Capital cities"
    assert (experiment["repetitions"], experiment["metadata"]["model"]) == (2, "small")
    runs = {(run["test"], run["repetition_number"]): run for run in stored.runs}
    assert len(runs) == 4
    right, wrong = runs["test_capital[co]", 1], runs["test_capital[au]", 2]
    assert right["input"] == {"country": "Colombia", "expected": "Bogotá"}
    assert (right["output"], right["error"]) == ({"city": "Bogotá"}, None)
    assert wrong["error"] == "AssertionError('Sydney is not the capital')"
    assert {
        name: (score["score"], score["label"], score["annotator_kind"], score["error"])
        for name, score in wrong["scores"].items()
    } == {
        "pass": (0, "fail", "CODE", None),
        "tone": (0.5, "curt", "LLM", None),
        "matches": (0, "False", "CODE", None),
        "broken": (None, None, "CODE", "ValueError('no judge')"),
    }
    [task] = stored.spans(experiment["project_name"], wrong["trace_id"])
    [evaluator] = stored.spans("evaluators", wrong["scores"]["tone"]["trace_id"])
    assert (task["status_code"], evaluator["name"]) == ("ERROR", "Evaluation: tone")
