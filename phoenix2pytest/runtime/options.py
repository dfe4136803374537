"""The plugin's options. Each has an ini key of the same name, which the command line overrides.

PYTEST_DONT_REWRITE
"""

from contextlib import suppress
from types import CodeType
from typing import Any

import pytest

from phoenix2pytest.errors import UsageError

DEFAULT_TIMEOUT = 120.0
DEFAULT_CONCURRENCY = 10
_LONGEST_TIMEOUT = 1_000_000  # timers overflow on some systems
_TARGET_KEYS = ("p2p_target", "p2p_model", "p2p_replay", "p2p_verify")
JUDGED_MARKER = "p2p_judged"

_VALUED = (
    ("p2p_target", "TARGET", "the application: package.module:function, or the URL of a service"),
    ("p2p_model", "PROVIDER/MODEL", "ask a bare model, such as gemini/... or anthropic/..."),
    ("p2p_samples", "N", "run each test N times, with fresh calls (default: 1)"),
    ("p2p_min_passes", "K", "how many of the samples must pass (default: all)"),
    ("p2p_timeout", "SECONDS", f"the limit for each call (default: {DEFAULT_TIMEOUT:g})"),
    ("p2p_concurrency", "N", f"calls at once (default: {DEFAULT_CONCURRENCY}; 1 for a function)"),
    ("p2p_baseline", "FILE", "say what changed since the run that wrote this JSON report"),
    ("p2p_experiment", "NAME", "the name of the experiments in Phoenix (default: branch, commit)"),
    ("p2p_http_body", "JSON", 'the request body, such as {"q": "$question", "past": "$history"}'),
    ("p2p_http_reply", "PATH", "where the reply is in the response, such as data.0.answer"),
)
_SWITCHES = (
    ("p2p_replay", "answer with the recorded bad reply: every test must fail"),
    ("p2p_verify", "check the tests: each must fail on its bad replies and pass on its right ones"),
    ("p2p_clock", "shift the clock to the case's recorded time during each call"),
)
_REPEATABLE = (
    ("p2p_report", "FILE", "write the results as JSON, or as Markdown if FILE ends in .md"),
    ("p2p_http_header", "HEADER", "a request header, such as 'Authorization: Bearer $APP_TOKEN'"),
    ("p2p_tools", "MODULE", "plain functions that are tools, to be answered from the case"),
    ("p2p_live_tools", "NAME", "a tool that really runs, or * for all"),
)
_COUNTS = ("p2p_samples", "p2p_min_passes", "p2p_concurrency")
_CHOSEN = pytest.StashKey[dict[str, Any]]()


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def declare(parser: pytest.Parser) -> None:
    group = parser.getgroup("phoenix2pytest")
    for key, metavar, text in _VALUED:
        group.addoption(flag(key), metavar=metavar, help=text)
        # A native TOML table refuses a number for a string key. Before 8.4, there are only strings.
        kind: Any = "int" if key in _COUNTS else "float" if key == "p2p_timeout" else None
        parser.addini(key, text, kind if pytest.version_tuple >= (8, 4) else None, default=None)
    for key, metavar, text in _REPEATABLE:
        group.addoption(flag(key), action="append", metavar=metavar, help=f"{text} (repeatable)")
        parser.addini(key, text, type="linelist")
    text = "show private data in failure reports; the judge and Phoenix still get stand-ins"
    group.addoption("--p2p-unredacted", action="store_true", help=text)
    for key, text in _SWITCHES:
        group.addoption(flag(key), action="store_true", help=text)
        parser.addini(key, text, type="bool", default=False)


def setting(config: pytest.Config, key: str, default: Any = None) -> Any:
    """An option's value. A blank one, as from an unset variable in CI, counts as not given."""
    value = config.getoption(key) or _ini(config, key)
    return default if value in (None, "", []) else value


def count(config: pytest.Config, key: str, default: int) -> int:
    value = setting(config, key, default)
    if not str(value).strip().isdecimal() or int(value) < 1:
        raise UsageError(f"{flag(key)} must be a whole number of at least 1, not {value!r}.")
    return int(value)


def concurrency(config: pytest.Config) -> int:
    return count(config, "p2p_concurrency", DEFAULT_CONCURRENCY)


def timeout(config: pytest.Config) -> float:
    value = setting(config, "p2p_timeout", DEFAULT_TIMEOUT)
    with suppress(ValueError):
        if 0 < float(value) <= _LONGEST_TIMEOUT:
            return float(value)
    limits = f"above 0 and up to {_LONGEST_TIMEOUT:,}"
    raise UsageError(f"--p2p-timeout must be a number of seconds {limits}, not {value!r}.")


def chosen_targets(config: pytest.Config) -> dict[str, Any]:
    """The targets that the command line names, or else those that the ini file names."""
    if _CHOSEN not in config.stash:
        given = {key: value for key in _TARGET_KEYS if (value := config.getoption(key))}
        config.stash[_CHOSEN] = given or {k: v for k in _TARGET_KEYS if (v := _ini(config, k))}
    return config.stash[_CHOSEN]


def check(config: pytest.Config) -> None:
    timeout(config)
    if len(chosen := chosen_targets(config)) > 1:
        names = map(flag, chosen) if any(map(config.getoption, chosen)) else chosen
        raise UsageError(f"{' and '.join(names)} each say what to ask. Keep one of them.")


def wants_details(config: pytest.Config) -> bool:
    return any(setting(config, key) for key in ("p2p_report", "p2p_baseline"))


def is_offline(config: pytest.Config) -> bool:
    """The cases give the replies, so no application, judge or Phoenix is called."""
    return not chosen_targets(config).keys().isdisjoint(("p2p_replay", "p2p_verify"))


def overrides_fixture(config: pytest.Config) -> bool:
    return is_offline(config) or any(config.getoption(key) for key in _TARGET_KEYS)


def uses_fixture(item: pytest.Item, name: str) -> bool:
    return name in getattr(item, "fixturenames", ())


def is_ours(item: pytest.Item) -> bool:
    # A suite may have an unrelated fixture named ask_app.
    has_target = uses_fixture(item, "p2p_target") or uses_fixture(item, "_p2p_configured")
    asks = has_target and uses_fixture(item, "ask_app")
    return asks or item.get_closest_marker("p2p") is not None


def code_of(item: pytest.Item) -> CodeType | None:
    return getattr(getattr(item, "function", None), "__code__", None)


def _ini(config: pytest.Config, key: str) -> Any:
    try:
        return config.getini(key)
    except (TypeError, ValueError, pytest.UsageError) as error:
        raise pytest.UsageError(f"{key}: {error}") from None
