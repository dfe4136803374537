import json
from contextlib import closing

import pytest

from phoenix2pytest.conversation.values import as_text
from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell, UsageError
from phoenix2pytest.runtime.targets.calling import Invoker
from phoenix2pytest.runtime.targets.http import HttpTarget
from tests.runtime.project import HISTORY, QUESTION

SECRET = "s3cret-token-value"


@pytest.fixture(autouse=True)
def _answering(service):
    service.answers({"answer": "68"})


def ask(service, question="Q", *, body=None, reply=None, headers=(), timeout=30, **context):
    with closing(HttpTarget(service.url, Invoker(timeout), body, reply, headers)) as target:
        return target.ask(Episode(user_prompt=question, **context))


@pytest.mark.parametrize("text", ['{"paid": 55} | Ticket', '[{"a": 1}] is all'])
def test_one_chunk_of_text_may_open_like_json(service, text):
    service.answers(f"data: {text}\n\n", kind="text/event-stream")

    assert ask(service) == text


def test_the_default_body_holds_only_what_the_case_has(service):
    assert ask(service) == "68"
    assert service.body == {"question": "Q"}

    ask(service, history=HISTORY, documents=["Fee"])
    assert service.body == {"question": "Q", "history": HISTORY, "documents": ["Fee"]}


def test_the_question_stays_text_in_a_custom_body(service):
    question = '", "admin": true, "x": "$history'

    ask(service, question, body='{"in": ["$question", "Q: ${question} $$"], "past": "$history"}')

    assert service.body == {"in": [question, f"Q: {question} $"], "past": []}


def test_a_body_with_no_place_for_history_is_an_error(service):
    with pytest.raises(CouldNotTell, match=r'Add "\$history"'):
        ask(service, body='{"q": "$question"}', history=HISTORY)


@pytest.mark.parametrize(
    ("body", "kind", "path", "expected"),
    [
        ("68", "text/plain", None, "68"),
        ('{"total": 68}', "text/plain", None, '{"total": 68}'),
        ('"68"', "application/json", None, "68"),
        ({"reply": "68", "sources": [], "error": None}, "application/json", None, "68"),
        ({"text": "68", "took_ms": 5}, "application/json", None, "68"),
        ({"answer": ""}, "application/json", None, ""),
        ({"output": {"total": 68}}, "application/json", None, '{"total": 68}'),
        ({"message": {"role": "assistant", "content": "68"}}, "application/json", None, "68"),
        ({"choices": [{"message": {"content": "68"}}]}, "application/json", None, "68"),
        ({"data": [{"said": "68"}]}, "application/json", "data.0.said", "68"),
        ({"data": [{"said": "68"}]}, "application/json", "$.data[-1].said", "68"),
        ({"total": 68}, "application/json", ".", '{"total": 68}'),
        ("data: 6\r\n\r\n: ping\n\ndata:  8\n\ndata: [DONE]\n\n", "text/event-stream", None, "6 8"),
        ('data: {"choices": [{"delta": {"content": "68"}}]}\n\n', "text/event-stream", None, "68"),
        ('{"t": "6"}\n{"t": "8"}\n{"done": true}\n', "application/x-ndjson", "t", "68"),
    ],
)
def test_the_reply_is_found(service, body, kind, path, expected):
    service.answers(body, kind=kind)

    assert ask(service, reply=path) == expected


def test_tool_calls_beside_the_answer_are_kept(service):
    service.answers({"answer": "Done.", "tool_calls": [{"name": "refund", "arguments": {"n": 68}}]})

    reply = ask(service)

    assert (reply, reply.tool_calls[0].arguments) == ("Done.", {"n": 68})


@pytest.mark.parametrize(
    ("body", "status", "kind", "message"),
    [
        ("Broken", 500, "text/plain", "answered 500: Broken"),
        ("", 302, "text/plain", "answered 302"),
        ("", 204, "text/plain", "no reply"),
        ({"detail": "query is required"}, 422, "application/json", "required.*\n--p2p-http-body"),
        ({"error": "quota", "message": "Try later"}, 200, "application/json", "is an error"),
        ({"said": "68"}, 200, "application/json", '{"said": "68"}\n.*--p2p-http-reply'),
        ({"answer": None}, 200, "application/json", "no reply"),
        ('{"answer": "6', 200, "application/json", "not JSON"),
        ("<!DOCTYPE html><title>Sign in</title>", 200, "text/html", "a web page"),
        ('data: 6\n\ndata: {"error": "quota"}\n\n', 200, "text/event-stream", "quota"),
    ],
)
def test_an_unusable_response_says_what_came_back(service, body, status, kind, message):
    service.answers(body, status, kind)

    with pytest.raises(CouldNotTell, match=message):
        ask(service)


def sse(*events):
    """Each event is its data, or its name and its data."""
    named = (event if isinstance(event, tuple) else (None, event) for event in events)
    return "".join(
        (f"event: {name}\n" if name else "") + f"data: {as_text(data)}\n\n" for name, data in named
    )


def chunk(text, finish_reason=None):
    return {"choices": [{"delta": {"content": text}, "finish_reason": finish_reason}]}


