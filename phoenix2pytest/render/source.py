"""Fill the templates. The result is valid Python that a formatter has yet to lay out."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from phoenix2pytest.candidate import Candidate, Check
from phoenix2pytest.case import Case
from phoenix2pytest.engines.vocabulary import compares_samples
from phoenix2pytest.render.description import description
from phoenix2pytest.render.literals import argument, docstring, literal
from phoenix2pytest.schema import AssertionStrategy
from phoenix2pytest.strategies import STRATEGIES

SAMPLES = 5
TAG_LENGTH = 4
"""How much of its case's id ends a test's name and its last line."""


def assertion(check: Check) -> str:
    arguments = [
        "replies" if compares_samples(check) else "reply",
        *map(argument, check.arguments),
        *(f"{name}={literal(value)}" for name, value in check.options.items()),
    ]
    call = f"checks.{check.function}({', '.join(arguments)})"
    if check.expect in ("true", "false"):
        return f"assert {call}" if check.expect == "true" else f"assert not {call}"
    return f"assert {call} {check.expect} {literal(check.value)}"


_TEMPLATES = Environment(
    loader=PackageLoader("phoenix2pytest.render"),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(argument=argument, assertion=assertion, literal=literal)
_TEMPLATES.tests["compares_samples"] = compares_samples


def module_header(group: str) -> str:
    return _TEMPLATES.get_template("module.py.j2").render(group=group)


def render_body(question: str, strategy: AssertionStrategy, checks: Sequence[Check]) -> str:
    """The indented statements of a test: what the proof runs."""
    template = _TEMPLATES.get_template(f"strategies/{STRATEGIES[strategy].template}.py.j2")
    return template.render(question=question, checks=checks, samples=SAMPLES)


def render_test(
    case: Case, candidate: Candidate, *, name: str, project: str, known_failing: bool = False
) -> str:
    return _TEMPLATES.get_template("test.py.j2").render(
        name=name,
        case_id=case.id,
        dataset=f"{project}/{case.trace.group}",
        tag=case.id[:TAG_LENGTH],
        known_failing=known_failing,
        docstring=docstring(description(case, candidate)),
        needs_review=candidate.needs_review,
        body=render_body(case.trace.user_prompt, candidate.strategy, candidate.checks),
    )
