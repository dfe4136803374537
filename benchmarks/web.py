"""Latency of the web page with the rules and ten clients, beside that of its health route."""

import http.client
import json
import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from phoenix2pytest.demo import load_dataset

CLIENTS = 10
REQUESTS = 500
TOKEN = "benchmark"
REVIEW = '{"demands": [{"form": "must say", "text": "two years"}]}'


@contextmanager
def server() -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        command = [sys.executable, "-m", "uvicorn", "phoenix2pytest.web:app", "--log-level=error"]
        with subprocess.Popen(
            [*command, f"--fd={listener.fileno()}"],
            pass_fds=[listener.fileno()],
            env=os.environ | {"P2P_ENGINE": "rules", "P2P_API_TOKEN": TOKEN},
        ) as process:
            try:
                yield listener.getsockname()[1]
            finally:
                process.terminate()


def fetch(port: int, path: str, body: str | None, accept: str = "application/json") -> bytes:
    """With `http.client`, because a heavier client would take the server's CPU."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        headers = {"accept": accept, "authorization": f"Bearer {TOKEN}"}
        connection.request("POST" if body else "GET", path, body and body.encode(), headers)
        response = connection.getresponse()
        if response.status != 200:
            raise RuntimeError(f"{path} answered {response.status}: {response.read()!r}")
        return response.read()


def milliseconds(port: int, path: str, bodies: Sequence[str | None], accept: str) -> list[float]:
    def one(number: int) -> float:
        start = time.perf_counter()
        fetch(port, path, bodies[number % len(bodies)], accept)
        return (time.perf_counter() - start) * 1000

    with ThreadPoolExecutor(CLIENTS) as clients:
        return list(clients.map(one, range(REQUESTS)))


def main() -> None:
    traces = [failure.trace.model_dump_json() for failure in load_dataset()]
    with server() as port:
        preview = json.loads(fetch(port, "/generate", traces[0]))["id"]
        rows: list[tuple[str, str, Sequence[str | None], str]] = [
            ("health (baseline)", "/health", [None], "application/json"),
            ("home page", "/", [None], "text/html"),
            ("try a reply", f"/previews/{preview}/0/try", ['{"reply": "Two"}'], "application/json"),
            ("review a row", f"/previews/{preview}/0/regenerate", [REVIEW], "text/html"),
            ("generate, JSON", "/generate", traces, "application/json"),
            ("generate, HTML", "/generate", traces, "text/html"),
        ]
        print(f"{CLIENTS} clients, {REQUESTS} requests a row, {os.cpu_count()} cores")
        print(f"{'':18}{'p50 ms':>8}{'p95 ms':>8}{'p95 / baseline':>16}")
        baseline = 0.0
        for name, path, bodies, accept in rows:
            times = milliseconds(port, path, bodies, accept)
            p95 = statistics.quantiles(times, n=20)[-1]
            baseline = baseline or p95
            print(f"{name:18}{statistics.median(times):8.1f}{p95:8.1f}{p95 / baseline:16.1f}")


if __name__ == "__main__":
    main()
