"""Replaces secrets and personal data with stand-ins, before a model or a file sees them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from phoenix2pytest.redact.hits import Kind
from phoenix2pytest.redact.redactor import SETTING_KEYS, Redactor
from phoenix2pytest.redact.stand_ins import STAND_IN, Replacement

if TYPE_CHECKING:
    from phoenix2pytest.redact.redaction import Redaction

__all__ = ["SETTING_KEYS", "STAND_IN", "Kind", "Redaction", "Redactor", "Replacement"]


def __getattr__(name: str) -> Any:
    if name == "Redaction":  # It brings all the finders with it.
        return import_module(f"{__name__}.redaction").Redaction
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
