"""An environment that holds Phoenix's own pytest plugin beside ours."""

from pathlib import Path

from scripts.environments import ROOT, environment

REQUIREMENTS = ("arize-phoenix-client==3.5.0", "arize-phoenix-evals==3.9.4", "pytest-xdist")


def install() -> Path:
    return environment("official", *REQUIREMENTS, "-e", str(ROOT))
