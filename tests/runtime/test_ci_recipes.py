import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.runtime.project import replying

PAGE = Path(__file__).parents[2] / "docs" / "ci.md"
GATE, NIGHTLY = re.findall(r"```yaml\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
@pytest.mark.parametrize("workflow", [GATE, NIGHTLY], ids=["gate", "nightly"])
def test_the_workflow_passes_actionlint(workflow):
    done = subprocess.run(
        ["actionlint", "-"], input=workflow, capture_output=True, text=True, check=False
    )

    assert done.returncode == 0, done.stdout + done.stderr


def test_the_gates_commands_work(project, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := project.path / "step_summary_1"))
    commands = [step.get("run", "") for step in yaml.safe_load(GATE)["jobs"]["test"]["steps"]]
    verify, gate = [
        shlex.split(os.path.expandvars(each))[1:] for each in commands if each.startswith("pytest ")
    ]
    (project.path / "suite").rename(project.path / "generated_tests")

    project.run(*verify).assert_outcomes(passed=1)
    project.write("myapp.py", replying("'68'"))
    project.run(*gate).assert_outcomes(passed=1)
    project.write("myapp.py", replying("'sixty-five'"))
    project.run(*gate).assert_outcomes(failed=1)

    assert project.junit().get("failures") == "1"
    assert "### Newly broken (1)" in summary.read_text()
