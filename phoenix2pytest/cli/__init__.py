"""The `phoenix2pytest` command."""

from phoenix2pytest.cli.commands import app, main

__all__ = ["app", "main"]
