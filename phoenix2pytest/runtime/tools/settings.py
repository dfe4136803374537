"""Read from the options and a test's marker how its calls are to be set up."""

from functools import cached_property

import pytest

from phoenix2pytest.errors import UsageError
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.samples import marker_keywords
from phoenix2pytest.runtime.targets.function import import_named
from phoenix2pytest.runtime.tools import adapters, clock
from phoenix2pytest.runtime.tools.functions import hold_functions
from phoenix2pytest.runtime.tools.staging import Staging


class ToolSettings:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def for_test(self, item: pytest.Item) -> Staging:
        marked = marker_keywords(item)
        live = marked.get("live_tools") or []
        live = [live] if isinstance(live, str) else live
        if not isinstance(live, list | tuple | set) or not all(isinstance(n, str) for n in live):
            raise UsageError(f"{item.nodeid}: live_tools takes a tool's name or a list of names.")
        shifts = marked.get("clock", options.setting(self._config, "p2p_clock"))
        if not isinstance(shifts, bool):
            raise UsageError(f"{item.nodeid}: clock takes True or False.")
        if shifts:
            clock.check_available()
        return Staging(_names(*self._listed("p2p_live_tools"), *live), self._functions, shifts)

    @cached_property
    def _functions(self) -> list[str]:
        adapters.register()  # before the application is imported, and can keep a bound method
        folders = self._config.rootpath, self._config.invocation_params.dir
        return [
            name
            for spec in _names(*self._listed("p2p_tools"))
            for name in hold_functions(spec, import_named(spec, "the tools", *folders))
        ]

    def _listed(self, key: str) -> list[str]:
        return list(options.setting(self._config, key, []))


def _names(*lists: str) -> list[str]:
    return [name.strip() for each in lists for name in each.split(",") if name.strip()]
