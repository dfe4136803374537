"""What holds for every provider, and then what each does in its own way."""

import json
from typing import Literal

import pytest
from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from phoenix2pytest.errors import ModelError
from phoenix2pytest.llm.chat import Prompt, TooLong, UnusableReply, message
from phoenix2pytest.llm.structured import MAX_ITEMS, response_format
from phoenix2pytest.llm.usage import Usage
from tests.llm.server import Ended, Raw, error
from tests.llm.services import CONTEXT_CHARACTERS, PROVIDERS, Calls, claude_objection

HI = [message("user", "Hi")]
LONG = [message("user", "word " * CONTEXT_CHARACTERS)]
CITY = {"type": "object", "properties": {"city_name": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": CITY}}]


class Example(BaseModel):
    kind: Literal["reply"]
    right: bool


class Reading(BaseModel):
    mode: Literal["a", "b"]
    first: Example = Field(description="The best one.")
    examples: list[Example] = Field(min_length=2, max_length=9)
    words: list[str]
    note: str | None = None
    ours: SkipJsonSchema[int] = 7


EXAMPLE = {"kind": "reply", "right": True}
READING = {"mode": "a", "first": EXAMPLE, "examples": [EXAMPLE] * 6, "words": [], "note": None}


def in_turn(*responses):
    remaining = iter(responses)
    return lambda request: next(remaining, "Hello.")


def results(answer):
    return [
        {
            "role": "tool",
            "tool_call_id": raw["id"],
            "content": f"Mild in {call.arguments['city_name']}",
        }
        for raw, call in zip(answer.message["tool_calls"], answer.tool_calls, strict=True)
    ]


def test_the_reduced_schema():
    fields = response_format(Reading)["json_schema"]["schema"]["properties"]

    assert list(fields) == ["mode", "first", "examples", "words", "note"]
    assert fields["mode"] == {"type": "string", "enum": ["a", "b"]}
    assert fields["first"]["description"] == "The best one."
    assert fields["examples"]["items"]["properties"] == {
        "kind": {"type": "string", "enum": ["reply"]},
        "right": {"type": "boolean"},
    }
    assert (fields["examples"]["maxItems"], fields["words"]["maxItems"]) == (9, MAX_ITEMS)
    assert fields["note"] == {"anyOf": [{"type": "string"}, {"type": "null"}]}


def test_a_shape_is_demanded_in_one_request(server, models, model):
    server.respond = lambda request: READING

    assert model.ask_for(Reading, [message("system", "Read."), *HI]) == Reading(**READING)
    [request] = server.requests
    assert request.wants == "Reading"
    assert request.schema["additionalProperties"] is False
    assert "Read." in json.dumps(request.body)
    assert str(models.usage) == "120 tokens (100 in, 20 out) in 1 call to m-001."


def test_a_tool_loop_runs_for_several_rounds(server, model):
    server.respond = in_turn(Calls(["Oslo", "Rome"]), Calls(["Lima"]), "Mild everywhere.")
    messages, cities = [*HI], []

    while (answer := model.ask(Prompt(messages, TOOLS))).tool_calls:
        cities.append([call.arguments["city_name"] for call in answer.tool_calls])
        messages += [json.loads(json.dumps(answer.message)), *results(answer)]

    assert (cities, answer.text) == ([["Oslo", "Rome"], ["Lima"]], "Mild everywhere.")
    sent = json.dumps(server.requests[-1].body)
    assert sent.index("Mild in Oslo") < sent.index("Mild in Rome") < sent.index("Mild in Lima")
    assert sent.count("city_name") == 4


def test_recorded_calls_and_images_are_carried(server, model):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJD"}}
    function = {"name": "weather", "arguments": '{"city_name": "Oslo"}'}
    call = {"id": "functions.weather:0", "type": "function", "function": function}
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "Warm? \ud83d"}, image]},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": "3 C"},
    ]

    assert model.ask(Prompt(messages, TOOLS)).text == "Hello."
    sent = json.dumps(server.requests[0].body)
    assert all(text in sent for text in ("QUJD", "Oslo", "3 C", r"Warm? \\ud83d"))


