"""Turn a candidate into Python, with the template that its strategy names."""

from phoenix2pytest.render.description import suggested_name
from phoenix2pytest.render.source import TAG_LENGTH, module_header, render_body, render_test

__all__ = ["TAG_LENGTH", "module_header", "render_body", "render_test", "suggested_name"]
