"""Run a local Phoenix that holds the demo dataset: `make phoenix`."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

from scripts.environments import ENVIRONMENTS, ROOT
from scripts.phoenix_server import phoenix_server


def main() -> None:
    # A plain `kill` should stop the server too, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    port = int(os.environ.get("PHOENIX_PORT", "6006"))
    with suppress(KeyboardInterrupt), phoenix_server(ENVIRONMENTS / "demo-data", port=port) as url:
        ingest = [sys.executable, str(ROOT / "scripts" / "ingest_demo_dataset.py")]
        subprocess.run([*ingest, "--skip-real", "--endpoint", url], check=True)
        print(f"Phoenix is at {url}. Stop it with Ctrl-C.", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
