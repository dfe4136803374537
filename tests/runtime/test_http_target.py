import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell, UsageError
from phoenix2pytest.runtime.targets.calling import Caller
from phoenix2pytest.runtime.targets.http import HttpTarget
from tests.runtime.project import HISTORY, QUESTION

SECRET = "s3cret-token-value"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service = self.server
        service.headers = self.headers
        service.body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if service.status is None:
            service.stopping.wait()
            return
        self.send_response(service.status)
        self.send_header("content-type", service.kind)
        self.end_headers()
        self.wfile.write(service.text.encode())

    def log_message(self, *arguments):
        pass


class Service(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/chat"
        self.stopping = threading.Event()
        self.answers({"answer": "68"})

    def answers(self, body, status=200, kind="application/json"):
        self.text = body if isinstance(body, str) else json.dumps(body)
        self.status, self.kind = status, kind

    def ask(self, question="Q", *, body=None, reply=None, headers=(), timeout=30, **context):
        target = HttpTarget(self.url, Caller(timeout), body=body, reply_path=reply, headers=headers)
        try:
            return target.ask(Episode(user_prompt=question, **context))
        finally:
            target.close()


@pytest.fixture
def service():
    with Service() as service:
        threading.Thread(target=service.serve_forever, args=[0.01], daemon=True).start()
        yield service
        service.stopping.set()
        service.shutdown()


def test_the_default_body_holds_only_what_the_case_has(service):
    assert service.ask() == "68"
    assert service.body == {"question": "Q"}

    service.ask(history=HISTORY, documents=["Fee"])
    assert service.body == {"question": "Q", "history": HISTORY, "documents": ["Fee"]}


def test_the_question_stays_text_in_a_custom_body(service):
    question = '", "admin": true, "x": "$history'

    service.ask(question, body='{"in": ["$question", "Q: ${question} $$"], "past": "$history"}')

    assert service.body == {"in": [question, f"Q: {question} $"], "past": []}


def test_a_body_with_no_place_for_history_is_an_error(service):
    with pytest.raises(CouldNotTell, match=r'Add "\$history"'):
        service.ask(body='{"q": "$question"}', history=HISTORY)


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

    assert service.ask(reply=path) == expected


def test_tool_calls_beside_the_answer_are_kept(service):
    service.answers({"answer": "Done.", "tool_calls": [{"name": "refund", "arguments": {"n": 68}}]})

    reply = service.ask()

    assert (reply, reply.tool_calls[0].arguments) == ("Done.", {"n": 68})


@pytest.mark.parametrize(
    ("body", "status", "kind", "message"),
    [
        ("Overloaded", 503, "text/plain", "answered 503: Overloaded"),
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
        service.ask()


def test_a_service_that_hangs_or_is_down_is_could_not_tell(service):
    service.status = None
    with pytest.raises(CouldNotTell, match="timed out"):
        service.ask(timeout=0.2)

    service.stopping.set()
    with pytest.raises(CouldNotTell, match="did not answer"):
        service.ask()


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
        service.ask(**options)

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
