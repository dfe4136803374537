"""Tool calls that a note asks for or rules out, and calls that break a tool's declaration."""

from phoenix2pytest.engines.rules.tools.arguments import stated_arguments
from phoenix2pytest.engines.rules.tools.calls import stated_call
from phoenix2pytest.engines.rules.tools.declarations import blamed_declaration, broken_declaration

__all__ = ["blamed_declaration", "broken_declaration", "stated_arguments", "stated_call"]
