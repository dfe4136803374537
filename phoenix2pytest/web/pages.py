"""Responses: HTML for a browser, and JSON for everything else."""

import json
import re
from collections.abc import Mapping
from typing import Any

import pygments
from fastapi import Request, Response
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer
from starlette.exceptions import HTTPException

from phoenix2pytest.errors import PhoenixError, UsageError
from phoenix2pytest.review.demands import FORMS
from phoenix2pytest.review.revision import context_of
from phoenix2pytest.schema import FAILURE_MODE_VALUES
from phoenix2pytest.web.inputs import MAX_BODY_BYTES, MAX_FAILURES

_ACCEPTED = re.compile(r"(\w+/\w+)(?:\s*;\s*q=(\d(?:\.\d+)?))?")
_LABELS = {
    "user_prompt": "Question",
    "llm_output": "Bad reply",
    "span_id": "Span id or link",
    "dataset_id": "Demo failure",
    "demands": "What a right reply does",
}


def coloured(source: str) -> Markup:
    return Markup(pygments.highlight(source, PythonLexer(), HtmlFormatter(nowrap=True)))


def with_evidence(reply: str, evidence: str) -> Markup:
    """The reply with its evidence marked, even if the quote differs in case or spacing."""
    words = r"\s+".join(map(re.escape, evidence.strip(".…").split()))
    # The last one is the answer: a wrong number often turns up in the working first.
    found = words and list(re.finditer(rf"(?<!\d){words}(?!\d)", reply, re.IGNORECASE))
    if not found:
        return Markup.escape(reply)
    start, end = found[-1].span()
    return Markup("{}<mark>{}</mark>{}").format(reply[:start], reply[start:end], reply[end:])


def in_words(problem: Mapping[str, Any]) -> str:
    """With the field's label on the page, in place of its name in a request."""
    name = next((part for part in problem["loc"] if isinstance(part, str)), "")
    label = _LABELS.get(name, name.replace("_", " ").capitalize())
    message = re.sub("^Field (required|must not be blank)", "Fill this in.", problem["msg"])
    message = re.sub("^Input should be '.*", "Choose one from the list.", message)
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
_TEMPLATES.filters |= {one.__name__: one for one in (coloured, with_evidence, in_words, context_of)}


def wants_html(request: Request) -> bool:
    accept = request.headers.get("accept", "")
    quality = {kind.lower(): float(q or 1) for kind, q in _ACCEPTED.findall(accept)}
    return quality.get("text/html", 0) > quality.get("application/json", 0)


def page(
    request: Request, name: str, error: HTTPException | None = None, **values: Any
) -> Response:
    values |= {"config": request.app.state.config, "request": request, "error": error}
    # A trace that was cut short can end in half of a surrogate pair.
    html = _TEMPLATES.get_template(f"{name}.html").render(values).encode(errors="replace")
    return Response(html, error.status_code if error else 200, media_type="text/html")


def json_response(data: Mapping[str, Any], status: int = 200) -> Response:
    return Response(json.dumps(data), status, media_type="application/json")


def as_http(request: Request, error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    is_unknown = isinstance(error, PhoenixError) and error.status == 404
    status = 404 if is_unknown else 500 if isinstance(error, UsageError) else 502
    return HTTPException(status, request.app.state.config.redactor.text(str(error)))


def error_response(request: Request, cause: Exception) -> Response:
    """A route sets `request.state.hand_back` to the page that still holds what was typed."""
    error = as_http(request, cause)
    if not wants_html(request):
        response = json_response({"detail": error.detail}, error.status_code)
    elif hand_back := getattr(request.state, "hand_back", None):
        response = hand_back(error)
    else:
        response = page(request, "error", error, typed=[])
    response.headers.update(error.headers or {})
    return response
