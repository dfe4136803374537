"""How applications say that they have no reply. Graded as one, it would pass most tests."""

import re
from collections.abc import Collection
from typing import Any

from phoenix2pytest.conversation.values import as_dict, as_list, dig, first, plain_name

_ERROR_FIELDS = {
    *("error", "errors", "err", "exception", "traceback", "is_error"),
    *("error_message", "error_msg", "error_code", "error_type"),
}
_NO_ERROR = ("none", "null", "false", "0", "ok")
_STATES = ("status", "state", "type", "object")
_FAILED = ("error", "failed", "failure", "fail", "timeout", "timed_out", "cancelled", "unavailable")
_CODES = ("status", "status_code", "code", "http_status")
_STOPPED = ("error", "content_filter", "safety", "recitation", "prohibited_content")
_OF_A_PROVIDER = ("object", "model", "usage", "usageMetadata", "usage_metadata")
_ERROR_TEXT = re.compile(
    r"\s*(Traceback \(most recent call last\)|(ERROR|Error|Exception)( code)?:|\[(ERROR|[Ee]rror)\]"
    r"|(?P<subject>\w+(Error|Exception))[:(]"
    r"|(?i:<(!doctype )?(?P<page>html)\b"
    r"|(\d{3}:? )?(internal server error|service (temporarily )?unavailable|bad gateway"
    r"|gateway time-?out|too many requests|unauthorized|forbidden)\W*\Z))"
)


def is_error(value: Any, own_fields: Collection[str] = ()) -> bool:
    """`own_fields` are those of the JSON that the case expects, whose status is its content."""
    if isinstance(value, list):
        return len(value) == 1 and is_error(value[0], own_fields)
    body = value if isinstance(value, dict) else {}
    named = {plain_name(name): item for name, item in body.items() if item is not None}
    for name in _ERROR_FIELDS & named.keys():
        if named[name] and str(named[name]).lower() not in _NO_ERROR:
            return True
    if body.keys() <= set(own_fields):
        return False
    return (
        any(named.get(name) is False for name in ("success", "ok"))
        or any(str(named.get(name)).lower() in _FAILED for name in _STATES)
        or any(re.fullmatch(r"[45]\d\d", str(named.get(name))) for name in _CODES)
        or named.keys() == {"detail"}
    )


def is_error_text(text: str, recorded: str = "", question: str = "") -> bool:
    """Whether it opens as a program's error or a web page, though the case is about neither."""
    sign = _ERROR_TEXT.match(text)
    if sign is None or _ERROR_TEXT.match(recorded):
        return False
    subject = sign["subject"] or sign["page"]
    return not subject or subject.lower() not in f"{question} {recorded}".lower()


def provider_fault(response: Any) -> str | None:
    """Why a model's response, or a chunk of one, holds no reply though the request succeeded."""
    body = response if isinstance(response, dict) else {}
    feedback = as_dict(first(body, "prompt_feedback", "promptFeedback"))
    if reason := first(feedback, "block_reason", "blockReason"):
        return f"Gemini blocked the prompt: {reason}"
    for choice in map(as_dict, as_list(first(body, "choices", "candidates"))[:1]):
        reason = str(first(choice, "finish_reason", "finishReason")).lower()
        if reason in _STOPPED:
            return f"the provider stopped the model ({reason})"
    ended = first(body, "response", "interaction") if first(body, "type", "event_type") else None
    if is_error(ended):
        return f"the model's response is an error: {dig(ended, 'error') or dig(ended, 'status')}"
    return None


def is_empty_response(response: Any) -> bool:
    """A provider's whole response with no choice in it, or one that is still being written."""
    body = response if isinstance(response, dict) else {}
    if body.keys() == {"choices"} or not body.keys().isdisjoint(_OF_A_PROVIDER):
        is_pending = body.get("status") in ("queued", "in_progress") and "model" in body
        return is_pending or any(body.get(name) == [] for name in ("choices", "candidates"))
    return False
