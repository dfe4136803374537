"""The web page: `phoenix2pytest serve`, or `uvicorn phoenix2pytest.web:app`."""

import sys
from functools import cache
from importlib.util import find_spec

if not all(map(find_spec, ("fastapi", "python_multipart", "uvicorn"))):
    raise ModuleNotFoundError(
        'The web page needs the `web` extra. In the checkout, run `pip install ".[web]"`.'
    )

import uvicorn
from fastapi import FastAPI

from phoenix2pytest.web.access import is_loopback
from phoenix2pytest.web.config import Config
from phoenix2pytest.web.routes import create_app


def serve(host: str = "127.0.0.1", port: int = 8000) -> None:
    config = Config.from_environment()
    print(f"Engine: {config.engine_description}", flush=True)
    if not config.token and not is_loopback(host):
        print("P2P_API_TOKEN is not set, so other machines will be refused.", file=sys.stderr)
    uvicorn.run(create_app(config), host=host, port=port, server_header=False)


@cache
def __getattr__(name: str) -> FastAPI:
    """`app` is made on first use, so that importing this package reads no settings."""
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return create_app(Config.from_environment())
