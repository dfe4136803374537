"""A loopback imitation of every provider, with the refusals and silences that each has."""

import base64
import json
import re
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from tests.llm.server import KEY, TOKEN, Ended, ModelServer, Raw, error, openai_reply

PROVIDERS = ["gemini", "openai", "anthropic", "azure", "openrouter", "ollama"]
SIGNATURE = base64.b64encode(b"\xfb\xff signed reasoning").decode()
CONTEXT_CHARACTERS = 20_000
_FOREIGN = b"skip_thought_signature_validator"


@dataclass
class Calls:
    """A reply that calls the tool `weather` once for each city."""

    cities: list


def variables(url):
    return {
        "GEMINI_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": url,
        "GOOGLE_VERTEX_BASE_URL": url,
        "OPENAI_BASE_URL": f"{url}/v1",
        "ANTHROPIC_API_KEY": KEY,
        "ANTHROPIC_BASE_URL": url,
        "AZURE_OPENAI_API_KEY": KEY,
        "AZURE_OPENAI_ENDPOINT": url,
        "OPENROUTER_API_KEY": KEY,
        "OPENROUTER_BASE_URL": f"{url}/api/v1",
        "OLLAMA_HOST": url.removeprefix("http://"),
    }


class Services(ModelServer):
    """`respond` may also return `Calls`. A provider's own `Ended` reason goes out as it is."""

    is_ollama = False

    def look_up(self, path):
        return (
            Raw(200, "Ollama is running")
            if self.is_ollama and path == "/"
            else super().look_up(path)
        )

    def answer(self, request):
        self.requests.append(request)
        if request.is_gemini:
            refusal, reply = self.refusal(request) or _gemini_refusal(request), _gemini_reply
        elif request.path == "/v1/messages":
            refusal, reply = _anthropic_refusal(request), _anthropic_reply
        elif request.path == "/api/chat":
            refusal, reply = _ollama_refusal(request), _ollama_reply
        else:
            refusal, reply = _completions_refusal(request), _completions_reply
        said = refusal or self.respond(request)
        if isinstance(said, Raw):
            return said
        if not isinstance(said, Ended | Calls):
            said = Ended("STOP", said if isinstance(said, str) else json.dumps(said))
        return Raw(200, reply(request, said, f"id{len(self.requests)}_"))


def _too_long(request):
    return len(json.dumps(request.body)) > CONTEXT_CHARACTERS


def _arguments(said):
    return enumerate({"city_name": city} for city in said.cities)


def _gemini_refusal(request):
    if _too_long(request):
        return error(400, "The input token count (9) exceeds the maximum number of tokens allowed")
    calls = []
    for turn in request.body["contents"]:
        results = [part["functionResponse"] for part in turn["parts"] if "functionResponse" in part]
        if [(one["name"], one.get("id")) for one in results] != calls:
            return Raw(200, {"candidates": [{"content": {}, "finishReason": "STOP"}]})
        parts = [part for part in turn["parts"] if "functionCall" in part]
        calls = [(part["functionCall"]["name"], part["functionCall"].get("id")) for part in parts]
        for part in parts[:1]:
            own = part["functionCall"].get("id", "").startswith("id")
            wanted = base64.b64decode(SIGNATURE) if own else _FOREIGN
            if base64.urlsafe_b64decode(part.get("thoughtSignature", "")) != wanted:
                return error(400, "Function call is missing a thought_signature")
    return None


def _gemini_reply(request, said, ids):
    if isinstance(said, Calls):
        parts = [
            {"functionCall": {"id": f"{ids}{n}", "name": "weather", "args": arguments}}
            for n, arguments in _arguments(said)
        ]
        parts[0]["thoughtSignature"] = SIGNATURE
    else:
        parts = [{"text": "Let me think.", "thought": True}, {"text": said.text}]
    reason = getattr(said, "reason", "STOP")
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}],
        "modelVersion": f"{request.model}-001",
        "usageMetadata": {
            "promptTokenCount": 100,
            "candidatesTokenCount": 15,
            "thoughtsTokenCount": 5,
        },
    }


def claude_objection(schema):
    if "maxItems" in schema or schema.get("minItems", 0) > 1:
        return "For 'array' type, property 'maxItems' or 'minItems' is not supported"
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        return "For 'object' type, 'additionalProperties' must be explicitly set to false"
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", []), schema.get("items")]
    return next(filter(None, map(claude_objection, filter(None, inner))), None)


