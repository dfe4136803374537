"""Labels that are taken back in a real Phoenix."""

import json
import re
from pathlib import Path

import httpx
import pytest

from phoenix2pytest import generate
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.phoenix.connection import Connection
from tests.pipeline.helpers import OUT, command, edit, files
from tests.read.test_server import store
from tests.read.traces import answered, span_id


class Project:
    def __init__(self, url, name):
        self.url, self.name = url, name

    def store(self, *recordings):
        with PhoenixClient(Connection(self.url)) as client:
            store(client, self.name, recordings)

    def run(self, **options):
        return generate(self.name, endpoint=self.url, engine="rules", **options)

    def relabel(self, recording, label):
        row = recording.annotations[0] | {"result": {"label": label}}
        level = "span" if "span_id" in row else "trace"
        self._send("POST", f"/v1/{level}_annotations?sync=true", json={"data": [row]})

    def unlabel(self, recording):
        path = f"/v1/projects/{self.name}/span_annotations?span_ids={span_id(recording.spans[0])}"
        ids = [row["id"] for row in self._send("GET", path).json()["data"]]
        query = "mutation($ids: [ID!]!) { deleteSpanAnnotations(input: {annotationIds: $ids})"
        body = {"query": f"{query} {{ __typename }} }}", "variables": {"ids": ids}}
        assert "errors" not in self._send("POST", "/graphql", json=body).json()

    def expire(self, recording):
        self._send("DELETE", f"/v1/traces/{recording.id}")

    def _send(self, method, path, **body):
        return httpx.request(method, self.url + path, timeout=60, **body).raise_for_status()


@pytest.fixture
def project(phoenix_url, unique_name):
    return Project(phoenix_url, unique_name)


def wrong_sum(n, label="wrong_reasoning", **where):
    return answered(f"What is {n} plus 100?", "It is 7.").label(
        label, f"should be {n + 100}", **where
    )


def guards(report):
    return {case.failure.trace.user_prompt.split()[2]: case.test for case in report.cases}


@pytest.mark.parametrize("annotation_recorded", [True, False])
def test_withdrawn_labels_are_named_and_refresh_removes_the_unedited(project, annotation_recorded):
    deleted, fine, edited, expired, standing = map(wrong_sum, range(1, 6))
    flipped = wrong_sum(6, "negative", name="user_feedback", on="trace")
    project.store(deleted, fine, edited, expired, standing, flipped)
    tests = guards(project.run())
    for path in () if annotation_recorded else OUT.glob("cases/*"):
        path.write_text(re.sub(r', "annotation": "\w+"', "", path.read_text()))
    edit("answer_is(reply, 103", "answer_is(reply.strip(), 103")
    project.unlabel(deleted)
    project.unlabel(edited)
    project.relabel(fine, "none")
    project.relabel(flipped, "positive")
    project.expire(expired)
    before = files()

    result = command("--project", project.name, "--endpoint", project.url, "--report", "run.json")

    named = json.loads(Path("run.json").read_bytes())["label_withdrawn"]
    assert set(named) == {tests[n] for n in "1236"}
    assert "The label behind 4 tests was withdrawn" in result.stdout
    assert files() == before

    report = project.run(refresh=True)

    assert set(report.withdrawn) == {tests[n] for n in "126"}
    assert report.label_withdrawn == [tests["3"]]
    assert len(list(OUT.glob("cases/*"))) == 3


def test_a_filtered_read_concludes_nothing(project):
    deleted, other = wrong_sum(1), wrong_sum(2, "hallucination")
    project.store(deleted, other)
    project.run()
    project.unlabel(deleted)
    before = files()

    for only in (
        {"limit": 1},
        {"since": "1h"},
        {"labels": "hallucination"},
        {"trace_ids": other.id},
    ):
        assert project.run(refresh=True, **only).label_withdrawn == []

    assert files() == before


def test_a_label_that_this_run_does_not_take_is_not_withdrawn(project):
    kept, cleared = (wrong_sum(n, "bad sum", name="issue") for n in (1, 2))
    unlabelled = answered("What is 3 plus 100?", "It is 7.")
    unlabelled.spans[0]["attributes"]["phoenix2pytest.ideal_behavior"] = "should be 103"
    project.store(kept, cleared, unlabelled)
    tests = guards(project.run(labels="issue:*"))
    assert project.run(trace_ids=unlabelled.id).cases[0].status == "written"

    assert project.run(refresh=True).withdrawn == []
    project.relabel(cleared, "no issues")
    assert project.run(labels="issue:*", refresh=True).withdrawn == [tests["2"]]


def test_a_test_stays_while_one_of_its_spans_is_labelled(project):
    first, second = wrong_sum(1), wrong_sum(1)
    project.store(first, second)
    project.run()
    project.unlabel(first)

    report = project.run(refresh=True)

    assert (report.withdrawn, report.cases[0].status) == ([], "kept")
