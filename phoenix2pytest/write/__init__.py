"""Add tests to a suite, and leave the rest of it byte for byte."""

from phoenix2pytest.write.folder import DryRunFolder, Folder
from phoenix2pytest.write.suite import Suite

__all__ = ["DryRunFolder", "Folder", "Suite"]
