"""A user's test may freeze or move the clock, and our limits go by the real one."""

import sys
import time
from contextlib import closing

import pytest

from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.runtime.targets import pacing
from phoenix2pytest.runtime.targets.calling import Invoker
from phoenix2pytest.runtime.targets.http import HttpTarget


@pytest.fixture
def clock(monkeypatch):
    """As freezegun does, it also replaces the copies that modules have imported."""
    now, real = [1.8e9], time.monotonic
    for name, module in list(sys.modules.items()):
        if name.startswith(("time", "phoenix2pytest")) and vars(module).get("monotonic") is real:
            monkeypatch.setattr(module, "monotonic", lambda: sum(now))
    return now


def test_an_application_that_moves_the_clock_has_not_timed_out(clock):
    assert Invoker(30).guard("answer()", lambda: clock.append(3600) or "68") == "68"


def test_a_service_that_stays_busy_is_given_up_on(clock, service, monkeypatch):
    monkeypatch.setattr(pacing, "_FIRST_WAIT_SECONDS", 0.01)
    monkeypatch.setattr(pacing, "_PATIENCE_SECONDS", 0.1)
    service.respond = lambda question: (503 if len(service.asked) < 20 else 200, {}, '"Busy"')

    with (
        closing(HttpTarget(service.url, Invoker(30), None, None, ())) as target,
        pytest.raises(CouldNotTell, match="stayed busy"),
    ):
        target.ask(Episode(user_prompt="Q"))
