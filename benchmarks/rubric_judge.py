"""The alternative: the reviewer's note, pasted into a plain rubric judge, on the same probes.

python -m benchmarks.rubric_judge --model PROVIDER/MODEL CASES.jsonl...

The judge gets the conversation, the reply with its calls, and the note as its rubric. It does not
get the recorded bad reply. Each probe is one call.
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from phoenix2pytest.episode import Episode
from phoenix2pytest.llm.chat import message
from phoenix2pytest.llm.model import Model, Models
from phoenix2pytest.material import given_to

Case = dict[str, Any]

INSTRUCTIONS = """\
Grade the output of an LLM application by a rubric. The rubric is a reviewer's note on an earlier \
answer to the same input. Reply as one line of JSON: a short `reason`, then `passes`."""


class RubricGrade(BaseModel):
    reason: str
    passes: bool


def passes(model: Model, case: Case, probe: Case) -> bool:
    episode = Episode.model_validate({k: v for k, v in case.items() if k in Episode.model_fields})
    data = {
        "input": {name: value for name, value in given_to(episode).items() if value},
        "tool_results": episode.results,
        "output": probe["output"],
        "tool_calls": probe.get("tool_calls"),
        "rubric": case.get("ideal_behavior") or f"The output shows no {case['failure_mode']}.",
    }
    asked = json.dumps({name: value for name, value in data.items() if value}, ensure_ascii=False)
    messages = [message("system", INSTRUCTIONS), message("user", asked)]
    return model.ask_for(RubricGrade, messages).passes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--concurrency", type=int, default=16)
    parser.add_argument("--model-timeout", type=float, default=120)
    options = parser.parse_args()
    cases = [json.loads(line) for file in options.files for line in file.read_bytes().splitlines()]
    probes = [(case, probe) for case in cases for probe in case["probes"]]

    with (
        Models(options.model_timeout, options.concurrency) as models,
        ThreadPoolExecutor(options.concurrency) as pool,
    ):
        model = models.open(options.model)
        verdicts = list(pool.map(lambda pair: passes(model, *pair), probes))

    graded = [(probe["bad"], passed) for (_, probe), passed in zip(probes, verdicts, strict=True)]
    for name, bad in (("catch", True), ("false alarms", False)):
        failed = [not passed for is_bad, passed in graded if is_bad == bad]
        print(f"{name:<14}{sum(failed)} of {len(failed)}  {sum(failed) / len(failed):.1%}")
    print(models.usage)


if __name__ == "__main__":
    main()
