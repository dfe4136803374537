import html
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from zipfile import ZipFile

import httpx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import phoenix2pytest
from phoenix2pytest.demo import load_dataset
from phoenix2pytest.schema import TraceScenario
from phoenix2pytest.web import routes
from tests.review.helpers import AGENT
from tests.web.servers import HTML, REFUND, refusing_server, running

UNSTATED = REFUND | {"ideal_behavior": "That looks off to me, somehow."}
FEATURED = [failure.id for failure in load_dataset() if failure.featured]


def fields_named(response):
    assert response.status_code == 422, response.text
    return [".".join(map(str, problem["loc"])) for problem in response.json()["detail"]]


def test_json_and_a_form_give_the_same_proven_test(client, tmp_path):
    lines = REFUND | {"user_prompt": f"Hello.\n{REFUND['user_prompt']}", "documents": ["[1] Fees"]}
    as_typed = lines | {"user_prompt": lines["user_prompt"].replace("\n", "\r\n"), "span_id": ""}
    answer = client.post("/generate", json=lines).json()

    [case] = answer["cases"]
    assert case["status"] == "written"
    assert REFUND["llm_output"] in case["proof"]["failed_on"]
    assert case["code"] in answer["files"].values()
    assert client.post("/generate", data=as_typed).json()["files"] == answer["files"]
    assert not list(tmp_path.iterdir())


def test_the_download_runs_under_pytest(client, pytester):
    chosen = [REFUND, *({"dataset_id": name} for name in FEATURED)]
    answer = client.post("/generate", json=chosen).json()
    download = client.get(f"/previews/{answer['id']}/generated_tests.zip")
    ZipFile(BytesIO(download.content)).extractall(pytester.path)
    pytester.makepyfile(fixed="def answer(question): return 'You get $68 back.'")

    replay = pytester.runpytest_subprocess("--p2p-replay")
    replay.assert_outcomes(failed=len({case["test"] for case in answer["cases"]}))
    name = answer["cases"][0]["test"].partition("::")[2]
    pytester.runpytest_subprocess("-k", name, "--p2p-target=fixed:answer").assert_outcomes(passed=1)


def test_a_second_download_replaces_the_first(client, pytester):
    answer = client.post("/generate", json=REFUND).json()
    change = {"ideal_behavior": "should be 70", "failure_mode": "hallucination"}
    again = client.post(f"/previews/{answer['id']}/0/regenerate", json=change).json()
    for preview in (answer, again):
        download = client.get(f"/previews/{preview['id']}/generated_tests.zip")
        ZipFile(BytesIO(download.content)).extractall(pytester.path)
    pytester.makepyfile(fixed="def answer(question): return 'You get $70 back.'")

    pytester.runpytest_subprocess("--p2p-target=fixed:answer").assert_outcomes(passed=1)


def test_a_download_joins_an_existing_suite(client):
    other = REFUND | {"user_prompt": "What is 4 times 17?"}
    traces = [TraceScenario(**other), TraceScenario(**REFUND)]
    phoenix2pytest.generate(traces=traces[:1])
    preview_id = client.post("/generate", json=REFUND).json()["id"]
    ZipFile(BytesIO(client.get(f"/previews/{preview_id}/generated_tests.zip").content)).extractall()

    cases = phoenix2pytest.generate(traces=traces).cases
    assert [case.status for case in cases] == ["kept", "kept"]


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        ({}, ["user_prompt", "llm_output", "failure_mode"]),
        (REFUND | {"llm_output": " ", "failure_mode": "odd"}, ["llm_output", "failure_mode"]),
        ([REFUND, REFUND | {"tokens_total": -1}, 3], ["1.tokens_total", "2"]),
        (REFUND | {"endpoint": "x", "base_url": "x"}, ["endpoint", "base_url"]),
        ({"dataset_id": "no such row"}, ["dataset_id"]),
        ({"span_id": "not an id"}, ["span_id"]),
        ([], [""]),
        ([REFUND] * 51, [""]),
    ],
)
def test_wrong_fields_are_named(client, body, fields):
    assert fields_named(client.post("/generate", json=body)) == fields


@pytest.mark.parametrize("body", [b"{", b"\xff", b"[" * 5000, b'{"user_prompt": "\\ud800"}'])
def test_a_body_that_is_not_json_is_refused(client, body):
    assert "nor JSON" in client.post("/generate", content=body).json()["detail"][0]["msg"]


def test_a_refused_form_keeps_what_was_typed(client):
    response = client.post("/generate", data=REFUND | {"llm_output": " "}, headers=HTML)
    assert response.status_code == 422
    assert "<p>Bad reply: Fill this in.</p>" in response.text
    assert f"{REFUND['user_prompt']}</textarea>" in response.text
    assert 'value="wrong_reasoning" selected' in response.text


def test_a_form_over_the_limit_is_handed_back(client):
    long = "Long reply. " * 100_000
    response = client.post("/generate", data=REFUND | {"llm_output": long}, headers=HTML)
    assert response.status_code == 413
    assert f"{long}</textarea>" in response.text


