"""Fill the templates. The result is valid Python that a formatter has yet to lay out."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from phoenix2pytest.engines.draft import Check, Draft
from phoenix2pytest.engines.vocabulary import compares_samples
from phoenix2pytest.render.literals import docstring, literal, string_pieces
from phoenix2pytest.schema import Trace

SAMPLES = 5
_MAX_LINKS = 3


def _assertion(check: Check) -> str:
    arguments = [
        "replies" if compares_samples(check) else "reply",
        *map(literal, check.arguments),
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
    assertion=_assertion, docstring=docstring, literal=literal, string_pieces=string_pieces
)
_TEMPLATES.tests["compares_samples"] = compares_samples


def module_header(mode: str) -> str:
    return _TEMPLATES.get_template("module.py.j2").render(mode=mode)


def takes_samples(draft: Draft) -> bool:
    """One right reply says nothing about an unstable application, whatever the strategy."""
    return (
        draft.extraction.failure_mode == "temperature_instability"
        or draft.extraction.assertion_strategy == "samples_must_agree"
    )


def render_body(trace: Trace, draft: Draft) -> str:
    """The indented statements of a test: what the proof runs."""
    strategy = "samples_must_agree" if takes_samples(draft) else draft.extraction.assertion_strategy
    template = _TEMPLATES.get_template(f"strategies/{strategy}.py.j2")
    return template.render(question=trace.user_prompt, checks=draft.checks, samples=SAMPLES)


def render_test(
    trace: Trace,
    draft: Draft,
    *,
    name: str,
    case_id: str,
    dataset: str,
    engine: str,
    urls: Sequence[str] = (),
    known_failing: bool = False,
) -> str:
    links = list(urls[:_MAX_LINKS])
    if len(urls) > _MAX_LINKS:
        links.append(f"({len(urls) - _MAX_LINKS} more in the case file)")
    story = f"Said: {_shortened(draft.extraction.evidence, 160)}"
    if trace.ideal_behavior:
        story += f"\nReviewer: {_shortened(trace.ideal_behavior, 400)}"
    return _TEMPLATES.get_template("test.py.j2").render(
        name=name,
        case_id=case_id,
        dataset=dataset,
        known_failing=known_failing,
        paragraphs=[_shortened(draft.extraction.expected_behavior, 240), story, "\n".join(links)],
        review_engine=engine if draft.needs_review else None,
        body=render_body(trace, draft),
    )


def _shortened(text: str, limit: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[:limit].rstrip()}…"
