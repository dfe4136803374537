"""An HTTP service gets the date and a session, and its tools are out of sight."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


@pytest.fixture
def service():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"68")

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies, server.option = [], f"--p2p-target=http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_the_body_may_name_the_date_and_the_session(project, service):
    project.case(time="2024-02-29T09:30:00Z")
    body = '--p2p-http-body={"q": "$question", "at": "$now", "session": "$session_id"}'

    project.run(service.option, body, "--p2p-samples=2").assert_outcomes(passed=1)

    assert {each["at"] for each in service.bodies} == {"2024-02-29T09:30:00Z"}
    assert len({each["session"] for each in service.bodies}) == 2


def test_plain_functions_say_nothing_of_a_services_calls(project, service):
    project.write("shop_tools.py", "def refund(): ...")
    project.write(
        "suite/test_it.py",
        """
        from phoenix2pytest import checks

        def test_it(ask_app):
            assert not checks.calls_tool(ask_app("Well?"), "refund")
        """,
    )

    project.run(service.option, "--p2p-tools=shop_tools").assert_outcomes(errors=1)