def test_a_refused_review_is_handed_back_in_its_own_row(client):
    preview_id = client.post("/generate", json=[REFUND, UNSTATED]).json()["id"]
    form = {"0.ideal_behavior": "Ask bob@corp.com", "1.form": "", "1.text": "Mine"}

    response = client.post(f"/previews/{preview_id}/1/regenerate", data=form, headers=HTML)

    _, first, second = response.text.split("<article")
    assert response.status_code == 422
    assert ("Choose one from" in first, "Choose one from" in second) == (False, True)
    assert ("Ask person-1" in first, "Mine</textarea>" in second) == (True, True)


def test_a_note_for_a_preview_that_is_gone_is_handed_back(client):
    response = client.post("/previews/x/0/regenerate", data={"0.text": "Mine"}, headers=HTML)
    assert (response.status_code, ">Mine</p>" in response.text) == (404, True)


@pytest.mark.parametrize("content_type", ["application/json", "multipart/form-data; boundary=x"])
def test_an_oversized_body_is_refused_even_in_chunks(make_app, content_type):
    chunks = [b" " * 100_000] * 11
    with running(make_app()) as url:
        for body in (b"".join(chunks), iter(chunks)):
            headers = {"content-type": content_type}
            response = httpx.post(f"{url}/generate", content=body, headers=headers, timeout=60)
            assert response.status_code == 413


