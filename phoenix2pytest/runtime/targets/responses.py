"""Find the reply in what an application returns, or say why there is none to judge."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

from phoenix2pytest.conversation.frames import Event, is_server_sent, server_sent
from phoenix2pytest.conversation.messages import is_message, question_index, turns_of
from phoenix2pytest.conversation.objects import OwnFields, SdkFields, plain, plain_chunk
from phoenix2pytest.conversation.parts import Turn, is_part
from phoenix2pytest.conversation.reasoning import without_reasoning
from phoenix2pytest.conversation.responses import as_one, reply_in, steps_beside
from phoenix2pytest.conversation.steps import Steps
from phoenix2pytest.conversation.streams import assembled
from phoenix2pytest.conversation.values import as_dict, as_list, as_text, dig, fields, structured
from phoenix2pytest.episode import Episode, calls_in_text
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.targets import outages
from phoenix2pytest.runtime.targets.events import LiveStream

REPLY_FIELDS = ("answer", "reply", "response", "output", "text", "content", "result", "message")
_SDK_FIELDS = (*REPLY_FIELDS, "output_text", "raw_output")
_BODIES = ("content", "parts", "blocks", "refusal", "message", "output", "steps", "tool_calls")


class NoReply(CouldNotTell):
    """The value is in no shape that we know. Each target says how to name the reply."""


class _Found(NamedTuple):
    text: str
    steps: list[Turn] | None = None
    """None if the value could not have shown a call."""


def read_reply(value: object, world: Episode, *, who: str) -> Reply:
    if value is None:
        raise CouldNotTell(f"{who} returned None instead of a reply. Is a `return` missing?")
    if isinstance(value, BaseException):
        raise CouldNotTell(f"{who} returned the error {value!r:.300} instead of a reply.")
    if not isinstance(value, Mapping) and hasattr(value, "status_code"):
        raise CouldNotTell(f"{who} returned an HTTP response. Return the reply from its body.")
    if isinstance(value, Iterator):
        value = _streamed(list(map(plain_chunk, value)), who)
    try:
        return ReplyReader(world, who).read(value.decode() if isinstance(value, bytes) else value)
    except NoReply:
        raise CouldNotTell(
            f"There is no reply to read in what {who} returned: {value!r:.300}\nReturn the reply's"
            ' text, {"text", "tool_calls"} or an SDK\'s whole response. To have data checked as'
            " JSON, return json.dumps(data)."
        ) from None


def _streamed(chunks: list[Any], who: str) -> Any:
    if chunks and all(isinstance(chunk, bytes) for chunk in chunks):
        chunks = [b"".join(chunks).decode()]  # a character may lie across two
    if error := next((chunk for chunk in chunks if isinstance(chunk, BaseException)), None):
        raise CouldNotTell(f"The stream of {who} ended in an error: {error!r:.300}")
    events = map(Event, chunks)
    text = "".join(chunk for chunk in chunks if isinstance(chunk, str))
    response = LiveStream(who).read(server_sent(text) if is_server_sent(text) else events)
    if response is None:
        shown = f"{chunks[-1]!r:.200}, which is no part of a reply" if chunks else "nothing"
        raise CouldNotTell(f"{who} streamed {shown}. Yield the reply's text.")
    return response


class ReplyReader:
    def __init__(self, world: Episode, who: str, *, over_http: bool = False) -> None:
        self._world, self._who, self._over_http = world, who, over_http
        self._has_case = bool(world.llm_output)
        text = "" if calls_in_text(world.llm_output) else world.llm_output
        self._recorded = structured(text)
        self._shows_json = bool(world.response_format) or isinstance(self._recorded, dict | list)
        # Where the failure is that the reply was not JSON, only words ask for it.
        told = (world.system_prompt, world.user_prompt, getattr(world, "ideal_behavior", ""), text)
        may_ask = self._shows_json or getattr(world, "failure_mode", None) == "format_break"
        words = set(re.findall(r"\w+", "\n".join(map(as_text, told)) if may_ask else ""))
        self._expects_json = self._shows_json or "json" in map(str.lower, words)
        schema = dig(world.response_format, "json_schema", "schema", "properties")
        self._fields = {*as_dict(self._recorded), *as_dict(schema)}
        """The names in the JSON that the case expects."""
        self._likely_fields = self._fields or (words if self._expects_json else set())

    def read(self, value: object, *, named: bool = False) -> Reply:
        """`named` says that the user pointed at the value, so it is the reply even as JSON."""
        found = self._find(plain(value), named=named)
        turns = found.steps or []
        steps = Steps(call for turn in turns for call in turn.calls)
        steps.add_results([turn for turn in turns if turn.role == "tool"])
        if turns and turns[-1].role == "tool" and turns[-1].text != found.text:
            steps.drop_handover(structured(found.text))
        reply = Reply(found.text, steps.calls, self._world)
        reply.calls_seen = found.steps is not None or bool(reply.tool_calls)
        return reply

    def refuse_outage(self, data: Any) -> None:
        if fault := outages.provider_fault(data) or outages.emptiness(data):
            raise CouldNotTell(f"{self._who} gave no reply: {fault}.")
        if outages.is_error(data, self._likely_fields):
            raise self._outage(data)

    def _outage(self, data: Any) -> CouldNotTell:
        shown = {k: v for k, v in data.items() if v} if isinstance(data, SdkFields) else data
        return CouldNotTell(f"The answer of {self._who} is an error: {as_text(shown):.400}")

    def _find(self, data: Any, *, named: bool = False) -> _Found:
        if isinstance(data, str):
            return _Found(self._text(data))
        # False is how a function says that it failed, unless the case's own reply is of that kind.
        is_boolean = self._world.llm_output.strip().lower() in ("", "true", "false")
        if data is None or (data is False and not (named or is_boolean)):
            raise NoReply
        if not isinstance(data, dict | list):
            return _Found(json.dumps(data))
        self.refuse_outage(data)
        if assembled(data):
            return self._find(_streamed(as_list(data), self._who), named=named)
        if found := _in_response(data) or self._in_run(data):
            return found
        if isinstance(data, dict) and (found := self._in_envelope(data, named=named)):
            return found
        has_objects = any(isinstance(item, SdkFields) for _, item in fields(data))
        if has_objects or not (named or self._is_json_reply(data)):
            raise NoReply
        return _Found(as_text(data))

    def _is_json_reply(self, data: dict[str, Any] | list[Any]) -> bool:
        """Whether the data may be graded as its JSON text."""
        if isinstance(data, dict):
            names = data.keys() & REPLY_FIELDS
            is_blank = names and _reply_field(data) is None and not names & self._likely_fields
            if is_blank or (self._over_http and not self._expects_json):
                return False
        # An empty list is an answer only where a list was asked for.
        is_asked_for = self._expects_json if data else type(data) is type(self._recorded) is list
        return is_asked_for or not self._has_case

    def _text(self, text: str) -> str:
        if self._has_case and (
            outages.is_error_text(text, self._world.llm_output, self._world.user_prompt)
            or outages.is_error(structured(text), self._likely_fields)
        ):
            raise self._outage(text)
        answer = without_reasoning(text)
        return text if answer == text.strip() else answer

    def _in_run(self, data: dict[str, Any] | list[Any]) -> _Found | None:
        """An agent's state or result, of whose messages only those since the question count."""
        if isinstance(data, list):
            data = {"messages": data if all(map(is_message, data)) else []}
        if "messages" in self._fields and not isinstance(data, SdkFields):
            return None
        turns = self._this_turn(turns_of(list(filter(is_message, as_list(data.get("messages"))))))
        spoke_last = bool(turns) and turns[-1].role == "assistant"
        final = data.get("final_output") if isinstance(data, SdkFields) else None
        if final is None and turns and (self._shows_json or not spoke_last):
            final = data.get("structured_response")
        if final is not None:
            return _Found(self._find(final).text, turns)
        if not turns:
            return None
        if spoke_last:
            said = takewhile(lambda turn: turn.role == "assistant", reversed(turns))
            return _Found(next((turn.text for turn in said if turn.text), ""), turns)
        if name := _reply_field(data):
            return _Found(self._find(data[name]).text, turns)
        if turns[-1].failed:
            raise self._outage(turns[-1].text)
        return _Found(turns[-1].text, turns)  # a tool that answers the user directly

    def _this_turn(self, turns: list[Turn]) -> list[Turn]:
        question = self._world.user_prompt
        at = question_index(turns, question)
        if at is not None:
            earlier = {message.content for message in self._world.history} - {question}
            turns = [] if turns[at].text in earlier else turns[at + 1 :]
        return [turn for turn in turns if turn.role in ("assistant", "tool")]

    def _in_envelope(self, data: dict[str, Any], *, named: bool) -> _Found | None:
        """A reply under a usual name, perhaps with its calls beside it."""
        steps, name = steps_beside(data), _reply_field(data)
        made = [call for turn in steps or [] for call in turn.calls]
        if as_list(data.get("tool_calls")) and not made:
            raise CouldNotTell(f'{self._who} gave a call with no name. Use "name" and "arguments".')
        if self._shows_json and data.get("structured_response") is not None:
            name = "structured_response"
        if name is None:
            return _Found("", steps) if made else None
        is_ours = not isinstance(data, OwnFields) and data.keys() == {"text"}
        is_envelope = is_ours or steps is not None or isinstance(data, SdkFields)
        if not is_envelope and (named or self._is_one_field(data, name)):
            return None
        inner = self._find(data[name], named=not self._has_case)
        return _Found(inner.text, steps if made or inner.steps is None else inner.steps)

    def _is_one_field(self, data: dict[str, Any], name: str) -> bool:
        """Whether `name` is only a part of a reply in JSON. In a service's body it mostly isn't."""
        if not self._expects_json:
            return not (self._has_case or self._over_http)
        names = self._fields if self._over_http else self._likely_fields
        return len(names & data.keys()) > len(names & as_dict(data[name]).keys())


