"""What a request asks for, read from JSON or a form and checked."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, TypeVar, get_origin

from fastapi import HTTPException, Request
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json

from phoenix2pytest.fields import OptionalText, StrictModel, Text, Texts
from phoenix2pytest.review import Demand
from phoenix2pytest.schema import FailureMode, Trace, TraceScenario

MAX_FAILURES = 50
MAX_BODY_BYTES = 1024 * 1024
TOO_LARGE = "That is over 1 MiB. Send less at a time."
SIGN_IN_FIELDS = ("token", "then")
"""They come along when a form is sent again after signing in."""

_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
_MOST_FIELDS = 100 * MAX_FAILURES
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


class RowReview(Review):
    """All that a row's form says. What is left out stays as it was."""

    demands: list[Demand] = Field(default_factory=list)
    good_outputs: Texts = Field(default_factory=list)
    bad_outputs: Texts = Field(default_factory=list)
    accept: bool = False
    no_failure: bool = False


class AnotherReply(StrictModel):
    reply: str = ""


class SignIn(BaseModel):
    token: str = ""
    then: str = "/"

    @property
    def destination(self) -> str:
        """On this server, whatever the form says."""
        return self.then if re.fullmatch(r"/(?![/\\])[!-~]*", self.then) else "/"


Choice = TraceScenario | SpanChoice | DemoChoice
Model = TypeVar("Model", bound=BaseModel)
Fields = Sequence[tuple[str, str]]
Location = tuple[str | int, ...]


@dataclass(frozen=True)
class Problem:
    loc: Location
    msg: str


class Invalid(HTTPException):
    def __init__(self, *problems: Problem) -> None:
        super().__init__(422)
        self.problems = problems


async def form_fields(request: Request) -> Fields:
    """Empty unless the body is a form."""
    body = await request.body()
    is_form = request.headers.get("content-type", "").lower().startswith(_FORMS)
    if not is_form or body[:1] in b"{[":
        return []
    form = await request.form(max_files=0, max_fields=_MOST_FIELDS, max_part_size=len(body))
    return [(name, str(value).replace("\r\n", "\n")) for name, value in form.multi_items()]


async def require_small(request: Request) -> None:
    if len(await request.body()) > MAX_BODY_BYTES:
        raise HTTPException(413, TOO_LARGE)


async def read_body(request: Request) -> Any:
    """JSON as it is, and a form as the JSON that says the same."""
    if fields := await form_fields(request):
        return _from_form(pair for pair in fields if pair[0] not in SIGN_IN_FIELDS)
    return await read_json(request)


def rows_in(fields: Fields, index: int) -> dict[int, Any]:
    """What was sent for each row. The page's one form names its fields `ROW.FIELD`."""
    rows: dict[int, dict[str, list[str]]] = {index: {}}
    for full_name, value in fields:
        number, _, name = full_name.rpartition(".")
        if full_name not in SIGN_IN_FIELDS:
            row = rows.setdefault(int(number[:9]) if number.isdecimal() else index, {})
            row.setdefault(name, []).append(value)
    return {number: _row_from_form(values) for number, values in rows.items()}


async def read_json(request: Request) -> Any:
    body = await request.body()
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
        values.setdefault(name, []).append(value)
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


def _row_from_form(values: dict[str, list[str]]) -> dict[str, Any]:
    lists = ("good_outputs", "bad_outputs")
    row: dict[str, Any] = {n: v if n in lists else v[-1] or None for n, v in values.items()}
    row.pop("demands", None)
    if "form" in row:
        del row["form"]
        row.pop("text", None)
        pairs = zip_longest(values["form"], values.get("text", ()), fillvalue="")
        row["demands"] = [{"form": f, "text": t.strip()} for f, t in pairs if f or t.strip()]
    return row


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