def test_a_turn_can_go_on_with_another_provider(server, models, model):
    turn = model.ask(Prompt(HI)).message

    for other in PROVIDERS:
        assert models.open(f"{other}/m").ask(Prompt([*HI, turn, *HI])).text == "Hello."


def test_a_request_that_does_not_fit_is_too_long_and_stops_no_other(model):
    with pytest.raises(TooLong, match="too long"):
        model.ask(Prompt(LONG))
    assert model.ask(Prompt(HI)).text == "Hello."


@pytest.mark.parametrize("garbled", ["[" * 5000, "9" * 5000], ids=["deep", "huge"])
def test_a_garbled_reply_is_not_the_servers_fault(server, model, garbled):
    server.respond = lambda request: garbled

    with pytest.raises(UnusableReply, match="garbled"):
        model.ask_for(Reading, HI)


def test_a_truncated_reply_is_not_used(server, model):
    server.respond = lambda request: Ended("MAX_TOKENS", "It")

    with pytest.raises(UnusableReply, match="truncated"):
        model.ask(Prompt(HI))


@pytest.mark.parametrize(
    ("refusal", "too_long"),
    [
        (error(429, "Request too large for m on tokens per min (TPM): Limit 30000"), True),
        (error(400, "The prompt is longer than the maximum model length of 4096"), True),
        (Raw(413, "<h1>Too large</h1>"), True),
        (error(400, "Filtered", {"code": "content_filter"}), False),
        (error(403, "m requires moderation. Your input was flagged"), False),
    ],
)
def test_too_long_is_told_from_blocked(server, models, refusal, too_long):
    server.respond = in_turn(refusal)

    with pytest.raises(UnusableReply) as raised:
        models.open("openai/m").ask(Prompt(HI))

    assert isinstance(raised.value, TooLong) == too_long


@pytest.mark.parametrize(
    ("spec", "reason", "told"),
    [
        ("gemini/m", "CONTINUATION", "truncated"),
        ("gemini/m", "MALFORMED_RESPONSE", "broken off"),
        ("gemini/m", "SPII", "blocked"),
        ("anthropic/m", "refusal", "blocked"),
        ("anthropic/m", "schema_enforcement_failed", "broken off"),
        ("anthropic/m", "model_context_window_exceeded", "too long"),
    ],
)
def test_finish_reasons(server, models, spec, reason, told):
    server.respond = lambda request: Ended(reason, "It")

    with pytest.raises(UnusableReply, match=told):
        models.open(spec).ask(Prompt(HI))


def test_gemini_is_asked_to_go_on_where_it_paused(server, models):
    content = {"role": "model", "parts": [{"text": "Well. "}]}
    paused = {"content": content, "finishReason": "CONTINUATION", "continuationToken": "QUJD"}
    server.respond = in_turn(Raw(200, {"candidates": [paused]}))

    assert models.open("gemini/m").ask(Prompt(HI)).text == "Well. Hello."
    assert server.requests[1].body["continuationToken"] == "QUJD"


def test_anthropic_gets_bounds_and_json_mode_in_words(server, models):
    model = models.open("anthropic/m")

    model.ask(Prompt(HI, response_format=response_format(Reading), sampling={"temperature": 1}))
    model.ask(Prompt(HI, response_format={"type": "json_object"}))

    bounded, free = server.requests
    assert bounded.schema["properties"]["examples"]["description"] == "(minItems: 2, maxItems: 9)"
    assert "one JSON object" in free.body["messages"][-1]["content"][-1]["text"]


