"""The engine that asks a model. A model returns data, and its tests face the same proof as any."""

from phoenix2pytest.engines.model.engine import ModelEngine

__all__ = ["ModelEngine"]
