"""The base and the field types of the data models."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text.strip()


def _blank_as_none(text: str | None) -> str | None:
    return (text or "").strip() or None


def _without_blanks(items: list[str]) -> list[str]:
    return [item for item in items if item.strip()]


Text = Annotated[str, AfterValidator(_not_blank)]
OptionalText = Annotated[str | None, AfterValidator(_blank_as_none)]
Texts = Annotated[list[str], AfterValidator(_without_blanks)]


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid")


def problem_in(error: Exception) -> str:
    """Why something could not be read as its model, in one line."""
    if not isinstance(error, ValidationError):
        return str(error)
    problems = []
    for problem in error.errors()[:3]:
        message = problem["msg"].removeprefix("Value error, ")
        message = "is blank or missing" if problem["type"] == "missing" else message
        problems.append(f"{'.'.join(map(str, problem['loc'])) or 'content'}: {message}")
    return "; ".join(problems)
