"""Whatever stops a run, the suite still collects and the next run finishes the job."""

import ast
import errno
import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from phoenix2pytest.errors import P2PError
from phoenix2pytest.write import Folder
from tests.pipeline.helpers import (
    MODULE,
    OUT,
    ScriptedModel,
    files,
    free_trace,
    run,
    run_with,
    statuses,
    sum_trace,
)

FIRST = [sum_trace(1), sum_trace(2)]
SECOND = [
    sum_trace(1, ideal_behavior="should be 555"),
    sum_trace(2, failure_mode="hallucination"),
    sum_trace(3),
]


class Killed(BaseException):
    pass


def assert_whole():
    for module in OUT.glob("test_*.py"):
        ast.parse(module.read_bytes())
        for case_id in re.findall(r'p2p\("(\w+)"', module.read_text()):
            assert (OUT / f"cases/{case_id}.json").exists()


@pytest.mark.parametrize("before", [[], FIRST], ids=["first run", "refresh"])
def test_a_kill_before_any_write_is_made_good(before, monkeypatch):
    run(*before, out="expected")
    run(*SECOND, out="expected", refresh=True)
    write = Folder.write

    for allowed in itertools.count():
        shutil.rmtree(OUT, ignore_errors=True)
        run(*before)
        writes = iter(range(allowed))

        def write_until_killed(*arguments, writes=writes):
            if next(writes, None) is None:
                raise Killed
            write(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(Folder, "write", write_until_killed)
            try:
                run(*SECOND, refresh=True)
                break
            except Killed:
                assert_whole()
        assert run(*SECOND, refresh=True).exit_status(strict=True) == 0
        assert files() == files(Path("expected"))
    assert allowed > 5


def test_a_full_disk_leaves_the_module_as_it_was(monkeypatch):
    run(sum_trace(1))
    before = MODULE.read_bytes()

    def full(_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(P2PError, match="No space left"):
            run(sum_trace(2))

    assert MODULE.read_bytes() == before
    assert statuses(run(sum_trace(2))) == ["written"]
    assert not [name for name in files() if Path(name).name.startswith(".")]


def test_runs_at_once_lose_nothing_and_repeat_nothing():
    batches = [[sum_trace(0), sum_trace(n)] for n in range(1, 7)]

    with ThreadPoolExecutor(len(batches)) as pool:
        reports = list(pool.map(lambda batch: run(*batch), batches))

    assert sum(statuses(report).count("written") for report in reports) == 7
    assert MODULE.read_text().count("def test_") == 7


def test_ctrl_c_keeps_what_finished_behind_a_slow_call():
    released = threading.Event()

    def before(trace):
        if trace.dataset_id == "sum-3":  # its thread has finished sum-2
            time.sleep(0.3)  # for the result to reach the main thread
            os.kill(os.getpid(), signal.SIGINT)
        if trace.dataset_id != "sum-2":
            released.wait(30)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run_with(ScriptedModel(before), *map(free_trace, (1, 2, 3)), concurrency=2)
    finally:
        released.set()
        signal.signal(signal.SIGINT, previous)

    assert "What is 2 plus 100?" in MODULE.read_text()


def test_a_real_kill_leaves_no_lock_in_the_way():
    script = (
        "import os, pathlib, phoenix2pytest.write as write\n"
        "with write.Folder(pathlib.Path('generated_tests')).locked(print): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)

    assert statuses(run(sum_trace())) == ["written"]
    assert not list(OUT.glob(".*"))


def test_a_linked_module_stays_linked_and_keeps_its_mode():
    run(sum_trace(1))
    real = MODULE.rename("elsewhere.py")
    real.chmod(0o640)
    MODULE.symlink_to(real.absolute())

    run(sum_trace(2))

    assert MODULE.is_symlink()
    assert (real.read_text().count("def test_"), real.stat().st_mode & 0o777) == (2, 0o640)
