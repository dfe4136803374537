"""What a failed call means: whether to wait, to give up on one request, or to stop."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from enum import Enum
from typing import Any


class Fault(Enum):
    """Each value is the remedy that the user is shown."""

    KEY = "Check the API key or credentials."
    MODEL = "Check the model id, the address, and that the key may use this model."
    QUOTA = "The quota is used up. Run again once it is back, or choose another model."
    RATE = "The rate limit or quota did not lift. Run again later, or with a lower concurrency."
    SERVER = "The server keeps failing. Run again later."
    CONNECTION = "Check the address, and that the server is running."
    SILENCE = "If the model is just slow, raise the timeout."
    REQUEST = "Check that the model and the server support this kind of request."
    LENGTH = "Choose a model that takes more, or raise a local server's context length."
    CONTENT = "The request was filtered."


class CallFailed(Exception):
    def __init__(self, fault: Fault, detail: str, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.fault = fault
        self.retry_after = retry_after


# Providers put several causes under one status, and tell them apart only in the body.
_NO_QUOTA = re.compile(r"insufficient_quota|PerDay|per-day|limit: 0\b|\"quotaValue\": \"0\"")
_BAD_KEY = re.compile(r"API_KEY_|API key not valid|FAILED_PRECONDITION")
_NO_CREDIT = re.compile(r"credit balance|usage limits")
_TOO_LONG = re.compile(
    r"context.(length|size|window|limit)|token count|maximum (model|prompt) length"
    r"|(prompt|input|request)( is)? too (long|large)",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content.?(filter|policy)|flagged", re.IGNORECASE)
_RETRY_DELAY = re.compile(r"\"retryDelay\": \"(\d+(?:\.\d+)?)s\"")


def refusal(status: int, headers: Mapping[str, str], body: Any) -> CallFailed:
    """Read an error response. `body` is its JSON, or else its text."""
    text = json.dumps(body)
    detail = f"HTTP {status}: {_message(body)}"
    return CallFailed(_fault(status, text), detail, _retry_after(headers, text))


@contextmanager
def reading_a_response() -> Iterator[None]:
    """A proxy's sign-in page, say, comes with status 200."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise CallFailed(Fault.SERVER, "the response is not that of a model's API") from error


def _fault(status: int, body: str) -> Fault:
    if status == 429:
        if "Request too large" in body:  # than a minute's whole allowance, so waiting is no use
            return Fault.LENGTH
        return Fault.QUOTA if _NO_QUOTA.search(body) else Fault.RATE
    if status in (400, 403) and _FILTERED.search(body):
        return Fault.CONTENT
    if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(body)):
        return Fault.LENGTH
    if status == 401 or (status == 400 and _BAD_KEY.search(body)):
        return Fault.KEY
    if status == 402 or (status == 400 and _NO_CREDIT.search(body)):
        return Fault.QUOTA
    if status in (400, 422):
        return Fault.REQUEST
    return Fault.SERVER if status == 408 or status >= 500 else Fault.MODEL


def _message(body: Any) -> str:
    match body:
        case {"metadata": {"raw": inner}}:  # a router passes on what its provider said
            return _message(inner)
        case [inner] | {"error": inner} | {"message": inner} | {"detail": inner}:
            return _message(inner)
        case _:
            return str(body or "no explanation")


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    delays = [float(seconds) for seconds in _RETRY_DELAY.findall(body)]
    if header := headers.get("retry-after"):
        with suppress(ValueError):
            if header[0].isdigit():
                delays.append(float(header))
            else:
                delays.append(parsedate_to_datetime(header).timestamp() - time.time())
    return max(delays, default=None)
