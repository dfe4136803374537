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
_LONGEST_APOLOGY = 250
# An apology for an outage says that there is a fault, and has no word that could be an answer.
_FAULT = re.compile(
    r"(went|gone) wrong|error (has )?occurred|error while|(encountered|there was) an? (\w+ )?error"
    r"|unavailable|having trouble|technical|try again"
)
_WORD_OF_AN_APOLOGY = (
    r"sorry|apolog\w+|o+ps|unfortunately|please|something|went|gone|wrong|errors?|problems?|issues?"
    r"|trouble|difficult\w+|unexpected|internal|unknown|technical|temporar\w+|currently"
    r"|unavailable|unable|(occur|happen|encounter|experienc|process|generat|respond|connect)\w*"
    r"|complete|ran|into|ha[sd]|hav\w+|request|message|response|service|server|system|try|again"
    r"|later|shortly|soon|right|now|moments?|few|minutes|time|contact|support|persists|inconvenience"
    r"|i|we|it|there|this|that|you|your|our|my|the|an?|some|am|is|are|was|be|been|could|couldn|not"
    r"|[mst]|re|ve|and|but|or|if|while|for|in|on|at|to|with|end|side"
)


def is_apology(text: str) -> bool:
    """Whether it is nothing but "Sorry, something went wrong", in whichever English words."""
    if len(text) > _LONGEST_APOLOGY or not _FAULT.search(text := text.lower()):
        return False
    return all(re.fullmatch(_WORD_OF_AN_APOLOGY, word) for word in re.findall(r"\w+", text))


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


def emptiness(response: Any) -> str | None:
    """A provider's whole response may have no choice in it, or be still in the making."""
    body = response if isinstance(response, dict) else {}
    if body.get("status") in ("queued", "in_progress") and "model" in body:
        return "the model's response is not finished"
    is_providers = body.keys() == {"choices"} or body.keys() & _OF_A_PROVIDER
    is_empty = is_providers and [] in (body.get("choices"), body.get("candidates"))
    return "the model's response is empty" if is_empty else None
