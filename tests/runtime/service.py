"""An HTTP application that answers as it is told, and shows how many calls it had at once."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PATIENCE_SECONDS = 20


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.headers = self.headers
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        status, headers, answer = self.server.serve(body)
        self.send_response(status)
        for name, value in {"content-type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((answer if isinstance(answer, str) else json.dumps(answer)).encode())

    def log_message(self, *arguments):
        pass


def echo(question):
    return 200, {}, {"answer": f"Re: {question}"}


class Service(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/chat"
        self.bodies, self.asked, self.under_way, self.most_at_once = [], [], 0, 0
        self.gathers = 1
        """No call is answered until so many have been under way at once."""
        self.respond = echo
        self.stopping = threading.Event()
        self._changed = threading.Condition()

    @property
    def body(self):
        return self.bodies[-1]

    def answers(self, body, status=200, kind="application/json", headers=()):
        self.respond = lambda question: (status, {"content-type": kind, **dict(headers)}, body)

    def serve(self, body):
        question = body.get("question") or body.get("messages", [{}])[-1].get("content")
        with self._changed:
            self.bodies.append(body)
            self.asked.append(question)
            self.under_way += 1
            self.most_at_once = max(self.most_at_once, self.under_way)
            self._changed.notify_all()
            self._changed.wait_for(lambda: self.most_at_once >= self.gathers, PATIENCE_SECONDS)
        try:
            self.stopping.wait(0.02)  # so that calls which are made together meet
            return self.respond(question)
        finally:
            with self._changed:
                self.under_way -= 1

    def handle_error(self, request, client_address):
        pass  # a client that has given up


def asking(count, *, failing=(), mark=""):
    """The source of tests that each expect the echo of a question of their own."""
    return "import pytest\n" + "".join(
        f"{mark}\ndef test_{n}(ask_app):\n"
        f"    assert ask_app('q{n}') == {'nothing' if n in failing else f'Re: q{n}'!r}\n"
        for n in range(count)
    )
