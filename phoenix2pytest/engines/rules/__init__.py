"""The engine that needs no model: it reads the note against the question and the reply."""

from phoenix2pytest.engines.rules.engine import RulesEngine, reviewers_finding

__all__ = ["RulesEngine", "reviewers_finding"]
