"""Run the rendered body of a test on scripted replies, as pytest would."""

import ast
import traceback
from collections.abc import Sequence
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
    variables: dict[str, Any]

    def explanation(self) -> str:
        """The assert statement and what its check found."""
        nodes = ast.walk(parse(self.source))
        statement = max(
            (node for node in nodes if isinstance(node, ast.Assert) and node.lineno <= self.line),
            key=lambda node: node.lineno,
        )
        call = next((node for node in ast.walk(statement) if isinstance(node, ast.Call)), None)
        if call is None:
            return "the reply is empty"
        found = eval(ast.unparse(call), {"checks": checks}, self.variables)
        return f"{ast.unparse(statement)}: {getattr(found, 'reason', f'found {found}')}"


class Trial:
    """The body comes from our templates and holds outside text only as literals."""

    def __init__(self, body: str, judge: Judge | None = None) -> None:
        self.judge = judge
        self._source = f"def test(ask_app):\n{body}"
        namespace: dict[str, Any] = {"checks": checks}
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
            frame, line = list(traceback.walk_tb(error.__traceback__))[1]
            return FailedAssertion(self._source, line, dict(frame.f_locals))
        return None
