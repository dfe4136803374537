"""From collected tests to datasets and examples, and which old examples may go."""

import hashlib
import os
import subprocess
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pytest

from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.lookup import case_if_readable
from phoenix2pytest.runtime.recording import marker
from phoenix2pytest.runtime.recording.evaluators import name_of
from phoenix2pytest.runtime.recording.records import DatasetExample, ExperimentPlan
from phoenix2pytest.runtime.recording.values import to_json

FILTERS = ("keyword", "markexpr", "deselect", "ignore", "ignore_glob", "lf", "stepwise")
# CI checks out a commit, not its branch.
_BRANCH_VARIABLES = ("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME")

Places = dict[pytest.Item, tuple[ExperimentPlan, DatasetExample]]


def place_tests(items: Sequence[pytest.Item], session_id: str) -> Places:
    """Give each test its plan and its example. Repetitions of a case share one example."""
    by_dataset = defaultdict(list)
    for item in sorted(items, key=lambda item: marker.repetition_of(item) or 0):
        by_dataset[marker.dataset_of(item)].append(item)
    config = items[0].config
    git_sha = _git(config.rootpath, "rev-parse", "--verify", "HEAD")
    name = options.setting(config, "p2p_experiment") or _default_name(config, git_sha, session_id)
    places: Places = {}
    for dataset, members in by_dataset.items():
        examples = _examples(members)
        metadata = _agreed(members, dataset, "experiment_metadata") or {}
        if not isinstance(metadata, Mapping):
            raise pytest.UsageError(f"experiment_metadata= of dataset {dataset} must be a mapping.")
        plan = ExperimentPlan(
            id=hashlib.sha256(ascii((session_id, dataset)).encode()).hexdigest()[:16],
            started=datetime.now(UTC),
            dataset=dataset,
            dataset_description=_agreed(members, dataset, "dataset_description"),
            experiment_name=name,
            experiment_description=_agreed(members, dataset, "experiment_description"),
            experiment_metadata=({"git_sha": git_sha} if git_sha else {}) | dict(metadata),
            repetitions=1 + (marker.repetition_of(members[-1]) or 0),
            examples=list({example.id: example for example in examples.values()}.values()),
        )
        places |= {item: (plan, example) for item, example in examples.items()}
    return places


def inputs_of(item: pytest.Item) -> dict[str, Any]:
    case = case_if_readable(item)
    return ({"question": case.trace.user_prompt} if case else {}) | marker.parameters_of(item)


def files_of_whole_suite(
    session: pytest.Session, collectors: Collection[pytest.CollectReport], found: int
) -> list[str] | None:
    """The files that were collected, or None if any part of the suite may have been left out."""
    config = session.config
    given = {(config.invocation_params.dir / argument).resolve() for argument in config.args}
    testpaths = {(config.rootpath / path).resolve() for path in config.getini("testpaths")}
    whole = (
        config.args_source == pytest.Config.ArgsSource.TESTPATHS
        or config.rootpath.resolve() in given
        or (testpaths and testpaths <= given)
    )
    if (
        not whole
        or any(config.getoption(name, None) for name in FILTERS)
        or len(session.items) < found  # another plugin dropped some
        or not all(report.passed for report in collectors)
    ):
        return None
    return sorted({report.nodeid.partition("::")[0] for report in collectors})


def _examples(items: Sequence[pytest.Item]) -> dict[pytest.Item, DatasetExample]:
    examples: dict[str, DatasetExample] = {}
    taken: dict[tuple[str, int | None], int] = defaultdict(int)
    result = {}
    for item in items:
        example_id = _example_id(item)
        # pytest gives ("a-b", "c") and ("a", "b-c") the same id when two decorators make them.
        taken[key := (example_id, marker.repetition_of(item))] += 1
        if taken[key] > 1:
            example_id += f"#{taken[key]}"
        if example_id not in examples:
            examples[example_id] = _example(item, example_id)
        result[item] = examples[example_id]
    return result


def _example_id(item: pytest.Item) -> str:
    # Not `item.nodeid`, to which xdist may have added a group.
    prefix = f"{item.parent.nodeid}::" if item.parent else ""
    if (repetition := marker.repetition_of(item)) is None:
        return prefix + item.name
    function, _, ids = item.name.partition("[")
    tokens = ids.removesuffix("]").split("-")
    if (token := marker.repetition_id(repetition)) in tokens:
        tokens.remove(token)
    return prefix + function + (f"[{'-'.join(tokens)}]" if tokens else "")


def _example(item: pytest.Item, example_id: str) -> DatasetExample:
    metadata: dict[str, Any] = {"pytest_nodeid": item.nodeid}
    if evaluators := marker.evaluators_of(item):
        metadata["evaluators"] = [name_of(evaluator) for evaluator in evaluators]
    span_id, reference = None, {}
    if case := case_if_readable(item):
        span_id = next((source.span_id for source in case.sources if source.span_id), None)
        metadata |= {"failure_mode": case.trace.failure_mode, "bad_reply": case.trace.llm_output}
        if case.trace.ideal_behavior:
            reference["note"] = case.trace.ideal_behavior
    return DatasetExample(
        id=example_id,
        input=to_json(inputs_of(item) or {"nodeid": example_id}, open_objects=False),
        output=to_json(reference),
        metadata=to_json(metadata),
        span_id=span_id,
    )


def _agreed(items: Sequence[pytest.Item], dataset: str, option: str) -> Any:
    """The one value that the dataset's markers give for an option."""
    given = [(item, to_json(marker.option_of(item, option))) for item in items]
    given = [(item, value) for item, value in given if value is not None]
    for item, value in given:
        if value != given[0][1]:
            raise pytest.UsageError(
                f"{given[0][0].nodeid} and {item.nodeid} give dataset {dataset} "
                f"different values for {option}=."
            )
    return given[0][1] if given else None


def _default_name(config: pytest.Config, git_sha: str | None, session_id: str) -> str:
    if not git_sha:
        return f"pytest {session_id[:7]}"
    checked_out = _git(config.rootpath, "branch", "--show-current")
    branch = checked_out or next(filter(None, map(os.environ.get, _BRANCH_VARIABLES)), "")
    return f"{branch} {git_sha[:7]}".strip()


def _git(root: Path, *arguments: str) -> str | None:
    command = ["git", *arguments]
    try:
        output = subprocess.check_output(command, cwd=root, stderr=subprocess.DEVNULL)
        return os.fsdecode(output).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
