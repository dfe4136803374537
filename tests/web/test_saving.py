"""What a reviewer says on the page goes through a real Phoenix to the team's next run."""

import re
from io import BytesIO
from zipfile import ZipFile

import pytest

from phoenix2pytest import generate
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.phoenix.connection import Connection
from scripts.phoenix_server import phoenix_server
from tests.llm.script import REFUND, scripted
from tests.pipeline.helpers import OUT, files
from tests.read.test_server import KEY, store
from tests.read.traces import answered, span_id
from tests.web.servers import HTML

QUESTION = f"I am ann@corp.com. {REFUND.user_prompt}"
SIXTY_EIGHT = {"demands": [{"form": "the answer is", "text": "68"}]}


class Team:
    def __init__(self, client, project):
        self.client, self.project = client, project

    def record(self, *notes):
        asked = [answered(f"{QUESTION}{'!' * n}", REFUND.llm_output) for n in range(len(notes))]
        labelled = [
            one.label("wrong_reasoning", note) for one, note in zip(asked, notes, strict=True)
        ]
        self.store(*labelled)

    def store(self, *recordings):
        with PhoenixClient(Connection.from_environment()) as phoenix:
            store(phoenix, self.project, recordings)
        self.spans = [span_id(one.spans[0]) for one in recordings]

    def open(self, number=0):
        choice = {"span_id": self.spans[number], "project": self.project}
        self.preview = self.client.post("/generate", json=choice).json()
        return self.preview["cases"][0]

    def say(self, word):
        response = self.client.post(f"/previews/{self.preview['id']}/0/regenerate", json=word)
        self.preview = response.raise_for_status().json()
        return self.preview["cases"][0]

    def unzip(self):
        download = self.client.get(f"/previews/{self.preview['id']}/generated_tests.zip")
        ZipFile(BytesIO(download.content)).extractall()

    def run(self, **options):
        return generate(self.project, **{"engine": "rules"} | options)

    def states(self):
        page = self.client.get("/project", params={"project": self.project}).text
        rows = re.findall(r'data-state="(\w+)">\s*<input [^>]*value="(\w+)"', page)
        found = {span: state for state, span in rows}
        return [found.get(span) for span in self.spans]


@pytest.fixture
def team(make_client, phoenix_url, unique_name):
    return Team(make_client(PHOENIX_ENDPOINT=phoenix_url), unique_name)


def written_tests():
    sources = "".join(path.read_text() for path in OUT.rglob("test_*.py"))
    return re.findall(r"(?ms)^@pytest.mark.p2p.*?# case \w+$", sources)


@pytest.mark.parametrize(
    "word",
    [
        SIXTY_EIGHT,
        {"ideal_behavior": "should be 68", "failure_mode": "hallucination"},
        {"good_outputs": ["You get $68 back."]},
        {"demands": [{"form": "must say", "text": "ann@corp.com"}]},
    ],
)
def test_the_next_run_writes_the_same_test(team, word):
    team.record("Something is off.")
    assert team.open()["status"] == "skipped"

    shown = team.say(word)

    assert (shown["basis"], shown["saved_to_phoenix"]) == ("confirmed", True)
    [row] = team.run().cases
    assert (row.status, row.basis, row.reason) == ("written", "confirmed", None)
    assert written_tests()[0] in shown["code"]
    before = files()
    assert "ann@corp.com" not in str(before)
    assert team.run(refresh=True).cases[0].status == "kept"
    assert files() == before
    assert team.open()["code"] == shown["code"]


@pytest.mark.parametrize("first", ["run", "unzip"])
def test_a_later_word_changes_the_one_test_wherever_it_is(team, first):
    team.record("should be 67")
    team.open()
    team.say({"good_outputs": ["Soixante-sept."]})
    getattr(team, first)()

    team.say(SIXTY_EIGHT | {"good_outputs": []})
    [row] = team.run().cases
    team.unzip()
    again = team.run()

    assert (row.status, row.basis, row.reason) == ("written", "confirmed", None)
    [test] = written_tests()
    assert "answer_is(reply, 68)" in test
    assert "Soixante-sept" not in str(files())
    assert (again.cases[0].reason, again.notices) == (None, [])


def test_a_word_that_gives_no_test_is_not_saved(team):
    team.record("should be 68")
    team.open()
    shown = team.say({"demands": [{"form": "the answer is", "text": "65"}]})
    assert (shown["test"], shown["saved_to_phoenix"]) == (None, False)
    assert team.run().cases[0].basis == "stated"


def test_a_note_on_an_unlabelled_span_makes_it_a_failure(team):
    team.store(answered(QUESTION, REFUND.llm_output))
    team.client.post("/generate", json={"span_id": team.spans[0], "ideal_behavior": "should be 68"})
    assert [row.basis for row in team.run().cases] == ["confirmed"]


