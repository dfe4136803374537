"""From collected tests to datasets and examples, and which old examples may go."""

import os
import subprocess
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from phoenix2pytest.digests import digest
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.recording import marker
from phoenix2pytest.runtime.recording.evaluators import name_of
from phoenix2pytest.runtime.recording.records import DatasetExample, ExperimentPlan, Json
from phoenix2pytest.runtime.recording.values import to_json

if TYPE_CHECKING:
    from phoenix2pytest.case import Case

FILTERS = ("keyword", "markexpr", "deselect", "ignore", "ignore_glob", "lf", "stepwise")
_PER_DATASET = ("dataset_description", "experiment_description", "experiment_metadata")
# CI checks out a commit, not its branch.
_BRANCH_VARIABLES = ("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME")

Places = dict[pytest.Item, tuple[ExperimentPlan, DatasetExample]]


def place_tests(items: Sequence[pytest.Item], session_id: str) -> Places:
    """Give each test its plan and its example. Repetitions of a case share one example."""
    by_dataset = defaultdict(list)
    for item in sorted(items, key=lambda item: marker.repetition_of(item) or 0):
        by_dataset[marker.dataset_of(item)].append(item)
    config = items[0].config
    commit, branch = _checked_out(config.rootpath)
    name = f"{branch} {commit[:7]}".strip() if commit else f"pytest {session_id[:7]}"
    places: Places = {}
    for dataset, members in by_dataset.items():
        about_data, about_run, metadata = (_agreed(members, dataset, key) for key in _PER_DATASET)
        if not isinstance(metadata := metadata or {}, Mapping):
            raise pytest.UsageError(f"experiment_metadata= of dataset {dataset} must be a mapping.")
        examples = _examples(members)
        plan = ExperimentPlan(
            id=digest(session_id, dataset),
            started=datetime.now(UTC).isoformat(),
            dataset=dataset,
            dataset_description=about_data and str(about_data),
            experiment_name=str(options.setting(config, "p2p_experiment", name)),
            experiment_description=about_run and str(about_run),
            experiment_metadata=({"git_sha": commit} if commit else {}) | dict(metadata),
            repetitions=1 + (marker.repetition_of(members[-1]) or 0),
            examples=list({example["id"]: example for example in examples.values()}.values()),
        )
        places |= {item: (plan, example) for item, example in examples.items()}
    return places


def inputs_of(item: pytest.Item) -> Json:
    question = {"question": case.trace.user_prompt} if (case := _case_of(item)) else {}
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return question | {key: value for key, value in parameters.items() if key != marker.REPETITION}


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
    by_id: dict[str, DatasetExample] = {}
    taken, by_item = Counter[tuple[str, int | None]](), {}
    for item in items:
        # pytest gives ("a-b", "c") and ("a", "b-c") the same id when two decorators make them.
        taken[key := (_example_id(item), marker.repetition_of(item))] += 1
        example_id = f"{key[0]}#{taken[key]}" if taken[key] > 1 else key[0]
        by_item[item] = by_id.setdefault(example_id, _example(item, example_id))
    return by_item


def _example_id(item: pytest.Item) -> str:
    # Not `item.nodeid`, to which xdist may have added a group.
    prefix = f"{item.parent.nodeid}::" if item.parent else ""
    function, _, ids = item.name.partition("[")
    tokens = ids.removesuffix("]").split("-")
    if (repetition := f"phxrep{marker.repetition_of(item)}") not in tokens:
        return prefix + item.name
    tokens.remove(repetition)
    return prefix + function + (f"[{'-'.join(tokens)}]" if tokens else "")


def _example(item: pytest.Item, example_id: str) -> DatasetExample:
    metadata: Json = {"pytest_nodeid": item.nodeid}
    if evaluators := marker.evaluators_of(item):
        metadata["evaluators"] = [name_of(evaluator) for evaluator in evaluators]
    span_id, note = None, None
    if case := _case_of(item):
        span_id = next((source.span_id for source in case.sources if source.span_id), None)
        metadata |= {"failure_mode": case.trace.failure_mode, "bad_reply": case.trace.llm_output}
        note = case.trace.ideal_behavior
    return DatasetExample(
        id=example_id,
        input=to_json(inputs_of(item) or {"nodeid": example_id}, open_objects=False),
        output={"note": note} if note else {},
        metadata=metadata,
        span_id=span_id,
    )


def _case_of(item: pytest.Item) -> "Case | None":
    if not options.is_ours(item):
        return None
    from phoenix2pytest.runtime.lookup import case_if_readable

    return case_if_readable(item)


def _agreed(items: Sequence[pytest.Item], dataset: str, option: str) -> Any:
    """The one value that the dataset's markers give for an option."""
    values = ((item, to_json(marker.option_of(item, option))) for item in items)
    given = [(item.nodeid, value) for item, value in values if value is not None]
    for test, value in given:
        if value != given[0][1]:
            raise pytest.UsageError(
                f"{given[0][0]} and {test} give dataset {dataset} different values for {option}=."
            )
    return given[0][1] if given else None


def _checked_out(root: Path) -> tuple[str, str]:
    """The commit and the branch. Both are empty outside a repository."""
    command = ["git", "rev-parse", "HEAD", "--abbrev-ref", "HEAD"]
    try:
        output = subprocess.check_output(command, cwd=root, stderr=subprocess.DEVNULL)
        commit, branch = os.fsdecode(output).split()
    except (OSError, ValueError, subprocess.CalledProcessError):
        return "", ""
    if branch == "HEAD":
        branch = next(filter(None, map(os.environ.get, _BRANCH_VARIABLES)), "")
    return commit, branch
