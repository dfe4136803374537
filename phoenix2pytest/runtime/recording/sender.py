"""The process that sends a pytest run's records to Phoenix.

A thread in pytest's own process would run into whatever the current test has patched: httpx,
sockets, the clock, the log. A process also outlives a pytest that is killed.

It reads one JSON object a line, with a `plan` or a `run`, up to an empty line. A second empty line
means that the user will wait no longer. It then prints the summary as one line of JSON.
"""

import json
import os
import signal
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.phoenix.experiments import Row
from phoenix2pytest.project import load_variables
from phoenix2pytest.runtime.recording import unsent
from phoenix2pytest.runtime.recording.delivery import Delivery
from phoenix2pytest.runtime.recording.request_queue import RequestQueue
from phoenix2pytest.runtime.recording.tracing import Destinations

Summary = list[tuple[str, bool]]
"""Lines, each with whether it is a warning."""


class Sender:
    def __init__(self, root: Path, session_id: str) -> None:
        self._root = root
        self._destinations = Destinations(session_id)
        self._deliveries: dict[str, Delivery] = {}
        self._queue = RequestQueue(self._connect)

    def run(self, lines: Iterator[bytes]) -> Summary:
        with suppress(KeyboardInterrupt):
            for line in lines:
                # A line without its end is from a pytest that was killed.
                if not (line.strip() and line.endswith(b"\n")):
                    break
                self._take(json.loads(line))
            threading.Thread(target=self._stop_on, args=[lines], daemon=True).start()
            self._queue.finish()
        self._queue.stop()
        self._destinations.remove()
        return self._settle()

    def _connect(self) -> Connection:
        load_variables(self._root / ".env")
        return Connection.from_environment()

    def _stop_on(self, lines: Iterator[bytes]) -> None:
        if any(lines):
            self._queue.stop()

    def _take(self, notice: Row) -> None:
        if run := notice.get("run"):
            self._deliveries[run["plan_id"]].add(run)
        elif (plan := notice["plan"])["id"] not in self._deliveries:  # each xdist worker sends it
            delivery = Delivery(plan, self._queue, on_open=partial(self._publish, plan["id"]))
            if (files := notice["whole_suite"]) is not None:
                delivery.is_gone = partial(_is_gone, self._root, set(files))
            self._deliveries[plan["id"]] = delivery
            self._queue.add(delivery.open)

    def _publish(self, plan_id: str, project: str | None) -> None:
        base_url = self._queue.client.connection.base_url if project else ""
        self._destinations.publish(plan_id, project, base_url)

    def _settle(self) -> Summary:
        """Keep what has not arrived, and say how things stand."""
        if self._queue.found_nothing and not (default := self._queue.client.connection).configured:
            line = f"Phoenix: not recorded, as no Phoenix is at {default.base_url}"
            return [(f"{line} and PHOENIX_ENDPOINT is not set.", False)]
        summary, advice = Summary(), []
        for delivery in self._deliveries.values():
            if is_unfinished := delivery.unsent() is not None:
                advice += [self._queue.problem, unsent.keep(self._root, delivery)]
            summary.append(("WARNING " * is_unfinished + delivery.counts(), is_unfinished))
        return summary + [(line, True) for line in dict.fromkeys(advice)]


def _is_gone(root: Path, collected_files: Collection[str], example: Row) -> bool:
    """Whether an example that the whole suite did not yield belongs to a test that is no more.

    Not if a person added it, or if its file exists and was left out: by `testpaths`, by
    `collect_ignore`, or because pytest was started in a subfolder and took that for the root.
    """
    if "pytest_nodeid" not in example["metadata"]:
        return False
    file = str(example["metadata"]["pytest_nodeid"]).partition("::")[0]
    exists = any((folder / file).exists() for folder in (root, *root.parents))
    return file in collected_files or not exists


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(json.dumps(Sender(Path(sys.argv[1]), sys.argv[2]).run(sys.stdin.buffer)), flush=True)
    os._exit(0)  # an orderly exit would wait for the thread that is reading standard input
