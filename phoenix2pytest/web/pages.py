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

from phoenix2pytest.schema import FAILURE_MODE_VALUES
from phoenix2pytest.web.inputs import MAX_FAILURES, Invalid

_PYTHON = PythonLexer()
_SPANS: "HtmlFormatter[str]" = HtmlFormatter(nowrap=True)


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


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals |= {"modes": FAILURE_MODE_VALUES, "max_failures": MAX_FAILURES}
_TEMPLATES.filters |= {"coloured": coloured, "with_evidence": with_evidence}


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


def error_response(request: Request, error: HTTPException) -> Response:
    status = error.status_code
    if not wants_html(request):
        problems = (
            [vars(problem) for problem in error.problems] if isinstance(error, Invalid) else []
        )
        response = json_response({"detail": problems or error.detail}, status)
    elif status == 401:
        response = page(request, "sign_in", status, refused=request.scope["path"] == "/sign-in")
    else:
        response = page(request, "error", status, error=error)
    response.headers.update(error.headers or {})
    return response
