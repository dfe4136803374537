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


def test_the_gates_command_works(project):
    commands = [step.get("run", "") for step in yaml.safe_load(GATE)["jobs"]["test"]["steps"]]
    (command,) = [shlex.split(each) for each in commands if each.startswith("pytest ")]
    (project.path / "suite").rename(project.path / "generated_tests")
    project.write("myapp.py", replying("'68'", "'65'", "'68'"))

    project.pytester.runpytest_subprocess(*command[1:], "-n1").assert_outcomes(passed=1)
    assert project.junit().get("tests") == "1"
