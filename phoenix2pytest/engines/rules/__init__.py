"""The engine that needs no model."""

from phoenix2pytest.engines.rules.engine import RulesEngine

__all__ = ["RulesEngine"]