def _anthropic_refusal(request):
    headers, body = request.headers, request.body
    if headers.get("x-api-key") != KEY and headers.get("authorization") != f"Bearer {TOKEN}":
        return error(401, "invalid x-api-key")
    if "anthropic-version" not in headers or "max_tokens" not in body:
        return error(400, "Field required")
    if extra := set(body) - {"model", "max_tokens", "messages", "system", "tools", "output_config"}:
        return error(400, f"{extra}: Extra inputs are not permitted")
    if _too_long(request):
        return error(400, "prompt is too long: 203052 tokens > 200000 maximum")
    if objection := claude_objection(
        body.get("output_config", {}).get("format", {}).get("schema", {})
    ):
        return error(400, f"output_config.format.schema: {objection}")
    calls = []
    for turn in body["messages"]:
        blocks = turn["content"]
        if turn["role"] not in ("user", "assistant") or set(turn) != {"role", "content"}:
            return error(400, "Unexpected role or field")
        if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            return error(400, "text content blocks must contain non-whitespace text")
        if [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"] != calls:
            return error(400, "Each tool_use must have a tool_result in the next message")
        calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if len(set(calls)) < len(calls) or not all(re.fullmatch(r"[\w-]+", id) for id in calls):
            return error(400, "tool_use ids must be unique and match the pattern")
        if calls and calls[0].startswith("id") and blocks[0].get("signature") != SIGNATURE:
            return error(400, "Expected `thinking`, but found `tool_use`")
    return None


def _anthropic_reply(request, said, ids):
    blocks = [{"type": "thinking", "thinking": "Let me think.", "signature": SIGNATURE}]
    if isinstance(said, Calls):
        reason = "tool_use"
        blocks += [
            {"type": "tool_use", "id": f"{ids}{n}", "name": "weather", "input": arguments}
            for n, arguments in _arguments(said)
        ]
    else:
        reasons = {"STOP": "end_turn", "MAX_TOKENS": "max_tokens", "SAFETY": "refusal"}
        reason = reasons.get(said.reason, said.reason)
        blocks.append({"type": "text", "text": said.text})
    usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 20}
    return {
        "content": blocks,
        "stop_reason": reason,
        "model": f"{request.model}-001",
        "usage": usage,
    }


def _ollama_refusal(request):
    body = request.body
    for turn in body["messages"]:
        arguments = [call["function"]["arguments"] for call in turn.get("tool_calls", [])]
        if not isinstance(turn["content"], str) or not all(isinstance(a, dict) for a in arguments):
            return Raw(400, {"error": "json: cannot unmarshal"})
    if body.get("stream", True):
        return Raw(200, '{"done": false}\n{"done": true}\n')
    if _too_long(request) and body.get("truncate") is False and body.get("shift") is False:
        return Raw(400, {"error": "the input length exceeds the context length"})
    return None


def _ollama_reply(request, said, ids):
    message = {"role": "assistant", "content": getattr(said, "text", ""), "thinking": "Hm."}
    if isinstance(said, Calls):  # without ids, as older versions send them
        message["tool_calls"] = [
            {"function": {"name": "weather", "arguments": one}} for _, one in _arguments(said)
        ]
    return {
        "model": f"{request.model}-001",
        "message": message,
        "done": True,
        "done_reason": "length" if getattr(said, "reason", "") == "MAX_TOKENS" else "stop",
        "prompt_eval_count": 100,
        "eval_count": 20,
    }


def _completions_refusal(request):
    address, headers, body = urlsplit(request.path), request.headers, request.body
    routed = address.path == "/api/v1/chat/completions"
    if re.fullmatch(r"/openai/(v1|deployments/[\w.-]+)/chat/completions", address.path):
        if ("deployments" in address.path) != ("api-version" in parse_qs(address.query)):
            return error(404, "Resource not found")
        if headers.get("api-key") != KEY and headers.get("authorization") != f"Bearer {TOKEN}":
            return error(401, "Access denied due to invalid subscription key")
    elif address.path != "/v1/chat/completions" and not routed:
        return error(404, "Not found")
    elif headers.get("authorization", f"Bearer {KEY}") != f"Bearer {KEY}":
        return error(401, f"Incorrect API key provided: {headers['authorization']}")
    compresses = routed and {"id": "context-compression", "enabled": False} not in body.get(
        "plugins", []
    )
    if _too_long(request) and not compresses and request.model != "cutter":
        return error(400, "This model's maximum context length is 5000 tokens.")
    if request.model == "reasoner" and (refused := {"temperature", "top_p"} & set(body)):
        return error(
            400, f"Unsupported parameter: '{min(refused)}' is not supported with this model."
        )
    calls = []
    for turn in body["messages"]:
        if set(turn) - {"role", "content", "tool_calls", "tool_call_id", "reasoning_details"}:
            return error(400, "Unknown parameter in messages")
        if (turn["role"] == "tool") != bool(calls) or (
            calls and turn["tool_call_id"] != calls.pop(0)
        ):
            return error(400, "Each of tool_calls must be followed by a tool message")
        calls += [call["id"] for call in turn.get("tool_calls", [])]
        own = turn["role"] == "assistant" and calls and calls[0].startswith("id")
        if routed and own and turn.get("reasoning_details") != [{"signature": SIGNATURE}]:
            return error(400, "Reasoning details must be preserved")
    return None


def _completions_reply(request, said, ids):
    if isinstance(said, Ended):
        reply = openai_reply(request, said)
        return reply | ({"system_fingerprint": "fp_ollama"} if request.model == "cutter" else {})
    calls = [
        {
            "id": f"{ids}{n}",
            "type": "function",
            "function": {"name": "weather", "arguments": json.dumps(one)},
        }
        for n, one in _arguments(said)
    ]
    message = {
        "content": None,
        "tool_calls": calls,
        "reasoning_details": [{"signature": SIGNATURE}],
    }
    return {"choices": [{"message": message, "finish_reason": "tool_calls"}]}
