"""Replaces secrets and personal data with stand-ins, before a model or a file sees them."""

from phoenix2pytest.redact.redactor import SAFE_PARAMETERS, SETTING_KEYS, Redactor

__all__ = ["SAFE_PARAMETERS", "SETTING_KEYS", "Redactor"]
