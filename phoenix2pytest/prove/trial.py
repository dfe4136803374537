"""Run the rendered body of a test on scripted replies, as pytest would."""

import ast
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from phoenix2pytest import checks
from phoenix2pytest.reply import Judge, Reply
from phoenix2pytest.syntax import parse


@dataclass(frozen=True)
class FailedAssertion:
    source: str
    line: int
    found: object
    """What its check returned. None for the guard against an empty reply."""

    def explanation(self) -> str:
        if self.found is None:
            return "the reply is empty"
        statements = (node for node in ast.walk(parse(self.source)) if isinstance(node, ast.Assert))
        statement = next(one for one in statements if self.line <= (one.end_lineno or 0))
        return f"{ast.unparse(statement)}: {getattr(self.found, 'reason', f'found {self.found}')}"


class _WatchedChecks:
    """Stands for `checks`, and remembers what the latest one found."""

    found: object = None

    def __getattr__(self, name: str) -> Callable[..., object]:
        def check(*arguments: object, **options: object) -> object:
            self.found = getattr(checks, name)(*arguments, **options)
            return self.found

        return check


class Trial:
    """The body comes from our templates and holds outside text only as literals."""

    def __init__(self, body: str, judge: Judge | None = None) -> None:
        self.judge, self._checks = judge, _WatchedChecks()
        self._source = f"def test(ask_app):\n{body}"
        namespace: dict[str, Any] = {"checks": self._checks}
        # optimize=0 keeps the asserts under `python -O`.
        exec(compile(self._source, "<generated test>", "exec", optimize=0), namespace)  # noqa: S102
        self._test = namespace["test"]

    def failure(self, replies: Sequence[Reply]) -> FailedAssertion | None:
        """Run the test against an application that gives these replies in turn."""
        for reply in replies:
            reply.judge = self.judge
        script = cycle(replies)
        try:
            self._test(lambda _question: next(script))
        except AssertionError as error:
            line = list(traceback.walk_tb(error.__traceback__))[1][1]
            return FailedAssertion(self._source, line, None if error.args else self._checks.found)
        return None
