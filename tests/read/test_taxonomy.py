"""A team's own labels and approvals, on a real Phoenix."""

import uuid
from datetime import timedelta

import pytest

from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.read import search, server
from phoenix2pytest.read.server import read_project
from tests.read.test_server import proxy, replies, store
from tests.read.traces import START, answered, span_id

OWN = ["no_handover", "Größenfehler", "λάθος", "ОШИБКА", "答非所问", 'says "50%" \\ it\'s']
RIGHT = "It lasts 36 months."


@pytest.fixture(scope="module")
def client(phoenix_url):
    with PhoenixClient(Connection(phoenix_url)) as client:
        yield client


@pytest.fixture(scope="module")
def team(client):
    carried = {"evaluations": [{"evaluation": {"name": "truth", "label": "hallucinated"}}]}
    recordings = [
        *(answered(label, label).label(label, name="issue") for label in OWN),
        answered("Again?", "again").label("no_handover", name="issue", on="trace"),
        answered("Fine?", "fine").label("none", name="issue"),
        answered("Carried?", "carried", attributes=carried),
        answered().label(),
        answered(answer=RIGHT).label("correct", name="review", on="trace"),
        answered(answer="An evaluator's favourite.").label("correct", name="review", by="LLM"),
    ]
    store(client, name := f"team {uuid.uuid4().hex[:8]}", recordings)
    return name


@pytest.fixture(params=["filters", "scan"])
def either_way(request, monkeypatch):
    if request.param == "scan":
        monkeypatch.setattr(server, "FILTERS_SINCE", (999,))


@pytest.mark.usefixtures("either_way")
def test_a_run_says_what_it_saw_and_ignored(client, team):
    reading = read_project(client, team)

    assert len(reading.failures) == 2
    assert (reading.seen.spans, reading.seen.labels) == (24, 12)
    ignored = {label.label: label.count for label in reading.seen.ignored}
    assert ignored == dict.fromkeys(OWN, 1) | {"no_handover": 2}
    assert reading.seen.ignored[0].option == "--label issue:no_handover"


@pytest.mark.usefixtures("either_way")
def test_every_label_under_a_name(client, team):
    reading = read_project(client, team, labels=["issue:*"])

    assert replies(reading) == sorted([*OWN, "again"])
    assert {failure.trace.category for failure in reading.failures} == set(OWN)


@pytest.mark.parametrize("label", OWN[1:])
def test_labels_in_any_script_and_case(client, team, label):
    assert replies(read_project(client, team, labels=[label.upper()])) == [label]


def test_many_names_in_any_script(client, unique_name, monkeypatch):
    monkeypatch.delattr(search.Scan, "survey")  # a refused filter must not pass for a working one
    names = [*OWN, *(f"check {number}" for number in range(70))]
    recordings = [answered(answer=name).label("fail", name=name) for name in OWN]
    for name in names:
        recordings[0].label("pass", name=name, on=recordings[0].spans[1], by="LLM")
    store(client, unique_name, recordings)

    assert replies(read_project(client, unique_name, since=START)) == sorted(OWN)


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("few", [0, 200])
def test_a_reply_that_a_person_approved(client, team, monkeypatch, few):
    monkeypatch.setattr(search, "FEW_APPROVALS", few)

    failures = read_project(client, team).failures

    assert sorted(failure.trace.good_outputs for failure in failures) == [[], [RIGHT]]


def test_approvals_of_other_questions_are_not_fetched(
    phoenix_url, client, unique_name, monkeypatch
):
    monkeypatch.setattr(search, "FEW_APPROVALS", 2)
    others = [answered(f"Question {n}?").label("correct", name="review") for n in range(3)]
    store(client, unique_name, [answered().label(), *others])

    with proxy(phoenix_url) as gateway, PhoenixClient(Connection(gateway.url)) as watched:
        assert len(read_project(watched, unique_name).failures) == 1

    assert not any(one.id in request.path for one in others for request in gateway.requests)


def judged_in_an_event():
    recording = answered(answer="judged")
    result = {"gen_ai.evaluation.name": "relevance", "gen_ai.evaluation.score.label": "fail"}
    recording.spans[1]["events"] = [
        {"name": "gen_ai.evaluation.result", "timestamp": START.isoformat(), "attributes": result}
    ]
    return recording


def test_evaluation_events_are_found_or_said_to_be_unsearched(client, unique_name, monkeypatch):
    later = answered(start=START + timedelta(days=1))
    store(client, unique_name, [judged_in_an_event(), later])

    found = read_project(client, unique_name)
    monkeypatch.setattr(search, "SPANS_SAMPLED", 2)
    missed = read_project(client, unique_name)

    assert (replies(found), found.notices) == (["judged"], [])
    assert "cannot search span events" in missed.notices[0]


def test_an_event_in_a_labelled_trace_has_all_events_read(client, unique_name, monkeypatch):
    monkeypatch.setattr(search, "SPANS_SAMPLED", 2)
    later = answered(start=START + timedelta(days=1))
    store(client, unique_name, [judged_in_an_event(), judged_in_an_event().label(), later])

    reading = read_project(client, unique_name)

    assert (replies(reading).count("judged"), reading.notices) == (3, [])


@pytest.mark.usefixtures("either_way")
def test_the_advised_flag_counts_only_the_notes_that_it_takes(client, unique_name):
    recordings = [answered(answer=note) for note in ("nice, good example", "made up a price")]
    store(client, unique_name, recordings)
    for root in (recording.spans[0] for recording in recordings):
        note = {"span_id": span_id(root), "note": root["attributes"]["output.value"]}
        client.post("/v1/span_notes", {"data": note})

    [ignored] = read_project(client, unique_name).seen.ignored

    assert (ignored.option, ignored.count) == ("--label note", 1)
    assert replies(read_project(client, unique_name, labels=["note"])) == ["made up a price"]


def test_one_trace_by_id_or_link(client, unique_name):
    labelled, plain = answered(), answered()
    store(client, unique_name, [labelled.label(on=labelled.spans[1]), plain])
    link = f"{client.connection.base_url}/projects/UHJv/traces/{plain.id}"

    reading = read_project(client, None, span_ids=[labelled.id, link, "f" * 32])

    assert {f.id for f in reading.failures} == {span_id(labelled.spans[1]), span_id(plain.spans[0])}
    assert "no trace" in reading.unreadable[0].reason


def test_the_project_of_an_experiment(client, unique_name):
    examples = {"name": unique_name, "inputs": [{"question": "Why?"}]}
    dataset = client.post("/v1/datasets/upload", examples, {"sync": "true"})["data"]["dataset_id"]
    project = client.post(f"/v1/datasets/{dataset}/experiments", {})["data"]["project_name"]

    assert read_project(client, project).seen.spans == 0
