"""Parse Python from any thread."""

import ast
import threading
from typing import Any

# Before Python 3.11.8, two threads that parse at once can fail with a SystemError.
_LOCK = threading.RLock()


def parse(source: str | bytes, filename: str = "<unknown>", mode: str = "exec") -> Any:
    with _LOCK:
        return ast.parse(source, filename, mode)
