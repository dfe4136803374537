"""Run a rendered test on the replies that we know, before it is written anywhere."""

from phoenix2pytest.prove.proof import ProvenTest
from phoenix2pytest.prove.search import proven_test

__all__ = ["ProvenTest", "proven_test"]
