"""Turn a candidate into Python, with the template that its strategy names."""

from phoenix2pytest.render.names import suggested_name
from phoenix2pytest.render.source import module_header, render_body, render_test

__all__ = ["module_header", "render_body", "render_test", "suggested_name"]
