"""What a request asks for, read from JSON or a form and checked."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar, get_origin

from fastapi import HTTPException, Request
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from phoenix2pytest.fields import OptionalText, StrictModel, Text
from phoenix2pytest.schema import FailureMode, Trace, TraceScenario

MAX_FAILURES = 50

_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
_TEXT_LISTS = [name for name, f in Trace.model_fields.items() if f.annotation == list[str]]
_STRUCTURED = [
    "response_format",
    *(name for name, f in Trace.model_fields.items() if get_origin(f.annotation) in (list, dict)),
]


class Review(StrictModel):
    """What the reviewer says of a failure. It outranks the label and note that it came with."""

    failure_mode: FailureMode | None = None
    ideal_behavior: OptionalText = None


class SpanChoice(Review):
    span_id: Text
    project: OptionalText = None
    """Picks the span from the project's labelled failures, which include those of sessions."""


class DemoChoice(Review):
    dataset_id: Text


class AnotherReply(StrictModel):
    reply: str = ""


class SignIn(StrictModel):
    token: str = ""


Choice = TraceScenario | SpanChoice | DemoChoice
Model = TypeVar("Model", bound=BaseModel)
Location = tuple[str | int, ...]


@dataclass(frozen=True)
class Problem:
    loc: Location
    msg: str


class Invalid(HTTPException):
    def __init__(self, *problems: Problem) -> None:
        super().__init__(422)
        self.problems = problems


async def read_body(request: Request) -> Any:
    """JSON as it is, and a form as the JSON that says the same."""
    body = await request.body()
    if request.headers.get("content-type", "").lower().startswith(_FORMS) and body[:1] not in b"{[":
        form = await request.form(max_files=0)
        return _from_form((name, str(value)) for name, value in form.multi_items())
    try:
        return from_json(body.decode("utf-8-sig") or "{}", allow_inf_nan=False)
    except ValueError as error:
        raise Invalid(Problem((), f"The body is neither a form nor JSON: {error}")) from None


def choices_in(body: Any) -> list[Choice]:
    items = body if isinstance(body, list) else [body]
    if not 1 <= len(items) <= MAX_FAILURES:
        raise Invalid(Problem((), f"Choose from 1 to {MAX_FAILURES} failures, not {len(items)}."))
    choices, problems = [], list[Problem]()
    for index, item in enumerate(items):
        try:
            choices.append(validated(_kind_of(item), item, (index,) if items is body else ()))
        except Invalid as invalid:
            problems += invalid.problems
    if problems:
        raise Invalid(*problems)
    return choices


def validated(model: type[Model], data: Any, at: Location = ()) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = [
            Problem((*at, *problem["loc"]), problem["msg"].replace("Value error,", "Field"))
            for problem in error.errors()
        ]
        raise Invalid(*problems) from None


def _kind_of(item: Any) -> type[Choice]:
    if not isinstance(item, dict) or "user_prompt" in item or "llm_output" in item:
        return TraceScenario
    if "dataset_id" in item and not item.get("span_id"):
        return DemoChoice
    return SpanChoice if "span_id" in item or "project" in item else TraceScenario


def _from_form(pairs: Iterable[tuple[str, str]]) -> Any:
    values: dict[str, list[str]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value.replace("\r\n", "\n"))
    filled = {name: texts for name, texts in values.items() if "".join(texts).strip()}
    # A form sends its empty fields too. They only count when nothing else says what is wanted.
    subjects = ("user_prompt", "llm_output", "span_id", "dataset_id")
    if not any(name in filled for name in subjects):
        filled |= {name: [""] for name in subjects if name in values}
    data = {name: _field(name, texts) for name, texts in filled.items()}
    for name in ("span_id", "dataset_id"):
        if len(filled.get(name, ())) > 1:
            return [data | {name: ticked} for ticked in filled[name]]
    return data


def _field(name: str, texts: list[str]) -> Any:
    if name not in _STRUCTURED:
        return texts[-1]
    try:
        value = from_json(texts[-1], allow_inf_nan=False)
    except ValueError:
        value = texts[-1]
    if name not in _TEXT_LISTS:
        return value
    is_the_whole_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
    # A good reply may itself be a JSON list.
    return value if is_the_whole_list and name == "documents" and len(texts) == 1 else texts