def _reply_field(data: dict[str, Any]) -> str | None:
    if isinstance(data, SdkFields):
        present = [] if data.get("thought") else [name for name in _SDK_FIELDS if name in data]
    else:
        # Beside an answer that is null, a `message` says why.
        present = [name for name in REPLY_FIELDS if name in data]
        present = [name for name in present if name != "message"] or present
    return next((name for name in present if data[name] is not None), None)


def _in_response(data: Any) -> _Found | None:
    """A model's response, or the message or the parts inside one."""
    if isinstance(data, list):
        # Plain dicts are the application's own, whatever their keys.
        are_parts = all(isinstance(part, SdkFields) and is_part(part) for part in data)
        if not are_parts or all(map(is_message, data)):
            return None
        data = {"role": "assistant", "content": data}
    elif isinstance(data, SdkFields) and dig(data, "content", "parts"):
        data = {"candidates": [data]}
    elif isinstance(data, SdkFields) and data.get("parts") and not data.get("role"):
        data = data | {"role": "assistant"}
    if not _is_from_a_model(data) or not (turns := reply_in(data)):
        return None
    reply = as_one(turns)
    return _Found(reply.text, [*(turn for turn in turns if turn.role == "tool"), reply])


def _is_from_a_model(data: dict[str, Any]) -> bool:
    """Tell a response from the application's own JSON that uses the same words."""
    for choice in map(as_dict, as_list(data.get("choices") or data.get("candidates"))[:1]):
        inner = choice.get("message") or dig(choice, "content", "parts")
        return isinstance(inner, dict | list) or "finish_reason" in choice
    return not data.keys().isdisjoint(_BODIES)
