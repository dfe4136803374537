"""A loopback proxy that makes a real Phoenix slow, silent or broken, for tests and benchmarks."""

import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, Self

import httpx

Fault = Literal["hang", "drop", "lose reply"] | int | None
"""`drop` closes the connection unanswered, `lose reply` does so after Phoenix has acted, and a
number is a status to answer with."""


class UnreliableProxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, upstream: str, *, latency: float = 0.0) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.latency = latency
        self.fault: Callable[[str], Fault] = lambda request: None
        """Decides the fate of a request such as `POST /v1/experiment_evaluations`."""
        self.requests: list[str] = []
        self.headers_seen: list[dict[str, str]] = []
        self.upstream = httpx.Client(base_url=upstream, timeout=120)
        self.closing = threading.Event()
        self.lock = threading.Lock()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()
        self.upstream.close()

    def handle_error(self, *_: Any) -> None:
        """Clients that give up are expected."""

    def fail_after(self, runs: int, fault: Fault) -> None:
        """Let everything through until this many runs have been posted, and nothing after."""
        self.fault = lambda _: fault if self.count("POST", "/runs") > runs else None

    def count(self, method: str, ending: str) -> int:
        return sum(each.startswith(method) and each.endswith(ending) for each in self.requests)


class _Handler(BaseHTTPRequestHandler):
    server: UnreliableProxy
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with proxy.lock:
            proxy.requests.append(request := f"{self.command} {self.path.partition('?')[0]}")
            proxy.headers_seen.append(headers)
            fault = proxy.fault(request)
        if fault == "hang":
            proxy.closing.wait()
        time.sleep(proxy.latency)
        if isinstance(fault, int):
            self._answer(httpx.Response(fault, text="from the proxy"))
        elif fault is None:
            self._answer(self._forward(body, headers))
        else:
            if fault == "lose reply":
                self._forward(body, headers)
            self.close_connection = True

    do_POST = do_GET

    def log_message(self, *_: Any) -> None:
        pass

    def _forward(self, body: bytes, headers: dict[str, str]) -> httpx.Response:
        return self.server.upstream.request(self.command, self.path, content=body, headers=headers)

    def _answer(self, response: httpx.Response) -> None:
        self.send_response(response.status_code)
        for name in ("content-type", "x-phoenix-server-version"):
            if name in response.headers:
                self.send_header(name, response.headers[name])
        self.send_header("content-length", str(len(response.content)))
        self.end_headers()
        self.wfile.write(response.content)