def test_the_list_shows_each_failures_state(team):
    team.record("should be 68", "should be 68", "Off.", "Off.", "Off.")
    team.run(annotate=True)
    for number, word in ((1, {"no_failure": True}), (3, SIXTY_EIGHT), (4, {"no_failure": True})):
        team.open(number)
        team.say(word)
    states = ["tested", "withdrawn", "waiting", "reviewed", "withdrawn"]

    assert team.states() == states
    OUT.rename("elsewhere")
    assert team.states() == states
    assert team.open(4)["status"] == "dismissed"
    assert team.say({})["failure_mode"] == "wrong_reasoning"
    assert team.states()[4] == "waiting"


def test_a_row_that_cannot_be_read_outlives_a_review(team):
    team.record("Off.")
    choices = [{"span_id": "0" * 16}, {"span_id": team.spans[0]}]
    team.preview = team.client.post("/generate", json=choices).json()
    team.say(SIXTY_EIGHT)
    assert [row["id"] for row in team.preview["cases"]] == [team.spans[0], "0" * 16]
    assert "no span with" in team.client.get(f"/previews/{team.preview['id']}", headers=HTML).text


def test_too_many_ticks_lead_back_to_the_list(team):
    team.record("should be 68")
    form = {"project": team.project, "span_id": [*team.spans, *["0" * 16] * 50]}
    response = team.client.post("/generate", data=form, headers=HTML)
    assert response.status_code == 422
    assert f'value="{team.spans[0]}" checked' in response.text


@pytest.mark.parametrize("strategy", ["answer_must_be_exact", "judge_must_approve"])
def test_a_models_test_is_tried_accepted_and_then_needs_no_model(
    make_client, server, phoenix_url, unique_name, strategy
):
    server.respond = scripted(assertion_strategy=strategy)
    client = make_client(PHOENIX_ENDPOINT=phoenix_url, P2P_ENGINE="openai", OPENAI_MODEL="m")
    team = Team(client, unique_name)
    team.record(REFUND.ideal_behavior)
    shown = team.open()
    assert (shown["basis"], shown["judged"]) == ("model", strategy == "judge_must_approve")
    address = f"/previews/{team.preview['id']}"
    page = client.get(address, headers=HTML).text
    assert "Accept the model" in page
    assert "<mark>you get $65 back</mark>" in page
    tried = [client.post(f"{address}/0/try", json={"reply": f"It is ${n}."}) for n in (68, 66)]
    assert [response.json()["passes"] for response in tried] == [True, False]
    server.requests.clear()

    accepted = team.say({"accept": True})

    assert team.run().cases[0].basis == accepted["basis"] == "confirmed"
    assert written_tests()[0] in accepted["code"]
    assert not server.requests


def test_a_model_is_not_asked_twice_about_a_word_that_it_cannot_use(team, server):
    server.respond = scripted(is_clear=False)
    team.record("Off.")
    team.open()
    team.say({"ideal_behavior": "Still off."})
    server.requests.clear()
    options = {"engine": "openai", "model": "m"}

    reasons = [team.run(**options).cases[0].reason for _ in range(2)]

    assert [request.data["reviewer_note"] for request in server.requests] == ["Still off."]
    assert reasons[0] == reasons[1]
    assert team.states() == ["waiting"]


def test_a_repeat_joins_the_test_that_a_reviewers_note_gave(team):
    team.store(*(answered(QUESTION, REFUND.llm_output).label(note="Off.") for _ in range(2)))
    team.open(1)
    team.say({"ideal_behavior": "should be 68"})
    assert [row.basis for row in team.run(span_ids=team.spans[1:]).cases] == ["confirmed"]

    assert [row.status for row in team.run().cases] == ["kept", "kept"]
    assert len(written_tests()) == 1


def test_a_phoenix_with_authentication(make_client, tmp_path_factory):
    settings = {
        "PHOENIX_ENABLE_AUTH": "true",
        "PHOENIX_SECRET": "signing-secret-0123456789-0123456789",
        "PHOENIX_ADMIN_SECRET": KEY,
    }
    with phoenix_server(tmp_path_factory.mktemp("guarded"), settings=settings) as url:
        refused = make_client(PHOENIX_ENDPOINT=url).get("/project", params={"project": "shop"})
        assert (refused.status_code, "PHOENIX_API_KEY" in refused.text) == (502, True)

        team = Team(make_client(PHOENIX_API_KEY=KEY), "shop")
        team.record("Off.")
        team.open()
        assert team.say(SIXTY_EIGHT)["saved_to_phoenix"]
        assert team.states() == ["reviewed"]
        assert team.run().cases[0].basis == "confirmed"

    shown = team.say({"good_outputs": ["$68."]})
    assert (shown["status"], shown["saved_to_phoenix"]) == ("written", False)
    page = team.client.get(f"/previews/{team.preview['id']}", headers=HTML).text
    assert "Not saved to Phoenix" in page
    assert KEY not in page