def test_a_schema_that_anthropic_cannot_enforce_is_given_in_words(server, models):
    open_ended = {"type": "json_schema", "json_schema": {"schema": {"type": "object"}}}

    assert models.open("anthropic/m").ask(Prompt(HI, response_format=open_ended)).text == "Hello."
    assert "JSON of this schema" in json.dumps(server.requests[-1].body["messages"])


@pytest.mark.parametrize("routed", [False, True])
def test_claude_behind_openais_protocol_keeps_its_schema_without_bounds(server, models, routed):
    def respond(request):
        if not (objection := claude_objection(request.schema)):
            return READING
        passed_on = {"message": "Provider returned error", "metadata": {"raw": objection}}
        return (
            Raw(400, {"error": passed_on})
            if routed
            else error(400, f"response_format: {objection}")
        )

    server.respond = respond
    model = models.open("openrouter/anthropic/m" if routed else "openai/m")

    assert model.ask_for(Reading, HI) == model.ask_for(Reading, HI) == Reading(**READING)
    assert [request.wants for request in server.requests] == ["Reading"] * 3


@pytest.mark.parametrize(
    ("taken", "kinds"),
    [
        ("json_object", ["json_schema", "json_object", "json_object"]),
        (None, ["json_schema", "json_object", None, None]),
    ],
)
def test_a_server_that_takes_no_schema_is_told_it_in_words(server, models, taken, kinds):
    def kind(request):
        return request.body.get("response_format", {}).get("type")

    refusal = error(400, "This response_format type is unavailable now")
    fenced = f"<think>{{}}</think>```json\n{json.dumps(READING)}\n```"
    server.respond = lambda request: fenced if kind(request) == taken else refusal
    model = models.open("openai/m")

    assert model.ask_for(Reading, HI) == model.ask_for(Reading, HI) == Reading(**READING)
    assert [*map(kind, server.requests)] == kinds
    assert '"examples"' in server.requests[-1].turns[1]


def test_only_the_model_that_refuses_a_temperature_goes_without(server, models):
    prompt = Prompt(HI, sampling={"temperature": 0.2, "top_p": 0.9})

    for spec in ("azure/reasoner", "azure/reasoner", "azure/m"):
        assert models.open(spec).ask(prompt).text == "Hello."

    assert [one.body.get("temperature") for one in server.requests] == [0.2, None, None, 0.2]


PARTIAL = {"message": {"content": "The answer is"}, "finish_reason": "error"}


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": 502, "message": "Upstream down"}},
        {"error": {"code": "server_error", "message": "Disconnected"}, "choices": []},
        {"choices": [PARTIAL]},
        {"choices": [PARTIAL | {"error": {"code": 429, "message": "Slow down"}}]},
    ],
)
def test_an_error_with_status_200_is_retried_and_its_text_is_not_used(server, models, body):
    server.respond = in_turn(Raw(200, body))

    assert models.open("openrouter/m").ask(Prompt(HI)).text == "Hello."


def test_an_error_with_status_200_keeps_its_meaning(server, models):
    server.respond = lambda request: Raw(200, {"error": {"code": 402, "message": "No credits"}})

    with pytest.raises(ModelError, match=r"No credits.*quota is used up"):
        models.open("openrouter/m").ask(Prompt(HI))


def test_ollama_is_recognised_as_an_openai_compatible_server(server, models):
    server.is_ollama = True

    with pytest.raises(TooLong, match="context length"):
        models.open("openai/cutter").ask(Prompt(LONG))
    assert server.requests[0].path == "/api/chat"


def test_a_prompt_that_ollama_cut_behind_a_gateway_is_too_long(models):
    model = models.open("openai/cutter")

    assert model.ask(Prompt(HI)).text == "Hello."
    with pytest.raises(TooLong, match="read only 100 tokens"):
        model.ask(Prompt(LONG))


def test_a_server_that_counts_no_tokens_is_not_said_to_be_free():
    usage = Usage()
    usage.add("m", 0, 0)

    assert str(usage) == "1 call to m."
