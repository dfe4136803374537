"""Run a real Phoenix server on loopback, for the tests, the benchmarks and `make phoenix`."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from scripts.environments import environment

REQUIREMENTS = {
    "20": ("arize-phoenix==20.26.1", "opentelemetry-sdk<1.46"),
    "12": ("--exclude-newer=2025-12-01", "arize-phoenix==12.19.0"),
}
START_TIMEOUT_SECONDS = 300
# Phoenix binds its gRPC collector to every interface, and has no setting that turns it off.
WITHOUT_GRPC = """
from phoenix.server.grpc_server import GrpcServer
from phoenix.server.main import main

async def stay_off(self): ...

GrpcServer.__aenter__ = stay_off
main()
"""
OFFLINE = {
    "PHOENIX_TELEMETRY_ENABLED": "false",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
}


def install(version: str = "20") -> Path:
    return environment(f"phoenix-{version}", *REQUIREMENTS[version])


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def phoenix_server(
    folder: Path,
    *,
    version: str = "20",
    port: int | None = None,
    settings: Mapping[str, str] | None = None,
) -> Iterator[str]:
    """Start a server that keeps its data and log in `folder`, and yield its base URL."""
    port = port or free_port()
    folder.mkdir(parents=True, exist_ok=True)
    variables = {
        **{name: value for name, value in os.environ.items() if not name.startswith("PHOENIX_")},
        **OFFLINE,
        "PHOENIX_HOST": "127.0.0.1",
        "PHOENIX_PORT": str(port),
        "PHOENIX_WORKING_DIR": str(folder),
        **(settings or {}),
    }
    log = folder / "server.log"
    with log.open("wb") as output:
        command = [str(install(version) / "python"), "-c", WITHOUT_GRPC, "serve"]
        server = subprocess.Popen(command, env=variables, stdout=output, stderr=output, cwd=folder)
    try:
        url = f"http://127.0.0.1:{port}"
        _wait_until_up(url, server, log)
        yield url
    finally:
        server.kill()
        server.wait()


def _wait_until_up(url: str, server: "subprocess.Popen[bytes]", log: Path) -> None:
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(f"{url}/healthz").is_success:
                return
        time.sleep(0.5)
    raise RuntimeError(f"Phoenix did not start:\n{log.read_text()[-3000:]}")