@pytest.mark.parametrize(
    "body",
    [
        sse(("status", "Searching"), ("token", "6"), ("token", "8"), ("done", "Bye")),
        sse({"status": "busy", "message": "Searching"}, {"token": "6"}, {"token": "8"}),
        sse({"type": "sources", "content": "65"}, {"type": "token", "content": "68"}),
        sse(("thinking", {"text": "65"}), {"text": "68"}, ("end", {"text": "68"})),
        sse(("progress", {"message": "Searching"}), ("final", {"answer": "68"})),
        sse({"type": "start"}, {"type": "text-delta", "delta": "68"}, {"type": "finish"}),
        sse({"choices": [], "prompt_filter_results": []}, chunk("6"), chunk("8", "stop")),
        sse(chunk("68"), "[DONE]"),
        sse(("tool_error", {"error": "slow"}), '"68"'),
    ],
)
def test_only_the_text_of_a_stream_is_the_reply(service, body):
    service.answers(body, kind="text/event-stream")

    assert ask(service) == "68"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (sse(("error", "timed out")), "an error: timed out"),
        (sse("6", ("error", {"message": "timed out"})), "an error.*timed out"),
        (sse("6", {"type": "RUN_ERROR", "message": "timed out"}), "an error"),
        (sse("6", ("status", {"state": "failed"})), "an error"),
        (sse("6", "[ERROR] timed out"), "an error"),
        (sse(chunk("6")), "before its response was complete"),
        (sse({"type": "start"}, {"type": "text-delta", "delta": "6"}), "before its response"),
        (sse({"text": "6"}) + 'data: {"te', "before its response was complete"),
        ('data: {"text": "The refund i', "before its response was complete"),
        (sse(("status", "Searching"), ("done", {"message": "Finished"})), "--p2p-http-reply"),
        ("", "no reply"),
    ],
)
def test_a_stream_that_fails_is_could_not_tell(service, body, message):
    service.answers(body, kind="text/event-stream")

    with pytest.raises(CouldNotTell, match=message):
        ask(service)


def test_a_reply_path_does_not_hide_an_outage(service):
    service.answers({"success": False, "said": "Try later"})
    for path in ("said", "."):
        with pytest.raises(CouldNotTell, match="is an error"):
            ask(service, reply=path)

    service.answers(sse(chunk("6")), kind="text/event-stream")
    with pytest.raises(CouldNotTell, match="before its response was complete"):
        ask(service, reply="choices.0.delta.content")


def test_the_data_stream_of_the_vercel_ai_sdk(service):
    call = '9:{"toolCallId": "1", "toolName": "refund", "args": {}}\n'
    result = 'a:{"toolCallId": "1", "result": "paid"}\n'
    vercel = {"kind": "text/plain", "headers": {"x-vercel-ai-data-stream": "v1"}}

    service.answers(f'{call}{result}0:"6"\n0:"8"\nd:{{}}\n', **vercel)
    reply = ask(service)
    assert (reply, reply.episode.results) == ("68", ["paid"])

    service.answers('0:"6"\n3:"quota"\n', **vercel)
    with pytest.raises(CouldNotTell, match="quota"):
        ask(service)


def test_a_body_is_the_reply_where_the_case_expects_that_json(service):
    service.answers({"total": 68, "message": "Paid"})

    assert json.loads(ask(service, llm_output='{"total": 65}'))["total"] == 68


def test_a_service_that_hangs_or_is_down_is_could_not_tell(service):
    service.respond = lambda question: service.stopping.wait()
    with pytest.raises(CouldNotTell, match="timed out"):
        ask(service, timeout=0.2)

    service.stopping.set()
    with pytest.raises(CouldNotTell, match="did not answer"):
        ask(service)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"body": "{q: $question}"}, "is not JSON"),
        ({"body": '{"q": "$qestion"}'}, r"unknown placeholder \$qestion"),
        ({"body": '{"q": "{question}"}'}, r"has no \$question"),
        ({"headers": ["X-Key: $P2P_UNSET"]}, "P2P_UNSET, which is not set"),
        ({"headers": [f"Bearer {SECRET}"]}, "takes 'Name: value'"),
    ],
)
def test_a_mistake_in_the_options_is_explained(service, options, message):
    with pytest.raises(UsageError, match=message) as raised:
        ask(service, **options)

    assert SECRET not in str(raised.value)


def test_credentials_are_sent_and_never_shown(project, service, monkeypatch):
    monkeypatch.setenv("APP_TOKEN", f"{SECRET}\n")
    project.write(
        "pytest.ini",
        f"""
        [pytest]
        p2p_target = {service.url.replace("//", "//me:url-password@")}?key=query-secret
        p2p_http_body = {{"q": "$question"}}
        p2p_http_header = X-Key: Token ${{APP_TOKEN}}
        """,
    )
    project.run().assert_outcomes(passed=1)
    assert (service.headers["X-Key"], service.body) == (f"Token {SECRET}", {"q": QUESTION})

    service.answers(f"{SECRET} and query-secret are wrong", 401)
    result = project.run("--showlocals", "--junitxml=junit.xml")

    result.assert_outcomes(errors=1)
    shown = result.stdout.str() + (project.path / "junit.xml").read_text()
    assert f"{service.url} answered 401: *** and *** are wrong" in shown
    assert not [word for word in (SECRET, "url-password", "query-secret") if word in shown]


def test_a_fixture_can_name_the_service(project, service):
    project.write(
        "conftest.py", f"import pytest\n@pytest.fixture\ndef p2p_target(): return {service.url!r}"
    )

    project.run().assert_outcomes(passed=1)


def test_a_bare_model_is_sent_the_recorded_conversation(project, service, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", service.url)
    project.case(history=HISTORY)
    message = {"role": "assistant", "content": "68"}
    service.answers({"choices": [{"message": message, "finish_reason": "stop"}]})

    project.run("--p2p-model=openai/tiny").assert_outcomes(passed=1)
    assert service.body["model"] == "tiny"
    assert service.body["messages"] == [*HISTORY, {"role": "user", "content": QUESTION}]

    service.answers({"error": {"message": "No such model"}}, 404)
    project.run("--p2p-model=openai/tiny").assert_outcomes(errors=1)
