import json
from collections import Counter

import pytest

from phoenix2pytest.demo import load_dataset
from phoenix2pytest.demo.dataset import DATASET, MORE_MODES
from phoenix2pytest.schema import FAILURE_MODE_VALUES
from scripts.ingest_demo_dataset import VALID_FAILURE_MODES, validate_dataset

ROW = {
    "id": "a",
    "source": "synthetic",
    "failure_mode": "wrong_reasoning",
    "user_prompt": "What is 2 + 2?",
    "llm_output": "5",
}


def test_dataset_passes_validate_dataset():
    assert validate_dataset(json.loads(DATASET.read_bytes())) == []
    assert validate_dataset(json.loads(MORE_MODES.read_bytes())) == []


def test_dataset_has_the_promised_traces():
    rows = json.loads(DATASET.read_bytes())["traces"]

    assert Counter(row["failure_mode"] for row in rows) == {
        "hallucination": 13,
        "format_break": 10,
        "wrong_reasoning": 8,
        "refusal_bug": 8,
        "off_topic_drift": 6,
        "stale_real_time_data": 6,
    }
    sources = Counter(row["source"] for row in rows)
    assert sources == {"synthetic": 35, "real": 15, "real-harvested": 1}


def test_every_mode_has_one_featured_failure_that_needs_no_model():
    featured = [failure.trace.failure_mode for failure in load_dataset() if failure.featured]

    assert sorted(featured) == sorted(FAILURE_MODE_VALUES) == sorted(VALID_FAILURE_MODES)


def test_ids_and_questions_are_unique_across_both_files():
    failures = load_dataset()

    assert len({failure.id for failure in failures}) == len(failures)
    assert len({failure.trace.user_prompt for failure in failures}) == len(failures)


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ([], "one or more objects"),
        (["text"], "one or more objects"),
        ([ROW, ROW], "duplicate id a"),
        ([ROW | {"id": ["a"]}], "id must be text"),
        ([ROW | {"failure_mode": "rudeness"}], "not 'rudeness'"),
        ([ROW | {"source": "guessed"}], "source must be one of"),
        ([ROW | {"llm_output": " "}], "trace 1 (a): llm_output"),
        ([ROW | {"promt": "typo"}], "promt"),
        ([ROW | {"source": "real"}], "must not hold one"),
        ([ROW | {"source": "real-harvested"}], "needs its origin"),
        ([ROW | {"good_outputs": ["4"]}], "good_outputs cannot be ingested"),
        ([ROW | {"id": name, "demo_featured": True} for name in "ab"], "2 traces of"),
    ],
)
def test_validate_dataset_names_the_problem(rows, problem):
    [found] = validate_dataset({"traces": rows})

    assert problem in found
