"""The application as an HTTP service."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from string import Template
from typing import Any

import httpx
from pydantic_core import to_jsonable_python

from phoenix2pytest.conversation.frames import data_stream, is_server_sent, json_lines, server_sent
from phoenix2pytest.conversation.values import as_text
from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell, UsageError
from phoenix2pytest.llm.faults import refusal
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.targets.calling import Invoker
from phoenix2pytest.runtime.targets.events import LiveStream
from phoenix2pytest.runtime.targets.pacing import BUSY_STATUSES, Busy, Pace
from phoenix2pytest.runtime.targets.responses import REPLY_FIELDS, NoReply, ReplyReader
from phoenix2pytest.runtime.targets.target import (
    CONTEXT_NAMES,
    Target,
    context_values,
    require_conversation,
)

_PLACEHOLDERS = ("question", *CONTEXT_NAMES)
# A service may refuse fields that it does not know, so only a custom body sends these.
_ON_REQUEST = ("now", "session_id")
_STREAMS = {
    "text/event-stream": server_sent,
    **dict.fromkeys(
        ("application/x-ndjson", "application/ndjson", "application/jsonl"), json_lines
    ),
}
_PAGE = re.compile(r"<(!doctype|html|head|body|form|script|meta|title)\b", re.IGNORECASE)
_HEADER = re.compile(r"([\w-]+):[ \t]*([ -~]*)", re.ASCII)
_SHORTEST_SECRET = 6
_EXCERPT = 400


class HttpTarget(Target):
    is_remote = True

    def __init__(
        self,
        url: str,
        caller: Invoker,
        *,
        body: str | None,
        reply_path: str | None,
        headers: Iterable[str],
    ) -> None:
        self._url, self._caller, self._reply_path = _parse_url(url), caller, reply_path
        self._name = str(self._url.copy_with(userinfo=b"", query=None, fragment=None))
        self._body = None if body is None else _parse_body(body)
        self._taken = _PLACEHOLDERS if body is None else Template(body).get_identifiers()
        parsed = [_parse_header(line) for line in headers]
        # The caller limits the time, and the run the number of calls.
        unlimited = httpx.Limits(max_connections=None)
        self._client = httpx.Client(headers=parsed, timeout=None, limits=unlimited)
        self._pace = Pace()
        self._secrets = [self._url.username, self._url.password, *self._url.params.values()]
        self._secrets += [word for _, value in parsed for word in value.split()]

    def ask(self, world: Episode) -> Reply:
        require_conversation(world, self._taken, who="--p2p-http-body", remedy='"${}" to it')
        values = {"question": world.user_prompt} | to_jsonable_python(context_values(world))
        if self._body is not None:
            body = _fill(self._body, values)
        else:
            # Only what the case has, so that a service which knows just "question" accepts it.
            values["messages"] = world.images and values["messages"]
            sent = [name for name in values if values[name] and name not in _ON_REQUEST]
            body = {name: values[name] for name in ("question", *sent)}
        response = self._pace.call(lambda: self._send(body))
        return self._caller.guard(self._name, lambda: self._reply_in(response, world))

    def close(self) -> None:
        self._client.close()

    def _send(self, body: object) -> httpx.Response:
        response = self._caller.guard(self._name, lambda: self._post(body))
        if response.status_code in BUSY_STATUSES:
            asked = refusal(response.status_code, response.headers, _json_or_text(response.text))
            advice = "It stayed busy, or asked for too long a wait."
            raise Busy(str(self._unusable(response, advice)), asked.retry_after)
        return response

    def _post(self, body: object) -> httpx.Response:
        try:
            return self._client.post(self._url, json=body)
        except httpx.HTTPError as error:
            reason = self._hide(str(error) or type(error).__name__)
            raise CouldNotTell(f"{self._name} did not answer: {reason}") from None

    def _reply_in(self, response: httpx.Response, world: Episode) -> Reply:
        if not response.is_success:
            about_body = response.status_code in (400, 422)
            raise self._unusable(response, "--p2p-http-body sets the request." * about_body)

        if response.status_code == 204:
            raise self._no_reply(response)
        try:
            return self._read(response, ReplyReader(world, self._name, over_http=True))
        except NoReply:
            raise self._no_reply(response) from None
        except CouldNotTell as error:
            raise CouldNotTell(self._hide(str(error))) from None

    def _read(self, response: httpx.Response, reader: ReplyReader) -> Reply:
        kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        path, text = self._reply_path, response.text
        if kind == "text/html" and _PAGE.search(text):
            raise self._unusable(response, "That is a web page, not a reply.")
        events = (
            data_stream if "x-vercel-ai-data-stream" in response.headers else _STREAMS.get(kind)
        )
        if events := events or (server_sent if is_server_sent(text) else None):
            pick = (lambda event: _follow(event, path)) if path and path != "." else None
            return reader.read(LiveStream(self._name, pick).read(events(text)))
        data = _json_or_text(text) if "json" in kind or not kind or path else text
        if data is text and "json" in kind:
            raise self._unusable(response, "That is not JSON.")
        if not path:
            return reader.read(data)
        reader.refuse_outage(data)
        return reader.read(_follow(data, path), named=True)

    def _no_reply(self, response: httpx.Response) -> CouldNotTell:
        where = self._reply_path or ", ".join(REPLY_FIELDS)
        return self._unusable(
            response,
            f"There is no reply at: {where}. Set --p2p-http-reply to its path, such as"
            " data.0.answer, or to . for the whole body.",
        )

    def _unusable(self, response: httpx.Response, advice: str) -> CouldNotTell:
        text = " ".join(self._hide(response.text).split()) or "(no body)"
        excerpt = text if len(text) <= _EXCERPT else f"{text[:_EXCERPT]} …"
        message = f"{self._name} answered {response.status_code}: {excerpt}\n{advice}"
        return CouldNotTell(message.rstrip())

    def _hide(self, text: str) -> str:
        """Services quote the credentials that they reject."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "***")
        return text


