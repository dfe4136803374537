"""Find a case's tools among the application's functions, when nothing else would hold them back."""

import gc
import inspect
import re
import sysconfig
import threading
from collections.abc import Collection
from types import FunctionType

from phoenix2pytest.runtime.tools import adapters
from phoenix2pytest.runtime.tools.functions import hold_functions
from phoenix2pytest.runtime.tools.playback import observer

_LIBRARY = re.compile(rf"(site|dist)-packages|^<|^{re.escape(sysconfig.get_path('stdlib'))}")


class ToolFinder:
    """A tool is a function of the project's own that has the tool's name and its parameters."""

    def __init__(self) -> None:
        self._sought: set[str] = set()
        self._held: set[str] = set()
        self._lock = threading.Lock()

    def hold_tools(self, target: object) -> None:
        # Beside a known framework or --p2p-tools, a function of that name may be something else.
        if not (playback := observer()) or playback.visible or adapters.frameworks:
            return
        tools = playback.world.tool_parameters
        with self._lock:
            if new := tools.keys() - self._sought:
                self._sought |= new
                for function in _functions_named(new):
                    name = function.__name__
                    if function is not target and _takes(function, tools[name]):
                        self._held.update(hold_functions(name, function))
        # Only all of the agent's tools together show that it runs in this process.
        if playback.world.tools and tools.keys() <= self._held:
            playback.visible |= self._held


def _functions_named(names: Collection[str]) -> list[FunctionType]:
    """Wherever they are kept: a framework's decorator leaves none in its module."""
    return [
        each
        for each in gc.get_objects()
        if type(each) is FunctionType
        and each.__name__ in names
        and not hasattr(each, "__wrapped__")
        and not _LIBRARY.search(each.__code__.co_filename)
    ]


def _takes(function: FunctionType, parameters: Collection[str]) -> bool:
    try:
        inspect.signature(function).bind_partial(**dict.fromkeys(parameters))
    except TypeError:
        return False
    return True
