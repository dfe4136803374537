"""Run a rendered test on the replies that we know, before it is written anywhere."""

from phoenix2pytest.prove.proof import ProvenTest

__all__ = ["ProvenTest"]
