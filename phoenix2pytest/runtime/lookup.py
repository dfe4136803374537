"""Find the case that a test's `p2p` marker names."""

import os
import re
from contextlib import suppress
from pathlib import Path

import pytest

from phoenix2pytest.case import CASES_FOLDER, Case, load_case
from phoenix2pytest.errors import P2PError

_CASE = pytest.StashKey[Case | None]()
_FOLDERS = pytest.StashKey[list[Path]]()


def case_of(item: pytest.Item) -> Case | None:
    """None if no marker names a case. Raises P2PError if its file is missing or broken."""
    if _CASE not in item.stash:
        case_id = _case_id(item)
        item.stash[_CASE] = None if case_id is None else load_case(_locate(case_id, item))
    return item.stash[_CASE]


def suite_of(item: pytest.Item) -> Path:
    """The folder that holds the test's `cases`, or else the test itself."""
    with suppress(P2PError):  # the test reports that itself
        if case_id := _case_id(item):
            return _locate(case_id, item).parent.parent
    return item.path.parent


def _case_id(item: pytest.Item) -> str | None:
    for marker in item.iter_markers("p2p"):
        case_id = marker.args[0] if marker.args else marker.kwargs.get("case_id")
        if case_id is None:
            continue
        if not isinstance(case_id, str) or not re.fullmatch(r"[^/\\\0]+", case_id):
            raise P2PError(f"The p2p marker takes a case id as a string, not {case_id!r}.")
        return case_id
    return None


def _locate(case_id: str, item: pytest.Item) -> Path:
    name = f"{case_id}.json"
    for folder in item.path.parents:
        if os.path.isfile(path := folder / CASES_FOLDER / name):
            return path

    # The test was moved away from its cases.
    found = [folder / name for folder in _case_folders(item.config)]
    found = [path for path in found if os.path.isfile(path)]
    if not found:
        raise P2PError(
            f"The case file {CASES_FOLDER}/{name} is missing: it is not beside {item.path.name},"
            f" above it, or anywhere in {item.config.rootpath}. Restore it from version control;"
            f" the {CASES_FOLDER} folder has to be committed with the tests."
        )
    if any(load_case(path) != load_case(found[0]) for path in found[1:]):
        raise P2PError(
            f"The case {case_id} has differing files: {', '.join(map(str, found))}."
            f" Put the right one in a {CASES_FOLDER} folder beside {item.path.name}."
        )
    return found[0]


def _case_folders(config: pytest.Config) -> list[Path]:
    if _FOLDERS not in config.stash:
        config.stash[_FOLDERS] = []
        for folder, children, files in os.walk(config.rootpath):
            wanted = (name for name in children if name[0] != "." and name != "node_modules")
            children[:] = [] if "pyvenv.cfg" in files else sorted(wanted)
            if CASES_FOLDER in children:
                config.stash[_FOLDERS].append(Path(folder, CASES_FOLDER))
    return config.stash[_FOLDERS]
