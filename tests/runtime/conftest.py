import threading

import pytest

from tests.runtime.crowd import Crowd
from tests.runtime.project import Project


@pytest.fixture
def project(pytester):
    return Project(pytester)


@pytest.fixture
def crowd():
    with Crowd() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.stopping.set()
        server.shutdown()
