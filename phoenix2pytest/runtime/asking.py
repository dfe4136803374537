"""`ask_app`: the one way in which a test talks to the application."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from threading import Event
from typing import Any
from uuid import uuid4

import pytest

from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell, UsageError
from phoenix2pytest.reply import Reply, Ruling
from phoenix2pytest.runtime import options, recording
from phoenix2pytest.runtime.judging import judges_of
from phoenix2pytest.runtime.lookup import case_of, import_named, marker_of, remembered
from phoenix2pytest.runtime.privacy import privacy_of
from phoenix2pytest.runtime.samples import TALLY, Question, Sample
from phoenix2pytest.runtime.targets.outages import is_apology
from phoenix2pytest.runtime.targets.target import Target
from phoenix2pytest.runtime.tools import adapters
from phoenix2pytest.runtime.tools.functions import hold_functions
from phoenix2pytest.runtime.tools.staging import Staging


@dataclass(repr=False)
class AskApp:
    """Asks the application a question, in the context of one test's case."""

    item: pytest.Item
    target: Target
    aside: Sample | None = None
    """Given for a sample that runs beside others, which leaves no mark on the test by itself."""
    withdrawn: Event | None = None
    """Set once that sample is no longer needed."""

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
        world: Episode = case.trace if (case := case_of(self.item)) else Episode()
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
        if staging := staging_of(self.item):
            # Plain functions say nothing of a service's calls.
            functions = () if self.target.is_remote else staging.functions
            staging = staging._replace(functions=functions, overlaps=bool(self.aside))
            reply, asked.gap = staging.ask(self.target.ask, world, asked.session_id)
        else:
            reply = self.target.ask(world)
        # An apology is an answer where a tool failed, or where the case knows one.
        is_suspect = is_apology(reply) and not any(call.failed for call in reply.tool_calls)
        if is_suspect and case and not any(is_apology(each.text) for each in case.known_replies):
            raise CouldNotTell(f"The reply only apologises for a fault: {reply} {asked.gap}")
        asked.reply, reply.judge = reply, self._judge
        if not self.aside:
            self.publish(reply)
        return reply

    def publish(self, reply: Reply) -> None:
        privacy_of(self.item).notice(reply)
        recording.log_reply(self.item, reply)

    def _judge(self, reply: Reply, criterion: str, model: str | None) -> Ruling:
        self._stop_if_withdrawn()
        return judges_of(self.item.config).rule(self.item, reply, criterion, model)

    def _begin(self, text: str) -> Question:
        """A sample's questions are one session, until one is asked again to compare the replies."""
        self._stop_if_withdrawn()
        questions = (self.aside or self.item.stash[TALLY].running).questions
        session = questions[-1].session_id if questions else ""
        if not session or any((one.text, one.session_id) == (text, session) for one in questions):
            session = str(uuid4())
        questions.append(question := Question(text, session))
        return question

    def _stop_if_withdrawn(self) -> None:
        if self.withdrawn and self.withdrawn.is_set():
            raise CouldNotTell("This sample is no longer needed.")

    def __repr__(self) -> str:
        return "ask_app"


ASKER = pytest.StashKey[AskApp]()


@remembered
def staging_of(item: pytest.Item) -> Staging | None:
    """None where the replies come from the case."""
    marker, config = marker_of(item), item.config
    if options.is_offline(config):
        return None
    shifts = options.setting(config, "p2p_clock") if marker.clock is None else marker.clock
    if shifts and not find_spec("time_machine"):
        raise UsageError("--p2p-clock needs the time-machine package: pip install time-machine")
    live = _names(options.setting(config, "p2p_live_tools")) + _names(marker.live_tools)
    return Staging(live, _held_functions(config), shifts)


@remembered
def _held_functions(config: pytest.Config) -> list[str]:
    adapters.register()  # before the application is imported, and can keep a bound method
    specs = _names(options.setting(config, "p2p_tools"))
    held = (hold_functions(spec, import_named(config, spec, "the tools")) for spec in specs)
    return [name for names in held for name in names]


def _names(given: list[str] | str | None) -> list[str]:
    joined = given if isinstance(given, str) else ",".join(given or ())
    return list(filter(None, map(str.strip, joined.split(","))))
