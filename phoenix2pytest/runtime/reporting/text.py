"""Make text from traces and applications safe for a terminal and for XML."""

import re
import traceback
from pathlib import Path

# Control characters, the marks that reorder a line, and what XML or UTF-8 cannot hold.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_MACHINERY = re.compile(r"[/\\](_pytest|pluggy|asyncio|importlib|concurrent)[/\\]|^<frozen ")
_RUNTIME = str(Path(__file__).parent.parent)


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def on_one_line(text: str, limit: int) -> str:
    text = printable(" ".join(text.split()))
    return text if len(text) <= limit else f"{text[:limit]} …"


def is_users(filename: str) -> bool:
    return not (filename.startswith(_RUNTIME) or _MACHINERY.search(filename))


def users_traceback(error: BaseException) -> str:
    """Python's own traceback, without the frames of pytest and of this plugin."""
    shown = traceback.TracebackException.from_exception(error)
    shown.stack[:] = [frame for frame in shown.stack if is_users(frame.filename)]
    return "".join(shown.format()).rstrip()
