from tests.pipeline.conftest import _in_an_empty_project  # noqa: F401
