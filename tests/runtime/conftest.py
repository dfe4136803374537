import threading

import pytest

from tests.runtime.project import Project
from tests.runtime.service import Service


@pytest.fixture
def project(pytester):
    return Project(pytester)


@pytest.fixture
def service():
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.stopping.set()
        server.shutdown()
