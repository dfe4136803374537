"""Replaces secrets and personal data with stand-ins, before a model or a file sees them."""

from phoenix2pytest.redact.redactor import SETTING_KEYS, Redactor
from phoenix2pytest.redact.stand_ins import STAND_IN

__all__ = ["SETTING_KEYS", "STAND_IN", "Redactor"]
