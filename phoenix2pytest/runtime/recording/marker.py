"""What the marker, the options and the environment ask for. Imported by every pytest run.

PYTEST_DONT_REWRITE
"""

import os
from contextlib import suppress
from typing import Any

import pytest

from phoenix2pytest.errors import UsageError
from phoenix2pytest.runtime.options import is_offline

MARKER = "phoenix"
OFFICIAL_PLUGIN = "phoenix"
REPETITION = "__phoenix_repetition__"
TRACKING = "PHOENIX_TEST_TRACKING"
MESSAGE = "phoenix_message"
"""The attribute in which a report carries records, from an xdist worker too."""

_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
_DOTENV = pytest.StashKey[dict[str, str]]()


def option_of(item: pytest.Item, name: str) -> Any:
    marker = item.get_closest_marker(MARKER)
    return marker.kwargs.get(name) if marker else None


def repetition_of(item: pytest.Item) -> int | None:
    """Which repetition this is, from 0; None if the test is not repeated."""
    return item.callspec.params.get(REPETITION) if hasattr(item, "callspec") else None


def repetitions_of(item: pytest.Item) -> int:
    value, origin = option_of(item, "repetitions"), f"repetitions= of {item.nodeid}"
    if value is None:
        origin = "PHOENIX_TEST_REPETITIONS"
        value = _variable(item.config, origin) or 1
    if not str(value).isdecimal() or int(value) < 1:
        raise pytest.UsageError(f"{origin} must be a whole number of 1 or more, not {value!r}.")
    return int(value)


def evaluators_of(item: pytest.Item) -> list[Any]:
    evaluators = option_of(item, "evaluators")
    if isinstance(evaluators, list | tuple):
        return list(evaluators)
    return [] if evaluators is None else [evaluators]


def dataset_of(item: pytest.Item) -> str:
    return str(
        _variable(item.config, "PHOENIX_TEST_DATASET")
        or item.config.getini("phoenix_dataset")
        or option_of(item, "dataset")
        or item.nodeid.partition("::")[0].removesuffix(".py")
        or item.path.stem
    )


def is_rehearsal(config: pytest.Config) -> bool:
    """Whether this run says nothing about the application, and so has no place in its history."""
    listing = any(config.getoption(name, False) for name in ("collectonly", "setuponly"))
    return listing or is_offline(config)


def is_tracking(config: pytest.Config) -> bool:
    value = _variable(config, TRACKING) or "on"
    if value.lower() not in (*_YES, *_NO):
        raise pytest.UsageError(f"{TRACKING} must be true or false, not {value!r}.")
    return value.lower() in _YES


def _variable(config: pytest.Config, name: str) -> str:
    """From the environment, else from the `.env` in which the sender also looks for the server."""
    if _DOTENV not in config.stash:
        from phoenix2pytest.project import variables_in

        config.stash[_DOTENV] = {}
        with suppress(UsageError):  # the sender reports a file that cannot be read
            config.stash[_DOTENV] = variables_in(config.rootpath / ".env")
    return os.environ.get(name, config.stash[_DOTENV].get(name, "")).strip()
