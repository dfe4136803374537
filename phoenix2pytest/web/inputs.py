"""What a request asks for, read from JSON or a form and checked."""

from collections import defaultdict
from collections.abc import Callable
from itertools import zip_longest
from typing import Annotated, Any, TypeVar, get_origin

from fastapi import HTTPException, Request
from pydantic import Field, PlainValidator, TypeAdapter, ValidationError
from pydantic_core import from_json

from phoenix2pytest.fields import OptionalText, StrictModel, Text, Texts
from phoenix2pytest.review.demands import Demand
from phoenix2pytest.schema import FailureMode, Trace, TraceScenario

MAX_FAILURES = 50
MAX_BODY_BYTES = 1024 * 1024
TOO_LARGE = "That is over 1 MiB. Send less at a time."
SIGN_IN_FIELDS = ("token", "then")
"""They come along when a form is sent again after signing in."""

T = TypeVar("T")
Fields = dict[str, list[str]]


class Relabelling(StrictModel):
    """It outranks the label and the note that a failure came with."""

    failure_mode: FailureMode | None = None
    ideal_behavior: OptionalText = None


class SpanChoice(Relabelling):
    span_id: Text
    project: OptionalText = None
    """Picks the span from the project's labelled failures, which include those of sessions."""


class DemoChoice(Relabelling):
    dataset_id: Text


class RowForm(Relabelling):
    """All that a row's form says. What is left out stays as it was."""

    demands: list[Demand] = Field(default_factory=list)
    good_outputs: Texts = Field(default_factory=list)
    bad_outputs: Texts = Field(default_factory=list)
    accept: bool = False
    no_failure: bool = False
    reply: OptionalText = None
    """To try the test on. It is no part of the review."""


def _as_its_kind(item: Any) -> StrictModel:
    if isinstance(item, dict) and not item.keys() & {"user_prompt", "llm_output"}:
        if "dataset_id" in item and not item.get("span_id"):
            return DemoChoice.model_validate(item)
        if item.keys() & {"span_id", "project"}:
            return SpanChoice.model_validate(item)
    return TraceScenario.model_validate(item)


Choice = Annotated[TraceScenario | SpanChoice | DemoChoice, PlainValidator(_as_its_kind)]
_CHOICES = TypeAdapter(list[Choice])


def choices_in(body: Any) -> list[Any]:
    if not isinstance(body, list):
        return [validated(_as_its_kind, body)]
    if not 1 <= len(body) <= MAX_FAILURES:
        raise invalid(f"Choose from 1 to {MAX_FAILURES} failures, not {len(body)}.")
    return validated(_CHOICES.validate_python, body)


def invalid(message: str, *field: str) -> HTTPException:
    return HTTPException(422, [{"loc": field, "msg": message}])


def validated(validate: Callable[[Any], T], data: Any) -> T:
    try:
        return validate(data)
    except ValidationError as error:
        problems = [(p["loc"], p["msg"].replace("Value error,", "Field")) for p in error.errors()]
        raise HTTPException(422, [{"loc": loc, "msg": msg} for loc, msg in problems]) from None


async def read_form(request: Request, *, leaving_out: tuple[str, ...] = SIGN_IN_FIELDS) -> Fields:
    """Empty unless the body is a form. curl calls JSON a form too, unless it is told otherwise."""
    if (body := await request.body())[:1] in b"{[":
        return {}
    form = await request.form(max_files=0, max_fields=100 * MAX_FAILURES, max_part_size=len(body))
    names = (name for name in form if name not in leaving_out)
    return {name: [str(one).replace("\r\n", "\n") for one in form.getlist(name)] for name in names}


async def read_json(request: Request) -> Any:
    try:
        return from_json((await request.body()).decode("utf-8-sig") or "{}", allow_inf_nan=False)
    except ValueError as error:
        raise invalid(f"The body is neither a form nor JSON: {error}") from None


async def require_small(request: Request) -> None:
    if len(await request.body()) > MAX_BODY_BYTES:
        raise HTTPException(413, TOO_LARGE)


def as_json(form: Fields) -> Any:
    """The choice of failures that a form makes."""
    filled = {name: texts for name, texts in form.items() if "".join(texts).strip()}
    # A form sends its empty fields too. They only count when nothing else says what is wanted.
    subjects = form.keys() & {"user_prompt", "llm_output", "span_id", "dataset_id"}
    if not subjects & filled.keys():
        filled |= {name: [""] for name in subjects}
    data = {name: _value(name, texts) for name, texts in filled.items()}
    for name in ("span_id", "dataset_id"):
        if len(filled.get(name, ())) > 1:
            return [data | {name: ticked} for ticked in filled[name]]
    return data


def _value(name: str, texts: list[str]) -> Any:
    kind = Trace.model_fields[name].annotation if name in Trace.model_fields else str
    try:
        value = from_json(texts[-1], allow_inf_nan=False)
    except ValueError:
        value = texts[-1]
    if kind != list[str]:
        return value if get_origin(kind) in (list, dict) or name == "response_format" else texts[-1]
    is_the_whole_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
    # A good reply may itself be a JSON list.
    return value if is_the_whole_list and name == "documents" and len(texts) == 1 else texts


def rows_in(form: Fields, index: int) -> dict[int, Any]:
    """What was typed in each row. The page's one form names its fields `ROW.FIELD`."""
    rows: dict[int, Any] = defaultdict(dict)
    for full_name, texts in form.items():
        number, dot, name = full_name.rpartition(".")
        row = rows[int(number[:9]) if number.isdecimal() else index]
        if name == "form":
            pairs = zip_longest(texts, form.get(f"{number}{dot}text", ()), fillvalue="")
            row["demands"] = [{"form": f, "text": t.strip()} for f, t in pairs if f or t.strip()]
        elif name in ("good_outputs", "bad_outputs"):
            row[name] = list(filter(str.strip, texts))
        elif name == "accept":
            row[name] = texts[-1] == "true"
        elif name not in ("text", "demands"):
            row[name] = texts[-1].strip() or None
    return rows
