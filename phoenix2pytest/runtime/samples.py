"""How often a test is run, and how its samples add up to one verdict."""

import ast
import linecache
import traceback
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import pytest

from phoenix2pytest.checks import tools as call_checks
from phoenix2pytest.episode import ToolCall
from phoenix2pytest.errors import CouldNotTell, UsageError
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.lookup import marker_of, remembered
from phoenix2pytest.runtime.reporting.text import is_users
from phoenix2pytest.syntax import parse

REGRESSIONS = (AssertionError, pytest.fail.Exception)


class Sampling(NamedTuple):
    samples: int = 1
    min_passes: int = 1


@remembered
def sampling_of(item: pytest.Item) -> Sampling:
    """The marker outranks the options. With its own `samples`, it needs all by default."""
    marker = marker_of(item)
    samples = options.count(item.config, "p2p_samples", 1)
    needed = options.count(item.config, "p2p_min_passes", samples)
    if needed > samples:
        raise UsageError(f"--p2p-min-passes is {needed}, but --p2p-samples is only {samples}.")
    samples, needed = marker.samples or samples, marker.min_passes or marker.samples or needed
    if needed > samples:
        raise UsageError(f"{item.nodeid}: min_passes is {needed}, but samples is {samples}.")
    return Sampling() if options.is_offline(item.config) else Sampling(samples, needed)


@dataclass
class Question:
    text: str
    session_id: str
    reply: Reply | None = None
    """None if the application gave no answer."""
    gap: str = ""
    """What the recorded world could not give the application, and the remedy."""


@dataclass(eq=False)
class Sample:
    """One run of a test's body."""

    questions: list[Question] = field(default_factory=list)
    error: BaseException | None = None

    @property
    def broke(self) -> bool:
        """It ended in neither a pass nor a failed assertion."""
        return self.error is not None and not isinstance(self.error, REGRESSIONS)

    @cached_property
    def doubt(self) -> str:
        """Why its failure may be that of the recorded world, and not of the application."""
        gap = next((question.gap for question in self.questions if question.gap), "")
        return gap if gap and self.error and not _is_about_calls(self.error) else ""


@dataclass
class Tally:
    plan: Sampling
    samples: list[Sample] = field(default_factory=list)
    running: Sample = field(default_factory=Sample)
    """The one that is not counted yet. The first also holds what fixtures asked."""
    in_body: bool = False
    """A report that is made now is that of a subtest."""
    failed_subtests: list[BaseException] = field(default_factory=list)

    @property
    def passes(self) -> int:
        return sum(sample.error is None for sample in self.samples)

    @property
    def finished(self) -> bool:
        """Whether no further sample could change the verdict."""
        if len(self.samples) == self.plan.samples or self.passes >= self.plan.min_passes:
            return True
        return any(each.broke for each in self.samples) or bool(self._decisive_failure())

    def error(self) -> BaseException | None:
        """What the test raises. `min_passes` forgives wrong replies, never an outage."""
        if self.samples[-1].broke:
            return self.samples[-1].error
        if self.passes >= self.plan.min_passes:
            return None
        doubts = (sample.doubt for sample in self.samples if sample.doubt)
        return self._decisive_failure() or CouldNotTell(next(doubts))

    def _decisive_failure(self) -> BaseException | None:
        certain = [each.error for each in self.samples if each.error and not each.doubt]
        return certain[0] if self.plan.samples - len(certain) < self.plan.min_passes else None

    def __str__(self) -> str:
        taken, plan = len(self.samples), self.plan
        out_of = f" of {plan.samples}" if taken < plan.samples else ""
        return f"{self.passes} of {taken} samples passed, {plan.min_passes}{out_of} needed"


TALLY = pytest.StashKey[Tally]()
"""On each of our tests, from its set-up to its end."""


def _is_about_calls(error: BaseException) -> bool:
    """Whether the assertion that failed reads a reply's calls, and nothing else of it."""
    frames = traceback.walk_tb(error.__traceback__)
    for frame, line in [each for each in frames if is_users(each[0].f_code.co_filename)][-1:]:
        for node in ast.walk(parse("".join(linecache.getlines(frame.f_code.co_filename)))):
            if isinstance(node, ast.Assert) and node.lineno <= line <= (node.end_lineno or 0):
                return _reads(node.test, frame.f_locals) == {"calls"}
    return False


def _reads(node: ast.AST, variables: dict[str, Any]) -> set[str]:
    match node:
        case ast.Attribute(attr="tool_calls"):
            return {"calls"}
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)):
            if getattr(vars(call_checks).get(name), "__module__", None) == call_checks.__name__:
                return {"calls"}
        case ast.Name(id=name) if name in variables:
            items = value if isinstance(value := variables[name], list) and value else [value]
            return {"calls" if all(isinstance(item, ToolCall) for item in items) else "other"}
    return set().union(*(_reads(child, variables) for child in ast.iter_child_nodes(node)))
