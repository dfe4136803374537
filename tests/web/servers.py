"""Servers on free loopback ports, in threads of the test's own process."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI
from fastapi.responses import JSONResponse

REFUND = {
    "user_prompt": "I paid $80 and there is a 15% restocking fee. What do I get back?",
    "llm_output": "After the restocking fee you get $65 back.",
    "ideal_behavior": "The fee is 15% of the price, so the answer is 68.",
    "failure_mode": "wrong_reasoning",
}
HTML = {"accept": "text/html"}


@contextmanager
def running(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def refusing_server(before_answering=lambda: None):
    """Stands in for a Phoenix or a model that turns every request down."""
    app = FastAPI()

    @app.api_route("/{path:path}", methods=["GET", "POST"])
    def refuse():
        before_answering()
        return JSONResponse({"error": {"message": "no entry"}}, 401)

    return running(app)
