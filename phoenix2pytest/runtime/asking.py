"""`ask_app`: the one way in which a test talks to the application."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pytest

from phoenix2pytest.episode import Episode
from phoenix2pytest.reply import Judge, Reply
from phoenix2pytest.runtime import recording
from phoenix2pytest.runtime.lookup import case_of
from phoenix2pytest.runtime.targets.target import Target


@dataclass
class Question:
    text: str
    reply: Reply | None = None
    """None if the application gave no answer."""


class AskApp:
    """Asks the application a question, in the context of one test's case."""

    def __init__(self, item: pytest.Item, target: Target, judge: Judge) -> None:
        self._item = item
        self._judge = judge
        self.target = target
        self.questions: list[Question] = []

    def __call__(
        self,
        question: str,
        *,
        history: Sequence[Mapping[str, str]] | None = None,
        system_prompt: str | None = None,
        documents: Sequence[str] | None = None,
        tools: Sequence[Mapping[str, Any]] | None = None,
    ) -> Reply:
        """A keyword replaces that part of the case's context, for this call only."""
        if not isinstance(question, str):
            raise TypeError(f"ask_app takes the question as a string, not {question!r}")
        self.questions.append(asked := Question(question))
        case = case_of(self._item)
        world: Episode = case.trace if case else Episode()
        given = {
            "user_prompt": None if question == world.user_prompt else question,
            "history": history,
            "system_prompt": system_prompt,
            "documents": documents,
            "tools": tools,
        }
        if changes := {name: value for name, value in given.items() if value is not None}:
            # The recorded model messages hold the old question and context.
            kept = world.model_dump(include=Episode.model_fields.keys() - {"model_messages"})
            world = Episode.model_validate(kept | changes)
        asked.reply = self.target.ask(world)
        asked.reply.judge = self._judge
        recording.log_reply(self._item, asked.reply)
        return asked.reply

    def __repr__(self) -> str:
        return "ask_app"
