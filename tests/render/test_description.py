"""A test's name says the behaviour, and its docstring quotes what was wrong."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoenix2pytest.candidate import Check
from phoenix2pytest.case import Case, Source
from phoenix2pytest.render import render_test, suggested_name
from phoenix2pytest.schema import ToolCall, TraceScenario
from tests.pipeline.helpers import MODULE, name_of, run, sum_trace
from tests.prove.test_proof import TRACE, candidate

FILLER = "The shop has been open for many years, and people like it. " * 6


def story_of(trace):
    run(trace)
    docstring = ast.get_docstring(ast.parse(MODULE.read_bytes()).body[-1])
    return " ".join(docstring.split("\n\n")[1].partition("Reviewer:")[0].split())


@pytest.mark.parametrize(
    ("reply", "note", "story"),
    [
        ("It costs 59. Enjoy!", 'must not say "59"', "It costs 59. Enjoy!"),
        (f"It costs 59. {FILLER}Room 1590.", 'must not say "59"', "It costs 59."),
        (f"{FILLER}So the answer is 7001.", "should be 101", "So the answer is 7001."),
        (
            f"{FILLER}Tea cures colds, as Okoro et al. (2019) showed in a trial. {FILLER}",
            'made up "cures colds"',
            "Tea cures colds, as Okoro et al. (2019) showed in a trial.",
        ),
    ],
)
def test_the_wrong_part_is_quoted_in_its_sentence(reply, note, story):
    assert story_of(sum_trace(llm_output=reply, ideal_behavior=note)) == f"Said: {story}"


def test_an_endless_sentence_is_cut_between_words_around_the_wrong_part():
    reply = f"{'onwards ' * 90}guaranteed {'upwards ' * 90}"

    story = story_of(sum_trace(llm_output=reply, ideal_behavior='must not say "guaranteed"'))

    assert set(story.split()) == {
        "Said:",
        "…onwards",
        "onwards",
        "guaranteed",
        "upwards",
        "upwards…",
    }


def test_a_wrong_call_is_shown_in_place_of_the_text():
    calls = [ToolCall(name="look_up"), ToolCall(name="refund", arguments={"order": "A-1"})]

    story = story_of(sum_trace(tool_calls=calls, ideal_behavior="must not call refund"))

    assert story == 'Called: refund({"order": "A-1"})'


@pytest.mark.parametrize(
    ("reply", "note", "name"),
    [
        ("It lasts 5 years.", "should be 2 years", "test_answer_is_2_years_"),
        (
            "It has a solar charger.",
            'made up "solar charger"',
            "test_does_not_claim_solar_charger_",
        ),
    ],
)
def test_a_name_holds_a_harmless_value(reply, note, name):
    trace = sum_trace(user_prompt="Tell me about the tent.", llm_output=reply, ideal_behavior=note)

    assert name_of(run(trace).cases[0]).startswith(name)


@pytest.mark.parametrize(
    "check",
    [
        Check.that("claims", "dana").negated(),
        Check.that("mentions", "swordfish").negated(),
        Check.that("mentions", "4821").negated(),
        Check.that("answer_is", "14 quarry lane"),
    ],
)
def test_a_name_holds_nothing_that_could_identify_someone(check):
    trace = sum_trace(llm_output="Dana of 14 quarry lane has the password swordfish and PIN 4821.")

    name = suggested_name(candidate(check, basis="stated", name="Doesn't slip"), trace)

    assert name == "test_doesnt_slip"


HOSTILE = st.text(alphabet="\"'\\\n\r\t\x00\x0c\u2028\u202e{}%#a ", max_size=200) | st.text()


@given(HOSTILE)
def test_outside_text_reaches_the_source_only_as_a_literal(text):
    def rendered(text):
        fields = dict(TRACE, user_prompt=text, ideal_behavior=text, failure_mode="refusal_bug")
        trace = TraceScenario.model_construct(**fields)
        case = Case.model_construct(
            id=f"0000{text}", trace=trace, sources=[Source(id="", url=text)]
        )
        slots = candidate(Check.that("mentions", text), name=text)
        return ast.parse(render_test(case, slots, name=suggested_name(slots, trace), project=text))

    nodes = list(ast.walk(rendered(text)))

    assert list(map(type, nodes)) == list(map(type, ast.walk(rendered("plain"))))
    assert [node.value for node in nodes if isinstance(node, ast.Constant)].count(text) >= 2
