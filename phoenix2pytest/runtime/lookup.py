"""Find what a test's `p2p` marker and the options name: its case, and the application's code."""

import difflib
import importlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import pytest
from pydantic import Field, PositiveInt, StrictBool, ValidationError

from phoenix2pytest.case import CASES_FOLDER, Case, load_case
from phoenix2pytest.errors import P2PError, UsageError
from phoenix2pytest.fields import StrictModel, problem_in
from phoenix2pytest.runtime.reporting.text import users_traceback

T = TypeVar("T")

KNOWN = pytest.StashKey[dict[object, Any]]()
"""What has been worked out for a test or a run. A test's is dropped when it ends."""


class Marker(StrictModel):
    """The arguments of a test's `p2p` markers. None leaves the matter to the options."""

    case_id: str | None = Field(default=None, pattern=r"^[^/\\\x00]+$")
    samples: PositiveInt | None = None
    min_passes: PositiveInt | None = None
    live_tools: list[str] | str | None = None
    clock: StrictBool | None = None


def remembered(work_out: Callable[[Any], T]) -> Callable[[pytest.Item | pytest.Config], T]:
    def recall(owner: pytest.Item | pytest.Config) -> T:
        known: dict[object, T] = owner.stash.setdefault(KNOWN, {})
        # Threads that get here together must share one value.
        return known[recall] if recall in known else known.setdefault(recall, work_out(owner))

    return recall


@remembered
def marker_of(item: pytest.Item) -> Marker:
    given: dict[str, Any] = {}
    for marker in reversed(list(item.iter_markers("p2p"))):  # the nearest outranks the others
        if len(marker.args) > 1:
            raise UsageError(f"{item.nodeid}: the p2p marker takes one case id, and keywords.")
        given |= dict(zip(["case_id"], marker.args, strict=False)) | dict(marker.kwargs)
    try:
        return Marker.model_validate(given)
    except ValidationError as error:
        raise UsageError(f"{item.nodeid}: in the p2p marker, {problem_in(error)}.") from None


@remembered
def case_of(item: pytest.Item) -> Case | None:
    """None if no marker names a case. Raises P2PError if its file is missing or broken."""
    return load_case(path) if (path := _case_file(item)) else None


def case_if_readable(item: pytest.Item) -> Case | None:
    with suppress(P2PError):  # the test reports that itself
        return case_of(item)
    return None


def suite_of(item: pytest.Item) -> Path:
    """The folder that holds the test's `cases`, or else the test itself."""
    with suppress(P2PError):
        if path := _case_file(item):
            return path.parent.parent
    return item.path.parent


@remembered
def _case_file(item: pytest.Item) -> Path | None:
    if not (case_id := marker_of(item).case_id):
        return None
    name = f"{CASES_FOLDER}/{case_id}.json"
    for folder in item.path.parents:
        if os.path.isfile(path := folder / name):
            return path
    # The test was moved away from its cases.
    found = [folder / name for folder in _suites(item.config) if os.path.isfile(folder / name)]
    if not found:
        raise P2PError(
            f"The case file {name} is missing: it is not beside {item.path.name}, above it, or"
            f" anywhere in {item.config.rootpath}. Restore it from version control; the"
            f" {CASES_FOLDER} folder has to be committed with the tests."
        )
    if any(load_case(path) != load_case(found[0]) for path in found[1:]):
        raise P2PError(
            f"The case {case_id} has differing files: {', '.join(map(str, found))}."
            f" Put the right one in a {CASES_FOLDER} folder beside {item.path.name}."
        )
    return found[0]


@remembered
def _suites(config: pytest.Config) -> list[Path]:
    found = []
    for folder, children, files in os.walk(config.rootpath):
        wanted = (name for name in children if name[0] != "." and name != "node_modules")
        children[:] = [] if "pyvenv.cfg" in files else sorted(wanted)
        if CASES_FOLDER in children:
            found.append(Path(folder))
    return found


def import_named(config: pytest.Config, spec: str, role: str) -> object:
    """What `package.module` or `package.module:name` stands for."""
    owner, _, path = spec.partition(":")
    if str(config.rootpath) not in sys.path:
        sys.path.insert(0, str(config.rootpath))
    if (here := str(config.invocation_params.dir)) not in sys.path:
        sys.path.append(here)  # tests that are kept elsewhere take the rootdir with them
    try:
        found: object = importlib.import_module(owner)
    except (Exception, SystemExit, pytest.skip.Exception) as error:  # noqa: BLE001
        if isinstance(error, ModuleNotFoundError) and f"{owner}.".startswith(f"{error.name}."):
            raise UsageError(
                f"Cannot import {role} {spec}: there is no module {error.name} in"
                f" {config.rootpath} or on sys.path. For a src layout, set pytest's pythonpath."
            ) from None
        raise UsageError(f"Importing {role} {spec} failed:\n{users_traceback(error)}") from None
    for name in filter(None, path.split(".")):
        if not hasattr(found, name):
            near = difflib.get_close_matches(name, dir(found), n=1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            raise UsageError(f"Cannot find {role} {spec}: {owner} has no {name!r}.{hint}")
        found, owner = getattr(found, name), f"{owner}.{name}"
    return found
