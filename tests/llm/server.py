"""A loopback model server that speaks both protocols, and is as strict as the real services."""

import json
import re
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "test-key-0123456789"
TOKEN = "test-access-token"

SCHEMA_KEYWORDS = {
    *("$id", "$defs", "$ref", "$anchor", "type", "format", "title", "description", "enum"),
    *("items", "prefixItems", "minItems", "maxItems", "minimum", "maximum", "anyOf", "oneOf"),
    *("properties", "additionalProperties", "required", "propertyOrdering"),
}
GEMINI_PATH = re.compile(
    r"/(?:v1|v1beta|(?P<vertex>v1beta1/(?:projects/[\w-]+/locations/[\w-]+/)?publishers/google))"
    r"/models/(?P<model>[\w.-]+):generateContent"
)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    time: float = field(default_factory=time.monotonic)

    @property
    def is_gemini(self):
        return self.path.endswith(":generateContent")

    @property
    def model(self):
        return GEMINI_PATH.fullmatch(self.path)["model"] if self.is_gemini else self.body["model"]

    @property
    def schema(self):
        if self.is_gemini:
            return self.body.get("generationConfig", {}).get("responseJsonSchema", {})
        if "output_config" in self.body:
            return self.body["output_config"]["format"]["schema"]
        openai = self.body.get("response_format", {}).get("json_schema", {}).get("schema", {})
        return self.body.get("format", openai)

    @property
    def wants(self):
        """The name of the shape that is asked for."""
        return self.schema.get("title")

    @property
    def turns(self):
        """The text of each turn after the system prompt."""
        if self.is_gemini:
            return [turn["parts"][0]["text"] for turn in self.body["contents"]]
        return [turn["content"] for turn in self.body["messages"] if turn["role"] != "system"]

    @property
    def data(self):
        return json.loads(self.turns[0].removeprefix("<data>").removesuffix("</data>"))


@dataclass
class Raw:
    """A response that is sent as it is."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Ended:
    """A reply with a finish reason, as Gemini names it."""

    reason: str
    text: str = ""


def error(status, message, *details, headers=None):
    body = {"error": {"code": status, "message": message, "details": list(details)}}
    return Raw(status, body, headers or {})


def filled(schema):
    """What a mock that knows nothing but the schema would send."""
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: filled(part) for name, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [filled(schema["items"])]
    return "text" if schema["type"] == "string" else 0


class ModelServer(ThreadingHTTPServer):
    """`respond(request)` returns text, data to send as JSON text, `Ended` or `Raw`."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.respond = lambda request: "Hello."
        self.models = ["smol"]
        self.requests = []

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""

    def asked_for(self, shape):
        return [request for request in self.requests if request.wants == shape]

    def look_up(self, path):
        found = path == "/v1/models" and self.models
        return Raw(200, {"data": [{"id": id} for id in found]}) if found else error(404, "no")

    def refusal(self, request):
        return (_gemini_refusal if request.is_gemini else _openai_refusal)(request)

    def answer(self, request):
        self.requests.append(request)
        if refusal := self.refusal(request):
            return refusal
        said = self.respond(request)
        if isinstance(said, Raw):
            return said
        if not isinstance(said, Ended):
            said = Ended("STOP", said if isinstance(said, str) else json.dumps(said))
        return Raw(200, (_gemini_reply if request.is_gemini else openai_reply)(request, said))


@contextmanager
def model_server(kind=ModelServer):
    with kind() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self._send(self.server.look_up(self.path))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self._send(self.server.answer(Request(self.path, headers, body)))

    def _send(self, response):
        is_text = isinstance(response.body, str)
        content = (response.body if is_text else json.dumps(response.body)).encode()
        self.send_response(response.status)
        kind = "text/html" if is_text else "application/json"
        headers = {"content-type": kind, "content-length": len(content), **response.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def _unsupported(schema):
    nested = [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]
    return (set(schema) - SCHEMA_KEYWORDS).union(*map(_unsupported, nested))


def _gemini_refusal(request):
    if not (path := GEMINI_PATH.fullmatch(request.path)):
        return error(404, "Not found")
    if "/projects/" in request.path:
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return error(401, "Request had invalid authentication credentials.")
    elif (key := request.headers.get("x-goog-api-key")) != KEY:
        return error(400, f"API key not valid: {key}", {"reason": "API_KEY_INVALID"})
    if request.model.endswith("-latest") and request.path.startswith("/v1/"):
        return error(404, f"models/{request.model} is not found for API version v1")
    fields = {"contents", "systemInstruction", "generationConfig", "tools", "continuationToken"}
    unknown = set(request.body) - fields - (set() if path["vertex"] else {"store"})
    unknown |= set(request.body.get("generationConfig", {})) - {
        "responseMimeType",
        "responseJsonSchema",
    }
    unknown |= {turn["role"] for turn in request.body["contents"]} - {"user", "model"}
    if unknown := unknown | _unsupported(request.schema):
        return error(400, f"Invalid JSON payload received. Unknown name {sorted(unknown)}")
    return None


def _is_strict(schema):
    if "items" in schema:
        return _is_strict(schema["items"])
    return "properties" not in schema or (
        schema.get("additionalProperties") is False
        and set(schema.get("required", ())) == set(schema["properties"])
        and all(map(_is_strict, schema["properties"].values()))
    )


def _openai_refusal(request):
    if request.path != "/v1/chat/completions":
        return error(404, "Not found")
    if request.headers.get("authorization", f"Bearer {KEY}") != f"Bearer {KEY}":
        return error(401, f"Incorrect API key provided: {request.headers['authorization']}")
    strict = request.body.get("response_format", {}).get("json_schema", {}).get("strict")
    if strict and not _is_strict(request.schema):
        return error(400, "Invalid schema: every property must be required, and no others allowed")
    return None


def _gemini_reply(request, said):
    parts = [{"text": "Let me think.", "thought": True}, {"text": said.text}]
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": said.reason}],
        "modelVersion": f"{request.model}-001",
        "usageMetadata": {
            "promptTokenCount": 100,
            "candidatesTokenCount": 15,
            "thoughtsTokenCount": 5,
        },
    }


def openai_reply(request, said):
    reason = {"STOP": "stop", "MAX_TOKENS": "length", "SAFETY": "content_filter"}[said.reason]
    return {
        "choices": [
            {"message": {"role": "assistant", "content": said.text}, "finish_reason": reason}
        ],
        "model": f"{request.model}-001",
        "usage": {"prompt_tokens": 100, "completion_tokens": 20},
    }
