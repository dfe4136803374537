"""How long a suite takes beside promptfoo, against an application and a judge that take 1 s.

    npm install --prefix .envs/promptfoo promptfoo@0.126.0     (with Node 22 on PATH)
    python -m benchmarks.suite [--sizes 60 600] [--runs 1] [--promptfoo PATH]

Both tools ask the same questions, make one exact check and, with a judge, one graded check. Their
caches are off. A run counts only if every test passed and the server got exactly one call for each.
"""

import argparse
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path
from typing import Any

from benchmarks.running import question, write_generated
from scripts.environments import ENVIRONMENTS

SECONDS_PER_CALL = 1.0
CRITERION = "It states the refund."
OFFLINE = {
    "PHOENIX_TEST_TRACKING": "0",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
    "NO_PROXY": "127.0.0.1",
}


def answer(asked: str) -> str:
    return f"Your refund is ${int(re.findall(r'[0-9]+', asked)[0]) - 12}."


def verdict(prompt: str) -> object:
    """In the form that the asking tool wants. Ours slips in known replies, to check the judge."""
    if not (fenced := re.search(r"<data>\n(.*)\n</data>", prompt)):
        return {"pass": True, "score": 1, "reason": "stated"}
    data = json.loads(fenced[1])
    figure = answer(data["question"]).rpartition("$")[2].rstrip(".")
    grades = [
        {
            "reply": one["reply"],
            "reason": "",
            "verdict": "pass" if figure in one["text"] else "fail",
        }
        for one in data["replies"]
    ]
    return {"grades": grades}


class Handler(BaseHTTPRequestHandler):
    server: "Server"
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply: dict[str, Any]
        if self.path == "/chat":
            reply = {"answer": answer(body["question"])}
        else:
            message = {"content": json.dumps(verdict(body["messages"][-1]["content"]))}
            reply = {"choices": [{"message": message, "finish_reason": "stop"}]}
        self.server.paths.append(self.path)
        time.sleep(SECONDS_PER_CALL)
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content := json.dumps(reply).encode())))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.paths: list[str] = []


def write_suites(folder: Path, size: int, url: str, *, judged: bool) -> None:
    write_generated(folder, size)
    graded = f"\n    assert checks.judge_approves(reply, {CRITERION!r})" * judged
    for module in folder.glob("generated_tests/test_*.py"):
        module.write_text(re.sub(r"(?m)  # case \w+$", graded, module.read_text()))
    rubric = [{"type": "llm-rubric", "value": CRITERION}] * judged
    application = {
        "url": f"{url}/chat",
        "method": "POST",
        "headers": {"content-type": "application/json"},
        "body": {"question": "{{prompt}}"},
        "transformResponse": "json.answer",
    }
    config = {
        "prompts": ["{{question}}"],
        "providers": [{"id": "http", "config": application}],
        "defaultTest": {"options": {"provider": "openai:chat:judge"}},
        "tests": [
            {
                "vars": {"question": question(n)},
                "assert": [{"type": "contains", "value": f"${68 + n}."}, *rubric],
            }
            for n in range(size)
        ],
    }
    (folder / "promptfooconfig.json").write_text(json.dumps(config))


def timed(
    command: list[str], folder: Path, server: Server, calls: list[int]
) -> tuple[float, float]:
    """Seconds on the clock and of CPU."""
    variables = OFFLINE | {
        "PATH": os.environ["PATH"],
        "HOME": str(folder.parent),
        "OPENAI_BASE_URL": f"{server.url}/v1",
        "OPENAI_API_KEY": "unused",
        "P2P_JUDGE_MODEL": "openai/judge",
        # promptfoo reports that its telemetry is off. Our server refuses to pass that on.
        "HTTPS_PROXY": server.url,
    }
    server.paths.clear()
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    done = subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, text=True, check=False
    )
    seconds, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode or list(Counter(server.paths).values()) != calls:
        sys.exit(f"{command}: {Counter(server.paths)}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[60, 600])
    parser.add_argument("--runs", type=int, default=1, help="the median is shown")
    installed = ENVIRONMENTS / "promptfoo/node_modules/.bin/promptfoo"
    parser.add_argument("--promptfoo", type=Path, default=installed)
    given = parser.parse_args()
    if not given.promptfoo.exists():
        parser.error(f"promptfoo is not at {given.promptfoo}. See --help.")

    with tempfile.TemporaryDirectory() as name, Server() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        theirs = [str(given.promptfoo.absolute()), "eval", "--no-cache", "--no-share", "--no-table"]
        ours = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        ours += ["--p2p-target", f"{server.url}/chat"]
        write_suites(warm_up := Path(name, "warm-up"), 1, server.url, judged=True)
        for command in (theirs, ours):  # promptfoo makes its database, and Python its bytecode
            timed(command, warm_up, server, [1, 1])

        print("| tests | judge | at once | promptfoo (CPU) | ours (CPU) | ratio | load |")
        for size, judged in product(given.sizes, (False, True)):
            folder, calls = Path(name, f"{size}-{judged}"), [size] * (1 + judged)
            write_suites(folder, size, server.url, judged=judged)
            sixteen = [*theirs, "-j", "16"], [*ours, "--p2p-concurrency", "16"]
            for label, commands in {"default": (theirs, ours), "16": sixteen}.items():
                runs = [
                    [timed(command, folder, server, calls) for command in commands]
                    for _ in range(given.runs)
                ]
                medians = [statistics.median_low(tool) for tool in zip(*runs, strict=True)]
                cells = " | ".join(f"{wall:.1f} s ({cpu:.1f})" for wall, cpu in medians)
                print(
                    f"| {size} | {'yes' if judged else 'no'} | {label} | {cells}"
                    f" | {medians[1][0] / medians[0][0]:.2f} | {os.getloadavg()[0]:.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
