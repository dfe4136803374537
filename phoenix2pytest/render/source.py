"""Fill the templates. The result is valid Python that a formatter has yet to lay out."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from phoenix2pytest.candidate import Candidate, Check
from phoenix2pytest.engines.vocabulary import compares_samples
from phoenix2pytest.render.literals import argument, docstring, literal, string_pieces
from phoenix2pytest.schema import AssertionStrategy, Trace
from phoenix2pytest.strategies import STRATEGIES

SAMPLES = 5
_MAX_LINKS = 3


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
_TEMPLATES.filters.update(
    assertion=assertion, docstring=docstring, literal=literal, string_pieces=string_pieces
)
_TEMPLATES.tests["compares_samples"] = compares_samples


def module_header(group: str) -> str:
    return _TEMPLATES.get_template("module.py.j2").render(group=group)


def render_body(question: str, strategy: AssertionStrategy, checks: Sequence[Check]) -> str:
    """The indented statements of a test: what the proof runs."""
    template = _TEMPLATES.get_template(f"strategies/{STRATEGIES[strategy].template}.py.j2")
    return template.render(question=question, checks=checks, samples=SAMPLES)


def render_test(
    trace: Trace,
    candidate: Candidate,
    *,
    name: str,
    case_id: str,
    dataset: str,
    urls: Sequence[str] = (),
    known_failing: bool = False,
) -> str:
    links = list(urls[:_MAX_LINKS])
    if len(urls) > _MAX_LINKS:
        links.append(f"({len(urls) - _MAX_LINKS} more in the case file)")
    said = candidate.evidence or trace.llm_output
    story = f"Said: {_shortened(said, 160)}"
    if trace.ideal_behavior:
        story += f"\nReviewer: {_shortened(trace.ideal_behavior, 400)}"
    return _TEMPLATES.get_template("test.py.j2").render(
        name=name,
        case_id=case_id,
        dataset=dataset,
        known_failing=known_failing,
        paragraphs=[_shortened(candidate.expected, 240), story, "\n".join(links)],
        needs_review=candidate.needs_review,
        body=render_body(trace.user_prompt, candidate.strategy, candidate.checks),
    )


def _shortened(text: str, limit: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[:limit].rstrip()}…"
