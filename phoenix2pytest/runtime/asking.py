"""`ask_app`: the one way in which a test talks to the application."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any
from uuid import uuid4

import pytest

from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import Judge, Reply, Ruling
from phoenix2pytest.runtime import recording
from phoenix2pytest.runtime.lookup import case_of
from phoenix2pytest.runtime.privacy import privacy_of
from phoenix2pytest.runtime.targets.target import Target
from phoenix2pytest.runtime.tools.staging import Staging


@dataclass
class Question:
    text: str
    reply: Reply | None = None
    """None if the application gave no answer."""
    gap: str = ""
    """What the recorded world could not give the application, and the remedy."""
    session_id: str = field(default_factory=lambda: str(uuid4()))


class AskApp:
    """Asks the application a question, in the context of one test's case."""

    def __init__(
        self, item: pytest.Item, target: Target, judge: Judge, staging: Staging | None
    ) -> None:
        """`staging` is None where the replies come from the case."""
        self.staging = staging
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
        tool_calls: Sequence[Mapping[str, Any]] | None = None,
    ) -> Reply:
        """A keyword replaces that part of the case's context, for this call only."""
        if not isinstance(question, str):
            raise TypeError(f"ask_app takes the question as a string, not {question!r}")
        asked = self._begin(question)
        case = case_of(self._item)
        world: Episode = case.trace if case else Episode()
        given = {
            "user_prompt": None if question == world.user_prompt else question,
            "history": history,
            "system_prompt": system_prompt,
            "documents": documents,
            "tools": tools,
            "tool_calls": tool_calls,
            "tool_results": None if tool_calls is None else [],
        }
        if changes := {name: value for name, value in given.items() if value is not None}:
            # The recorded model messages hold the old question and context.
            kept = world.model_dump(include=Episode.model_fields.keys() - {"model_messages"})
            world = Episode.model_validate(kept | changes)
        if self.staging:
            asked.reply, asked.gap = self.staging.ask(self.target.ask, world, asked.session_id)
        else:
            asked.reply = self.target.ask(world)
        asked.reply.judge = self._judge
        self._publish(asked.reply)
        return asked.reply

    def adopt(self, questions: Sequence[Question]) -> None:
        """Take over what a sample of this test asked on another thread."""
        self.questions += questions
        for question in questions:
            if question.reply is not None:
                self._publish(question.reply)

    def _publish(self, reply: Reply) -> None:
        privacy_of(self._item).notice(reply)
        recording.log_reply(self._item, reply)

    def _begin(self, text: str) -> Question:
        """A sample's questions are one session, until one is asked again to compare the replies."""
        question = Question(text)
        if self.questions:
            last = self.questions[-1].session_id
            if not any((each.text, each.session_id) == (text, last) for each in self.questions):
                question.session_id = last
        self.questions.append(question)
        return question

    def __repr__(self) -> str:
        return "ask_app"


class AskAppAside(AskApp):
    """For one sample that runs beside others. It leaves no mark on the test until it is adopted."""

    def __init__(self, original: AskApp, withdrawn: Event) -> None:
        def judge(reply: Reply, criterion: str, model: str | None) -> Ruling:
            self._stop_if_withdrawn()
            return original._judge(reply, criterion, model)

        staging = original.staging and replace(original.staging, overlaps=True)
        super().__init__(original._item, original.target, judge, staging)
        self._withdrawn = withdrawn

    def _begin(self, text: str) -> Question:
        self._stop_if_withdrawn()
        return super()._begin(text)

    def _publish(self, reply: Reply) -> None:
        pass

    def _stop_if_withdrawn(self) -> None:
        if self._withdrawn.is_set():
            raise CouldNotTell("This sample is no longer needed.")


ASKER = pytest.StashKey[AskApp]()
