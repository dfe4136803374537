"""The engine that needs no model: it writes only what the note or the trace states."""

from phoenix2pytest.engines.rules.engine import RulesEngine

__all__ = ["RulesEngine"]
