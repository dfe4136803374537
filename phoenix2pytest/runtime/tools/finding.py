"""Find a case's tools among the application's functions, when nothing else would hold them back."""

import gc
import inspect
import re
import sysconfig
import threading
from collections.abc import Collection
from types import FunctionType

from phoenix2pytest.runtime.tools import adapters
from phoenix2pytest.runtime.tools.functions import hold_functions, is_held
from phoenix2pytest.runtime.tools.playback import observer

_LIBRARY = re.compile(rf"(site|dist)-packages|^<|^{re.escape(sysconfig.get_path('stdlib'))}")


class ToolFinder:
    """A tool is a function of the project's own that has the tool's name and its parameters."""

    def __init__(self) -> None:
        self._sought: set[tuple[str, frozenset[str]]] = set()
        """With their parameters, since an older case may have others."""
        self._held: set[str] = set()
        self._nested: set[str] = set()
        """Those defined inside a function, of which any call may use a new copy."""
        self._lock = threading.Lock()

    def hold_tools(self, target: object) -> None:
        # Beside a known framework or --p2p-tools, a function of that name may be something else.
        if not (playback := observer()) or playback.visible or adapters.frameworks:
            return
        tools = playback.world.tool_parameters
        wanted = {(name, frozenset(parameters)) for name, parameters in tools.items()}
        with self._lock:
            new = {name for name, _ in wanted - self._sought} | (tools.keys() & self._nested)
            self._sought |= wanted
            for function in _functions_named(new) if new else ():
                name = function.__name__
                if function is not target and _takes(function, tools[name]):
                    self._held.update(hold_functions(name, function))
                    if "<locals>" in function.__qualname__:
                        self._nested.add(name)
            # Only all of the agent's tools together leave no call unseen.
            if playback.world.tools and tools.keys() <= self._held - self._nested:
                playback.found = set(tools)


def _functions_named(names: Collection[str]) -> list[FunctionType]:
    """Wherever they are kept: a framework's decorator leaves none in its module."""
    named = [one for one in gc.get_objects() if type(one) is FunctionType and one.__name__ in names]
    our_copies = {vars(one)["__wrapped__"] for one in named if is_held(one)}
    return [
        one
        for one in named
        if one not in our_copies
        and not hasattr(one, "__wrapped__")
        and not _LIBRARY.search(one.__code__.co_filename)
    ]


def _takes(function: FunctionType, parameters: Collection[str]) -> bool:
    try:
        inspect.signature(function).bind_partial(**dict.fromkeys(parameters))
    except TypeError:
        return False
    return True
