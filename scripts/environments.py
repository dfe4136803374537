"""Virtual environments for programs that must not share ours.

A Phoenix server in pytest's environment adds seconds to every pytest start, and the official
client brings a plugin of its own.
"""

import subprocess
import sys
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENTS = ROOT / ".envs"


def environment(name: str, *requirements: str) -> Path:
    """Return the `bin` folder of an environment, installing it on first use."""
    folder = ENVIRONMENTS / name
    stamp, wanted = folder / "requirements.txt", "\n".join(requirements)
    ENVIRONMENTS.mkdir(exist_ok=True)
    with FileLock(ENVIRONMENTS / f"{name}.lock"):
        if not stamp.exists() or stamp.read_text() != wanted:
            print(f"Installing {name} in {folder} (once)", file=sys.stderr)
            uv = [sys.executable, "-m", "uv", "--quiet"]
            subprocess.run([*uv, "venv", "--clear", "-p", sys.executable, folder], check=True)
            install = [*uv, "pip", "install", "--compile-bytecode", "-p", f"{folder}/bin/python"]
            subprocess.run([*install, *requirements], check=True)
            stamp.write_text(wanted)
    return folder / "bin"
