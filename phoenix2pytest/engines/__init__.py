"""Engines give candidates: the rules for what is stated, and a model for the rest."""

from phoenix2pytest.engines.choice import (
    ENGINE_NAMES,
    EngineName,
    Engines,
    EngineSettings,
    choose_engines,
)

__all__ = ["ENGINE_NAMES", "EngineName", "EngineSettings", "Engines", "choose_engines"]
