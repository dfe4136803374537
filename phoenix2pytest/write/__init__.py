"""Add proven tests to a suite, and leave the rest of it byte for byte."""

from phoenix2pytest.write.folder import Folder, Preview
from phoenix2pytest.write.suite import Suite

__all__ = ["Folder", "Preview", "Suite"]
