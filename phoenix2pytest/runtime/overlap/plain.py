"""Which tests may run early without anyone being able to tell. In doubt, a test takes its turn."""

import inspect
from collections.abc import Callable, Iterator
from dis import opmap
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import pytest

from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.recording import marker

_PURE_MODULES = ("phoenix2pytest.checks", "re", "json", "math")
_REACHING_OUT = {
    *("print", "input", "open", "breakpoint", "exec", "eval"),
    *("globals", "setattr", "delattr", "__import__"),
}
_SHARING = {opmap[name] for name in ("IMPORT_NAME", "STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR")}
_INERT_MARKS = {
    *("p2p", options.JUDGED_MARKER, marker.MARKER),
    *("parametrize", "skip", "xfail", "timeout", "flaky"),
}
_HOOKS = ("runtest_protocol", "runtest_setup", "runtest_call", "pyfunc_call", "runtest_teardown")


def plain_body(item: pytest.Item) -> Callable[..., object] | None:
    """The test's function, if it uses nothing but `ask_app`, the checks and constants."""
    function = getattr(item, "obj", None)
    if not (type(item) is pytest.Function and type(function) is FunctionType):
        return None
    code, fixtures, given = function.__code__, _fixtures(item), _parameters(item).items()
    constants = {name: value for name, value in given if name not in fixtures and _is_pure(value)}
    wanted = {name: constants.get(name) for name in code.co_varnames[: code.co_argcount]}
    is_special = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR | inspect.CO_GENERATOR
    if code.co_flags & is_special or code.co_freevars or code.co_kwonlyargcount:
        return None
    if wanted.keys() - constants.keys() != {"ask_app"} or "ask_app" in fixtures:
        return None
    for each in _nested(code):
        if not (_SHARING.isdisjoint(each.co_code[::2]) and _REACHING_OUT.isdisjoint(each.co_names)):
            return None
        # Names that start with @ come from pytest's rewriting of assertions.
        names = (name for name in each.co_names if name[0] != "@")
        if not all(_is_pure(function.__globals__.get(name)) for name in names):
            return None
    return partial(function, **wanted)


def obstacle(item: pytest.Item) -> str:
    """What has to happen in the test's turn before its body can run. Empty if nothing."""
    for name, fixture in _fixtures(item).items():
        if fixture.scope == "function" or name in _parameters(item):
            return f"the fixture {name} is set up for each test"
    for name in _HOOKS:
        for hook in getattr(item.ihook, f"pytest_{name}").get_hookimpls():
            if _is_projects_own(hook.function):
                return f"the project's pytest_{name} hook may skip or prepare each test"
    is_official = item.config.pluginmanager.has_plugin(marker.OFFICIAL_PLUGIN)
    if is_official and item.get_closest_marker(marker.MARKER) and marker.is_tracking(item.config):
        return "Phoenix's own plugin times and traces each test (-p no:phoenix hands that to ours)"
    if item.config.getoption("forked", False) or item.get_closest_marker("forked"):
        return "each runs in a process of its own"
    return ""


def share_set_up(one: pytest.Item, other: pytest.Item) -> bool:
    """Whether pytest and its plugins will change nothing between the two."""
    fixtures = _fixtures(one)
    outlive_module = all(each.scope == "session" for each in fixtures.values())
    is_in_scope = one.parent is other.parent or outlive_module
    return is_in_scope and fixtures == _fixtures(other) and _marks(one) == _marks(other)


def _marks(item: pytest.Item) -> list[object]:
    """Those that a plugin may act on. Of the marker for Phoenix, only its presence counts."""
    marks = item.iter_markers()
    active = [one for one in marks if one.name not in _INERT_MARKS or not one.kwargs.get("run", 1)]
    return [*active, item.get_closest_marker(marker.MARKER) is None]


def _fixtures(item: pytest.Item) -> dict[str, "pytest.FixtureDef[Any]"]:
    """Those that run code of someone else's."""
    # pytest has no public way to a test's fixtures before it has set them up.
    found = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    return {
        name: last
        for name, (*_, last) in found.items()
        if last.func.__name__ != "get_direct_param_fixture_func"
        and not (name == "ask_app" and last.func.__module__.startswith("phoenix2pytest."))
    }


def _parameters(item: pytest.Item) -> dict[str, object]:
    return item.callspec.params if hasattr(item, "callspec") else {}


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _is_pure(value: object) -> bool:
    if isinstance(value, tuple | frozenset):
        return all(map(_is_pure, value))
    if isinstance(value, ModuleType):
        return value.__name__ in _PURE_MODULES
    if isinstance(value, FunctionType):
        return value.__module__.startswith("phoenix2pytest.checks.")
    return isinstance(value, str | int | float | None)


def _is_projects_own(hook: Callable[..., object]) -> bool:
    """An installed plugin goes by marks and fixtures, which are compared."""
    if hook.__module__.startswith(("_pytest.", "phoenix2pytest.")):
        return False
    file = getattr(getattr(hook, "__code__", None), "co_filename", "")
    return "site-packages" not in file and "dist-packages" not in file
