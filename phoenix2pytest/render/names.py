"""Names for test functions."""

import re

from phoenix2pytest.candidate import Candidate
from phoenix2pytest.checks.language.words import fold
from phoenix2pytest.redact import STAND_IN

_MAX_LENGTH = 55


def suggested_name(candidate: Candidate) -> str:
    """From the behaviour, never from the conversation, which may name someone."""
    plain = re.sub(r"'", "", fold(STAND_IN.sub("", candidate.name)))
    name = "_".join(re.findall(r"[a-z0-9]+", plain)).removeprefix("test_")
    if len(name) > _MAX_LENGTH:
        name = name[: _MAX_LENGTH + 1].rpartition("_")[0]
    return f"test_{name or candidate.strategy}"
