import pytest

from tests.runtime.project import Project


@pytest.fixture
def project(pytester):
    return Project(pytester)
