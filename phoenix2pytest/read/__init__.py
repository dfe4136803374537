"""The first stage: labelled failures from a Phoenix server (`server`) or files (`files.reader`).

A run needs only one of the two, so neither is imported here.
"""

from phoenix2pytest.read.failures import Failure, Reading, Unreadable

__all__ = ["Failure", "Reading", "Unreadable"]
