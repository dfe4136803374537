"""Turn failures labelled in Arize Phoenix into pytest tests.

PYTEST_DONT_REWRITE: or pytest warns when a script imports this package and then runs pytest.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phoenix2pytest.api import generate
    from phoenix2pytest.errors import P2PError
    from phoenix2pytest.report import CaseResult, Report

__all__ = ["CaseResult", "P2PError", "Report", "generate"]

# pytest imports this package in every run, so the generator is loaded only on first use.
_HOMES = {"generate": "api", "P2PError": "errors", "CaseResult": "report", "Report": "report"}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
