"""The whole command on 50 failures, with a scripted model that takes 0.5 s a call.

python -m benchmarks.model_overlap
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

FAILURES = 50
SECONDS_PER_CALL = 0.5


def failure(price: int) -> dict[str, str]:
    return {
        "user_prompt": f"One lamp costs ${price}. What do three cost?",
        "llm_output": f"Three lamps cost ${3 * price + 7}.",
        "failure_mode": "wrong_reasoning",
        "ideal_behavior": "the sum looks off",
    }


def scripted_reply(request: str) -> dict[str, Any]:
    right = 3 * int(re.findall(r"One lamp costs \$(\d+)", request)[0])
    if "ExtractorResponse" in request:
        return {
            "failure_mode": "wrong_reasoning",
            "evidence": f"${right + 7}",
            "expected_behavior": "It multiplies the price by three.",
            "right_replies": [{"text": f"${right}."}, {"text": f"The total is ${right}."}],
            "wrong_replies": [{"text": f"That makes {right + 7} dollars."}],
            "assertion_strategy": "answer_must_be_exact",
        }
    return {
        "sufficient": True,
        "checks": [{"function": "answer_is", "arguments": [str(right)]}],
    }


class SlowModel(ThreadingHTTPServer):
    request_queue_size = 128


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["content-length"])).decode()
        time.sleep(SECONDS_PER_CALL)
        text = json.dumps(scripted_reply(request))
        gemini = {"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}]}
        openai = {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}
        body = json.dumps(gemini if "generateContent" in self.path else openai).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def measure(label: str, server: SlowModel, out: Path, *options: str) -> float:
    command = [sys.executable, "-m", "phoenix2pytest", "--from-file=rows.json", "--report=run.json"]
    address = f"--base-url=http://127.0.0.1:{server.server_port}"
    variables = {"PATH": os.environ["PATH"], "GEMINI_API_KEY": "none", "OPENAI_MODEL": "scripted"}
    started = time.perf_counter()
    subprocess.run(
        [*command, f"--out={out}", address, *options],
        cwd=out.parent,
        env=variables,
        stdout=subprocess.DEVNULL,
        check=True,
    )
    seconds = time.perf_counter() - started
    report = json.loads(out.with_name("run.json").read_bytes())
    engines = [case["engine"] for case in report["cases"] if case["test"]]
    made = f"{len(engines)} by {', '.join(set(engines))}"
    print(f"{label:<36}{seconds:>8.2f}{report['model_calls']:>7}  {made}", flush=True)
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as name, SlowModel(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        folder = Path(name)
        rows = [failure(price) for price in range(100, 100 + FAILURES)]
        (folder / "rows.json").write_text(json.dumps(rows))

        print(f"{'':<36}{'seconds':>8}{'calls':>7}  tests")
        serial = measure("gemini, one call at a time", server, folder / "a", "--concurrency=1")
        overlapped = measure("gemini", server, folder / "b")
        measure("gemini, run again", server, folder / "b")
        measure("openai", server, folder / "c", "--engine=openai")
        print(f"\nOverlapping is {serial / overlapped:.1f}x as fast.")
        server.shutdown()


if __name__ == "__main__":
    main()
