"""Pick the target from the options and the `p2p_target` fixture."""

import re
from collections.abc import Iterable
from functools import cached_property, partial
from itertools import cycle

import pytest

from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell, UsageError
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.lookup import case_of, import_named
from phoenix2pytest.runtime.targets.calling import FixtureLoops, Invoker
from phoenix2pytest.runtime.targets.function import FunctionTarget
from phoenix2pytest.runtime.targets.target import Target
from phoenix2pytest.runtime.tools.finding import ToolFinder

_NO_TARGET = """\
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
        self._config, self._loops = config, FixtureLoops()
        self._finder = ToolFinder()
        self._services: dict[str, Target] = {}
        config.pluginmanager.register(self._loops)

    @cached_property
    def invoker(self) -> Invoker:
        invoker = Invoker(options.timeout(self._config))
        self._config.add_cleanup(invoker.close)
        return invoker

    @cached_property
    def configured(self) -> Target:
        """The one that the options name."""
        match options.chosen_targets(self._config):
            case {"p2p_replay": _} | {"p2p_verify": _}:
                return Replay()
            case {"p2p_model": spec}:
                from phoenix2pytest.runtime.targets.bare_model import BareModel

                model = BareModel(spec.strip(), self.invoker, options.concurrency(self._config))
                self._config.add_cleanup(model.close)
                return model
            case {"p2p_target": spec}:
                return self._named(spec.strip())
        raise UsageError(_NO_TARGET)

    def for_test(self, item: pytest.Item, application: object) -> Target:
        """`application` is what the `p2p_target` fixture gave."""
        match application:
            case Replay():
                return Replay(case.trace.bad_replies if (case := case_of(item)) else ())
            case Target():
                return application
            case str():
                return self._named(application)
            case function if callable(function):
                loop = self._loops.of.get(id(function))
                return FunctionTarget(function, self.invoker, self._finder, loop)
        raise UsageError(
            "The p2p_target fixture must return the function to call or a URL,"
            f" not {type(application).__name__}."
        )

    def _named(self, spec: str) -> Target:
        if "://" in spec:
            from phoenix2pytest.runtime.targets.http import HttpTarget  # httpx is slow to import

            if spec not in self._services:
                setting = partial(options.setting, self._config)
                shape = setting("p2p_http_body"), setting("p2p_http_reply")
                service = HttpTarget(spec, self.invoker, *shape, setting("p2p_http_header", ()))
                self._services[spec] = service
                self._config.add_cleanup(service.close)
            return self._services[spec]
        if spec.count(":") != 1 or not all(map(str.isidentifier, re.split("[.:]", spec))):
            raise UsageError(f"The target {spec!r} is neither package.module:function nor a URL.")
        if not callable(found := import_named(self._config, spec, "the target")):
            raise UsageError(f"The target {spec} is not a function but {type(found).__name__}.")
        return FunctionTarget(found, self.invoker, self._finder)
