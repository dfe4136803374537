"""Pick the target from the options and the `p2p_target` fixture."""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import cycle

import pytest

from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell, UsageError
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.lookup import case_of
from phoenix2pytest.runtime.targets.calling import Invoker
from phoenix2pytest.runtime.targets.function import FunctionTarget, import_function
from phoenix2pytest.runtime.targets.loops import FixtureLoops
from phoenix2pytest.runtime.targets.target import Target

_LONGEST_TIMEOUT = 1_000_000  # timers overflow on some systems
NO_TARGET = """\
These tests need an application to ask, and no target is set. Choose one:

  pytest --p2p-target myapp.bot:answer      your function, sync or async
  pytest --p2p-target https://host/chat     your HTTP service
  pytest --p2p-model openai/MODEL           a bare model, of any provider
  pytest --p2p-verify                       no application: check the tests on their known replies

To set it once, add p2p_target to pytest's ini file, or a p2p_target fixture to conftest.py."""


class Replay(Target):
    """Gives replies that a case holds, in turn."""

    def __init__(self, replies: Iterable[Reply] = ()) -> None:
        self._replies = cycle(replies)

    def ask(self, world: Episode) -> Reply:
        for reply in self._replies:
            return reply
        raise CouldNotTell("There is no reply to replay: no p2p marker names a case for this test.")


class Targets:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._services: dict[str, Target] = {}
        self._fixture_loops = FixtureLoops()
        config.pluginmanager.register(self._fixture_loops)

    def check_options(self) -> None:
        chosen = options.chosen_targets(self._config)
        if len(chosen) > 1:
            on_command_line = any(map(self._config.getoption, chosen))
            names = " and ".join(map(options.flag, chosen) if on_command_line else chosen)
            raise UsageError(f"{names} each say what to ask. Keep one of them.")
        _ = self._caller

    def from_options(self) -> Target:
        match options.chosen_targets(self._config):
            case {"p2p_replay": _} | {"p2p_verify": _}:
                return Replay()
            case {"p2p_model": spec}:
                from phoenix2pytest.runtime.bare_model import BareModel

                model = BareModel(spec.strip(), self._caller, options.concurrency(self._config))
                self._config.add_cleanup(model.close)
                return model
            case {"p2p_target": spec}:
                return self._named(spec.strip())
        raise UsageError(NO_TARGET)

    def for_test(self, item: pytest.Item, application: object) -> Target:
        if isinstance(application, Replay):
            case = case_of(item)
            return Replay(case.trace.bad_replies if case else ())
        if isinstance(application, Target):
            return application
        if isinstance(application, str):
            return self._named(application)
        if not callable(application):
            raise UsageError(
                "The p2p_target fixture must return the function to call or a URL,"
                f" not {type(application).__name__}."
            )
        return FunctionTarget(application, self._caller, self._fixture_loops.of(application))

    def _named(self, spec: str) -> Target:
        if "://" not in spec:
            folders = self._config.rootpath, self._config.invocation_params.dir
            return FunctionTarget(import_function(spec, *folders), self._caller)
        from phoenix2pytest.runtime.targets.http import HttpTarget  # httpx is slow to import

        if spec not in self._services:
            self._services[spec] = service = HttpTarget(
                spec,
                self._caller,
                body=options.setting(self._config, "p2p_http_body"),
                reply_path=options.setting(self._config, "p2p_http_reply"),
                headers=options.setting(self._config, "p2p_http_header", []),
            )
            self._config.add_cleanup(service.close)
        return self._services[spec]

    @cached_property
    def _caller(self) -> Invoker:
        given = options.setting(self._config, "p2p_timeout", options.DEFAULT_TIMEOUT)
        try:
            timeout = float(given)
        except ValueError:
            timeout = math.nan
        if not 0 < timeout <= _LONGEST_TIMEOUT:
            raise UsageError(
                f"--p2p-timeout must be a number of seconds above 0 and up to {_LONGEST_TIMEOUT:,},"
                f" not {given!r}."
            )
        caller = Invoker(timeout)
        self._config.add_cleanup(caller.close)
        return caller
