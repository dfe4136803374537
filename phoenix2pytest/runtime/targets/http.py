"""The application as an HTTP service."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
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
from phoenix2pytest.runtime.reporting.text import on_one_line
from phoenix2pytest.runtime.targets import target
from phoenix2pytest.runtime.targets.calling import Invoker
from phoenix2pytest.runtime.targets.events import LiveStream
from phoenix2pytest.runtime.targets.pacing import Busy, Pace
from phoenix2pytest.runtime.targets.responses import REPLY_FIELDS, NoReply, ReplyReader

_PLACEHOLDERS = ("question", *target.CONTEXT_NAMES)
_JSON_LINES = ("application/x-ndjson", "application/ndjson", "application/jsonl")
_STREAMS = {"text/event-stream": server_sent} | dict.fromkeys(_JSON_LINES, json_lines)
_PAGE = re.compile(r"<(!doctype|html|head|body|form|script|meta|title)\b", re.IGNORECASE)
_HEADER = re.compile(r"([\w-]+):[ \t]*([ -~]*)", re.ASCII)
_SHORTEST_SECRET = 6
_LONGEST_EXCERPT = 400


class HttpTarget(target.Target):
    is_remote = True

    def __init__(
        self, url: str, invoker: Invoker, body: str | None, path: str | None, headers: Iterable[str]
    ) -> None:
        """`body` is the template of a request, and `path` leads to the reply in a response."""
        self._url, self._invoker, self._path, self._pace = _parse_url(url), invoker, path, Pace()
        self._name = str(self._url.copy_with(userinfo=b"", query=None, fragment=None))
        self._body = body and _parse_body(body)
        self._taken = Template(body).get_identifiers() if body else _PLACEHOLDERS
        parsed = list(map(_parse_header, headers))
        # The invoker limits the time, and the run the number of calls.
        unlimited = httpx.Limits(max_connections=None)
        self._client = httpx.Client(headers=parsed, timeout=None, limits=unlimited)
        self.close = self._client.close
        self._secrets = [self._url.username, self._url.password, *self._url.params.values()]
        self._secrets += [word for _, value in parsed for word in value.split()]

    def ask(self, world: Episode) -> Reply:
        target.require_conversation(world, self._taken, who="--p2p-http-body", remedy='"${}" to it')
        values = {"question": world.user_prompt} | to_jsonable_python(target.context_values(world))
        # By default only what the case has, so that a service which knows just "question" takes it.
        names = [n for n in target.CONVERSATION_NAMES if n != "messages" or world.images]
        default = {"question": world.user_prompt} | {n: values[n] for n in names if values[n]}
        post = partial(self._post, _fill(self._body, values) if self._body else default, world)
        return self._pace.call(lambda: self._invoker.guard(self._name, post))

    def _post(self, body: object, world: Episode) -> Reply:
        try:
            response = self._client.post(self._url, json=body)
        except httpx.HTTPError as error:
            reason = self._hide(str(error) or type(error).__name__)
            raise CouldNotTell(f"{self._name} did not answer: {reason}") from None
        if (status := response.status_code) in (429, 503):
            busy = Busy(self._quote(response, "It stayed busy, or asked for too long a wait."))
            said = _json_or_text(response.text)
            busy.retry_after = refusal(status, response.headers, said).retry_after
            raise busy
        if not response.is_success:
            advice = "--p2p-http-body sets the request." if status in (400, 422) else ""
            raise CouldNotTell(self._quote(response, advice))
        try:
            return self._read(response, ReplyReader(world, self._name, over_http=True))
        except NoReply:
            advice = (
                f"There is no reply at: {self._path or ', '.join(REPLY_FIELDS)}. Set"
                " --p2p-http-reply to its path, such as data.0.answer, or to . for the whole body."
            )
            raise CouldNotTell(self._quote(response, advice)) from None
        except CouldNotTell as error:
            raise CouldNotTell(self._hide(str(error))) from None

    def _read(self, response: httpx.Response, reader: ReplyReader) -> Reply:
        kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        path, text = self._path, response.text
        if response.status_code == 204:
            raise NoReply
        if kind == "text/html" and _PAGE.search(text):
            raise CouldNotTell(self._quote(response, "That is a web page, not a reply."))
        is_vercels = "x-vercel-ai-data-stream" in response.headers
        events = data_stream if is_vercels else _STREAMS.get(kind)
        if events or is_server_sent(text):
            pick = partial(_follow, path=path) if path and path != "." else None
            return reader.read(LiveStream(self._name, pick).read((events or server_sent)(text)))
        data = _json_or_text(text) if "json" in kind or not kind or path else text
        if data is text and "json" in kind:
            raise CouldNotTell(self._quote(response, "That is not JSON."))
        reader.refuse_outage(data)
        return reader.read(_follow(data, path or ""), named=bool(path))

    def _quote(self, response: httpx.Response, advice: str) -> str:
        body = on_one_line(self._hide(response.text), _LONGEST_EXCERPT) or "(no body)"
        return f"{self._name} answered {response.status_code}: {body}\n{advice}".rstrip()

    def _hide(self, text: str) -> str:
        """Services quote the credentials that they reject."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "***")
        return text


def _parse_url(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        if (parsed := httpx.URL(url)).scheme in ("http", "https") and parsed.host:
            return parsed
    # The URL may hold a password, so it is not quoted.
    raise UsageError("The target is not a valid URL of the form http[s]://host[:port]/path.")


def _parse_header(line: str) -> tuple[str, str]:
    template = Template(line.strip())
    values = {name: os.environ.get(name, "").strip() for name in template.get_identifiers()}
    if unset := [name for name, value in values.items() if not value]:
        raise UsageError(f"--p2p-http-header needs the variable {unset[0]}, which is not set.")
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