@settings(
    max_examples=15,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(st.text(max_size=20))
def test_text_stays_text(client, noise):
    text = f' {noise}"></textarea><blink>{{{{ 191 * 7 }}}}'
    body = {name: value + text for name, value in REFUND.items()} | {"dataset_id": text}
    for mode in ("wrong_reasoning", text):
        page = client.post("/generate", json=body | {"failure_mode": mode}, headers=HTML).text
        assert "<blink>" not in page
        assert "<blink>{{ 191 * 7 }}" in html.unescape(page)


def test_private_values_reach_no_response(client):
    body = REFUND | {"user_prompt": f"I am ann@corp.com. {REFUND['user_prompt']}"}
    answer = client.post("/generate", json=body)
    address = f"/previews/{answer.json()['id']}"
    note = {"ideal_behavior": f"{REFUND['ideal_behavior']} Tell ann@corp.com."}
    again = client.post(f"{address}/0/regenerate", json=note)

    for response in (answer, again, client.get(address, headers=HTML)):
        assert "ann@corp.com" not in response.text
        assert set(re.findall(r"person-\d", response.text)) == {"person-1"}
    assert again.json()["cases"][0]["redacted"] == {"e-mail address": 1}


def test_a_value_that_only_the_new_note_held_is_counted(client):
    answer = client.post("/generate", json=REFUND).json()
    for note in ("should be 68, says bob@corp.com", "should be 68"):
        address = f"/previews/{answer['id']}/0/regenerate"
        answer = client.post(address, json={"ideal_behavior": note}).json()
        assert answer["cases"][0]["redacted"] == {"e-mail address": 1}


def test_a_right_reply_can_be_changed_and_removed(client):
    answer = client.post("/generate", json=REFUND | {"good_outputs": ["$68."]}).json()
    for replies in (["$68.", "Soixante-huit."], ["You get $68."], []):
        address = f"/previews/{answer['id']}/0/regenerate"
        answer = client.post(address, json={"good_outputs": replies}).json()
        assert answer["cases"][0]["proof"]["passed_on"] == replies
    page = client.get(f"/previews/{answer['id']}", headers=HTML).text
    assert "not run on a right reply" in page
    assert "proven" not in page.lower()


def test_one_reply_says_nothing_about_agreement(client):
    unstable = {"failure_mode": "temperature_instability", "other_outputs": ["You get $70."]}
    answer = client.post("/generate", json=REFUND | unstable | {"ideal_behavior": None}).json()
    address = f"/previews/{answer['id']}/0/try"
    replies = ["banana", "$68.\n---\nIt is $68.", "$68.\n---\n$60."]
    verdicts = [client.post(address, json={"reply": reply}).json()["passes"] for reply in replies]
    assert verdicts == [None, True, False]


def test_a_call_can_be_tried_as_people_write_it(client):
    failure = AGENT.model_dump(mode="json") | {"failure_mode": "tool_use_error"}
    address = f"/previews/{client.post('/generate', json=failure).json()['id']}/0/regenerate"
    demand = {"form": "must call", "text": "cancel_order(order_id=123)"}
    answer = client.post(address, json={"demands": [demand]}).json()

    def verdict(reply):
        return client.post(f"/previews/{answer['id']}/0/try", json={"reply": reply}).json()

    assert verdict("cancel_order(order_id=123)")["passes"]
    assert verdict("cancel_order(order_id=124)")["passes"] is False
    assert "Name each argument" in verdict("cancel_order(123)")["objection"]


def test_another_reply_is_only_data(client, tmp_path):
    address = f"/previews/{client.post('/generate', json=REFUND).json()['id']}/0/try"
    assert client.post(address, json={"reply": "$68."}).json()["passes"]
    assert "The test passes." in client.post(address, data={"reply": "$68."}, headers=HTML).text
    for reply in ("$65.", "", "open('ran', 'w')", "'); open('ran', 'w') #"):
        assert client.post(address, json={"reply": reply}).json()["objection"]
    assert fields_named(client.post(address, json={"code": "pass"})) == ["code"]
    assert not list(tmp_path.iterdir())


def test_a_note_turns_an_unproven_failure_into_a_test(client):
    body = [{"dataset_id": FEATURED[0]}, REFUND | {"ideal_behavior": None}]
    answer = client.post("/generate", json=body).json()
    address = f"/previews/{answer['id']}"
    assert [case["status"] for case in answer["cases"]] == ["written", "skipped"]
    assert "does not state what a right reply does" in client.get(address, headers=HTML).text
    assert client.post(f"{address}/1/try", json={"reply": "68"}).status_code == 404

    again = client.post(f"{address}/1/regenerate", data={"ideal_behavior": "The answer is 68."})
    assert [case["status"] for case in again.json()["cases"]] == ["written", "written"]
    assert client.get(address).json() == answer


def test_only_recent_previews_are_kept(client, monkeypatch):
    monkeypatch.setattr(routes, "PREVIEWS_KEPT", 1)
    ids = [client.post("/generate", json=REFUND).json()["id"] for _ in range(2)]
    assert [client.get(f"/previews/{one}").status_code for one in ids] == [404, 200]


def test_spans_are_read_by_id_or_link(make_client, phoenix_url, spans):
    client = make_client(PHOENIX_ENDPOINT=phoenix_url)
    unlabelled = {"failure_mode": "wrong_reasoning", "ideal_behavior": "The answer is 25."}
    body = [
        {"span_id": spans[0]},
        {"span_id": f"{phoenix_url}/redirects/spans/{spans[2]}", **unlabelled},
        {"span_id": "0" * 16},
    ]
    cases = client.post("/generate", json=body).json()["cases"]
    assert [(case["id"], case["status"]) for case in cases] == [
        (spans[0], "written"),
        (spans[2], "written"),
        ("0" * 16, "skipped"),
    ]
    assert fields_named(client.post("/generate", json=body[2])) == ["span_id"]
    link = f"{phoenix_url}/projects/x/spans?selectedSpanNodeId=U3Bhbjo5OTk5OTk5OQ%3D%3D"
    assert fields_named(client.post("/generate", json={"span_id": link})) == ["span_id"]
    unknown = client.get("/project", params={"project": "no such project"})
    assert unknown.status_code == 404
    assert "no project named" in unknown.text


def test_a_failure_of_phoenix_or_the_model_is_a_502(make_client):
    with refusing_server() as url:
        client = make_client(
            PHOENIX_ENDPOINT=url, P2P_ENGINE="openai", OPENAI_BASE_URL=url, OPENAI_MODEL="any"
        )
        for body in ({"span_id": "1" * 16}, UNSTATED):
            response = client.post("/generate", json=body)
            assert response.status_code == 502
            assert url in response.json()["detail"]
        page = client.post("/generate", data=UNSTATED, headers=HTML)
    assert page.status_code == 502
    assert f"{REFUND['llm_output']}</textarea>" in page.text


def test_a_slow_model_is_bounded_and_blocks_nothing_else(make_app, monkeypatch):
    monkeypatch.setattr(routes, "GENERATIONS_WITH_A_MODEL", 1)
    monkeypatch.setattr(routes, "GENERATIONS_WAITING", 1)
    release = threading.Event()
    with refusing_server(lambda: release.wait(60)) as model:
        app = make_app(P2P_ENGINE="openai", OPENAI_BASE_URL=model, OPENAI_MODEL="any")
        with running(app) as url, ThreadPoolExecutor() as pool:

            def generate():
                return httpx.post(f"{url}/generate", json=UNSTATED, timeout=60).status_code

            slow = [pool.submit(generate) for _ in range(2)]
            while not (app.state.generations.statistics().tasks_waiting or slow[0].done()):
                time.sleep(0.01)
            others = [generate(), httpx.get(url, timeout=60).status_code]
            release.set()
            assert others == [503, 200]
            assert [job.result() for job in slow] == [502, 502]


def test_a_preview_in_use_outlasts_newer_ones(client, monkeypatch):
    monkeypatch.setattr(routes, "PREVIEWS_KEPT", 2)
    used, idle = (client.post("/generate", json=REFUND).json()["id"] for _ in range(2))

    client.get(f"/previews/{used}")
    client.post("/generate", json=REFUND)

    assert [client.get(f"/previews/{one}").status_code for one in (used, idle)] == [200, 404]
