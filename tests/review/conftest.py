import pytest

from tests.llm.fixtures import server  # noqa: F401


@pytest.fixture(autouse=True)
def _in_an_empty_project(pytester):
    (pytester.path / ".git").mkdir()
