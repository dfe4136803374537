"""The process that sends a pytest run's records to Phoenix.

A thread in pytest's own process would run into whatever the current test has patched: httpx,
sockets, the clock, the log. A process also outlives a pytest that is killed.

It reads one record a line up to an empty line, and then prints the summary as one line of JSON.
"""

import json
import os
import signal
import sys
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from dotenv import load_dotenv
from pydantic import ValidationError

from phoenix2pytest.errors import P2PError
from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.phoenix.experiments import Experiment, Row
from phoenix2pytest.runtime.recording import unsent
from phoenix2pytest.runtime.recording.delivery import Delivery
from phoenix2pytest.runtime.recording.destinations import Destinations
from phoenix2pytest.runtime.recording.records import Destination, Notice
from phoenix2pytest.runtime.recording.request_queue import RequestQueue

Summary = list[tuple[str, bool]]
"""Lines, each with whether it is a warning."""


class Sender:
    def __init__(self, root: Path, session_id: str) -> None:
        self._root = root
        self._destinations = Destinations(session_id)
        self._deliveries: dict[str, Delivery] = {}
        self._queue: RequestQueue | None = None
        self._problem: str | None = None
        try:
            load_dotenv(root / ".env", encoding="utf-8-sig")
            self._queue = RequestQueue(Connection.from_environment())
        except (P2PError, OSError, ValueError, ImportError) as error:  # the settings, or httpx's
            self._problem = str(error)

    def run(self, lines: Iterator[bytes]) -> Summary:
        with suppress(KeyboardInterrupt):
            for line in lines:
                if not line.strip():
                    threading.Thread(target=self._stop_on, args=[lines], daemon=True).start()
                    break
                with suppress(ValidationError):  # pytest was killed in the middle of a line
                    self._take(Notice.model_validate_json(line))
            if self._queue:
                self._queue.wait()
        if self._queue:
            self._queue.stop()
        self._destinations.remove()
        return self._settle()

    def _stop_on(self, lines: Iterable[bytes]) -> None:
        """After the end of the records, any line means that the user will wait no longer."""
        if any(lines) and self._queue:
            self._queue.stop()

    def _take(self, message: Notice) -> None:
        # Each xdist worker announces the plans that it meets.
        if (plan := message.plan) and plan.id not in self._deliveries:
            delivery = Delivery(
                plan, on_open=partial(self._publish, plan.id), problem=self._problem
            )
            if message.collected_files is not None:
                delivery.is_gone = partial(_is_gone, self._root, set(message.collected_files))
            self._deliveries[plan.id] = delivery
            if self._queue:
                delivery.start(self._queue)
            else:
                self._publish(plan.id, None)
        if run := message.run:
            self._deliveries[run.plan_id].add(run)

    def _publish(self, plan_id: str, experiment: Experiment | None) -> None:
        destination = Destination()
        if experiment and self._queue:
            base_url = self._queue.client.connection.base_url
            destination = Destination(base_url=base_url, project=experiment.project)
        self._destinations.publish(plan_id, destination)

    def _settle(self) -> Summary:
        """Keep what has not arrived, and say how things stand."""
        queue = self._queue
        if queue and queue.found_nothing and not queue.client.connection.configured:
            line = f"Phoenix: not recorded, as no Phoenix is at {queue.client.connection.base_url}"
            return [(f"{line} and PHOENIX_ENDPOINT is not set.", False)]
        summary: Summary = []
        problems, remedies = [], []
        for delivery in self._deliveries.values():
            receipt = delivery.receipt()
            if receipt.problem:
                problems.append(receipt.problem)
                remedies.append(self._keep(delivery))
            warning = "WARNING " if receipt.problem else ""
            summary.append((warning + receipt.counts(), bool(warning)))
        return summary + [(line, True) for line in dict.fromkeys(problems + remedies)]

    def _keep(self, delivery: Delivery) -> str:
        folder = self._root / unsent.FOLDER
        try:
            unsent.keep(self._root, delivery.plan, delivery.unsent() or [])
        except OSError as error:
            return f"The rest is lost: cannot write to {folder} ({error.strerror})."
        return f"The rest is kept in {folder}. Send it with: phoenix2pytest upload"


def _is_gone(root: Path, collected_files: Collection[str], example: Row) -> bool:
    """Whether an example that the whole suite did not yield belongs to a test that is no more.

    Not if a person added it, or if its file exists and was left out: by `testpaths`, by
    `collect_ignore`, or because pytest was started in a subfolder and took that for the root.
    """
    if "pytest_nodeid" not in example["metadata"]:
        return False
    file = str(example["metadata"]["pytest_nodeid"]).partition("::")[0]
    return file in collected_files or not any(
        (folder / file).exists() for folder in (root, *root.parents)
    )


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    summary = Sender(Path(sys.argv[1]), sys.argv[2]).run(sys.stdin.buffer)
    print(json.dumps(summary), flush=True)
    os._exit(0)  # an orderly exit would wait for the thread that is reading standard input


if __name__ == "__main__":
    main()
