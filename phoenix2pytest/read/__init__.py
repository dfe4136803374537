"""The first stage: labelled failures from a Phoenix server or from files."""

from phoenix2pytest.read.failures import Failure, Reading, Unreadable
from phoenix2pytest.read.files.reader import read_files
from phoenix2pytest.read.server import read_project, read_span

__all__ = ["Failure", "Reading", "Unreadable", "read_files", "read_project", "read_span"]
