"""Responses: HTML for a browser, and JSON for everything else."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pygments
from fastapi import Request, Response
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer
from starlette.exceptions import HTTPException

from phoenix2pytest.review.word import FORMS, as_typed
from phoenix2pytest.schema import FAILURE_MODE_VALUES
from phoenix2pytest.web.inputs import (
    MAX_BODY_BYTES,
    MAX_FAILURES,
    SIGN_IN_FIELDS,
    Fields,
    Invalid,
    Problem,
)

_PYTHON = PythonLexer()
_SPANS: "HtmlFormatter[str]" = HtmlFormatter(nowrap=True)
_LABELS = {
    "user_prompt": "Question",
    "llm_output": "Bad reply",
    "ideal_behavior": "What should it have said?",
    "documents": "Retrieved document",
    "good_outputs": "A right reply",
    "bad_outputs": "A wrong reply",
    "span_id": "Span id or link",
    "dataset_id": "Demo failure",
    "project": "Project name",
    "demands": "What a right reply does",
}


def coloured(source: str) -> Markup:
    return Markup(pygments.highlight(source, _PYTHON, _SPANS))


def with_evidence(reply: str, evidence: str) -> Markup:
    """The reply with its evidence marked, even if the quote differs in case or spacing."""
    words = r"\s+".join(map(re.escape, evidence.strip(".…").split()))
    # The last one is the answer: a wrong number often turns up in the working first.
    found = words and list(re.finditer(rf"(?<!\d){words}(?!\d)", reply, re.IGNORECASE))
    if not found:
        return Markup.escape(reply)
    start, end = found[-1].span()
    return Markup("{}<mark>{}</mark>{}").format(reply[:start], reply[start:end], reply[end:])


def in_words(problem: Problem) -> str:
    """With the field's label on the page, in place of its name in a request."""
    name = next((part for part in problem.loc if isinstance(part, str)), "")
    label = _LABELS.get(name, name.replace("_", " ").capitalize())
    message = problem.msg
    if message in ("Field required", "Field must not be blank"):
        message = "Fill this in."
    elif message.startswith("Input should be '"):
        message = "Choose one from the list."
    return f"{label}: {message}" if label else message


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals |= {"modes": FAILURE_MODE_VALUES, "forms": FORMS}
_TEMPLATES.globals |= {"max_failures": MAX_FAILURES, "max_bytes": MAX_BODY_BYTES}
_TEMPLATES.filters |= {one.__name__: one for one in (coloured, with_evidence, in_words, as_typed)}


def wants_html(request: Request) -> bool:
    accept = request.headers.get("accept", "").lower()
    return _quality("text/html", accept) > _quality("application/json", accept)


def _quality(media_type: str, accept: str) -> float:
    match = re.search(rf"{media_type}(?:\s*;\s*q=(\d(?:\.\d+)?))?", accept)
    return float(match[1] or 1) if match else 0


def page(request: Request, name: str, status: int = 200, **values: Any) -> Response:
    html = _TEMPLATES.get_template(f"{name}.html").render(config=request.app.state.config, **values)
    # A trace that was cut short can end in half of a surrogate pair.
    return Response(html.encode(errors="replace"), status, media_type="text/html")


def json_response(data: Mapping[str, Any], status: int = 200) -> Response:
    return Response(json.dumps(data), status, media_type="application/json")


def sign_in_page(
    request: Request, then: str, typed: Fields, status: int = 200, *, refused: bool = False
) -> Response:
    typed = [(name, value) for name, value in typed if name not in SIGN_IN_FIELDS]
    return page(request, "sign_in", status, then=then, typed=typed, refused=refused)


def error_response(request: Request, error: HTTPException, typed: Sequence[str] = ()) -> Response:
    """`typed` is shown on the page, for want of a form to hand it back in."""
    status = error.status_code
    if not wants_html(request):
        problems = (
            [vars(problem) for problem in error.problems] if isinstance(error, Invalid) else []
        )
        response = json_response({"detail": problems or error.detail}, status)
    else:
        response = page(request, "error", status, error=error, typed=typed)
    response.headers.update(error.headers or {})
    return response