def _parse_url(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        # The URL may hold a password, so it is not quoted.
        raise UsageError("The target is not a valid URL of the form http[s]://host[:port]/path.")
    return parsed


def _parse_header(line: str) -> tuple[str, str]:
    template = Template(line.strip())
    values = {name: os.environ.get(name, "").strip() for name in template.get_identifiers()}
    for name, value in values.items():
        if not value:
            raise UsageError(f"--p2p-http-header needs the variable {name}, which is not set.")
    if header := _HEADER.fullmatch(template.safe_substitute(values)):
        return header[1], header[2]
    raise UsageError("--p2p-http-header takes 'Name: value', on one line and in ASCII.")


def _parse_body(body: str) -> object:
    example = '{"query": "$question", "past": "$history"}'
    try:
        parsed = json.loads(body)
    except ValueError as error:
        raise UsageError(f"--p2p-http-body is not JSON ({error}). Example: {example}") from None
    names = Template(body).get_identifiers()
    if unknown := [name for name in names if name not in _PLACEHOLDERS]:
        raise UsageError(
            f"--p2p-http-body has the unknown placeholder ${unknown[0]}. There are"
            f" ${', $'.join(_PLACEHOLDERS)}, and $$ is a dollar sign."
        )
    if not {"question", "messages"} & set(names):
        raise UsageError(f"--p2p-http-body has no $question or $messages. Example: {example}")
    return parsed


def _fill(template: object, values: Mapping[str, Any]) -> object:
    """Fills the parsed JSON, so a question can never change the shape of the request."""
    if isinstance(template, dict):
        return {key: _fill(value, values) for key, value in template.items()}
    if isinstance(template, list):
        return [_fill(value, values) for value in template]
    if not isinstance(template, str):
        return template
    if whole := re.fullmatch(r"\$(\w+)|\$\{(\w+)\}", template):
        return values.get(whole[1] or whole[2], template)
    texts = {name: as_text(value) for name, value in values.items()}
    return Template(template).safe_substitute(texts)


def _follow(data: object, path: str) -> object:
    for step in re.findall(r"[^.\[\]]+", path.removeprefix("$")):
        if isinstance(data, dict):
            data = data.get(step)
        elif isinstance(data, list) and re.fullmatch(r"-?\d+", step):
            data = data[int(step)] if -len(data) <= int(step) < len(data) else None
        else:
            return None
    return data


def _json_or_text(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text
