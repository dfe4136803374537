import ast
from dataclasses import replace
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoenix2pytest.engines.draft import Check, Draft
from phoenix2pytest.errors import Unprovable
from phoenix2pytest.prove import proven_test
from phoenix2pytest.prove.proof import Objection, prove
from phoenix2pytest.render import render_test, suggested_name
from phoenix2pytest.schema import AssertionStrategy, ExtractorResponse, Trace

TRACE = Trace(user_prompt="What do I get back?", llm_output="You get $65.")
RIGHT = Check("answer_is", [68])


def draft(*checks, strategy="answer_must_be_exact", **slots):
    extraction = ExtractorResponse(
        failure_mode="wrong_reasoning",
        evidence="$65",
        expected_behavior="68",
        assertion_strategy=strategy,
    )
    return Draft(extraction, checks, **slots)


@pytest.mark.parametrize("strategy", get_args(AssertionStrategy))
def test_every_strategy_has_a_template_that_can_be_proven(strategy):
    test = prove(TRACE, draft(RIGHT, strategy=strategy, good_replies=["68"]), "scripted")
    assert (test.failed_on, test.passed_on) == (["You get $65.", ""], ["68"])


@pytest.mark.parametrize(
    ("unsound", "objection"),
    [
        (draft(), "no checks"),
        (draft(Check("answer_is", [65])), "passes on the recorded bad reply"),
        (draft(Check("mentions", ["65"], expect="false")), "passes on an empty reply"),
        (draft(RIGHT, bad_replies=["68, surely"]), "passes on the reworded bad reply"),
        (draft(RIGHT, good_replies=["70"]), "good reply '70'.*the answer is 70, not 68"),
        (draft(Check("__import__", ["os"])), "no check named"),
        (draft(Check("answer_is", [68], {"x=1) or print(": 1})), "takes only"),
        (draft(Check("answer_is", [[68]])), "accepted"),
        (draft(Check("answer_is", [68], expect="==", value=1)), "true or false"),
        (draft(Check("final_number", expect="or True or", value=1)), "is not one of"),
        (draft(Check("final_number", expect="==", value="68")), "with a number"),
        (draft(Check("matches", ["("])), "not a regular expression"),
        (draft(Check("agree")), "only for the strategy"),
    ],
)
def test_unsound_draft_is_rejected(unsound, objection):
    with pytest.raises(Objection, match=objection):
        prove(TRACE, unsound, "scripted")


class ScriptedEngine:
    def __init__(self, name, *drafts):
        self.name, self._drafts, self.objections = name, drafts, []

    def drafts(self, trace, details=None):
        for each in self._drafts:
            self.objections.append((yield each))


def test_engine_hears_the_objection_and_the_next_engine_gets_a_try():
    first, second = ScriptedEngine("first", draft()), ScriptedEngine("second", draft(RIGHT))

    test = proven_test(TRACE, [first, second])

    assert first.objections == ["the test has no checks"]
    assert (test.engine, test.rejected) == ("second", [("first", "the test has no checks")])


def test_reason_when_nothing_is_proven():
    with pytest.raises(Unprovable, match="the test has no checks"):
        proven_test(TRACE, [ScriptedEngine("only", draft())])


HOSTILE = st.text(alphabet="\"'\\\n\r\t\x00\x0c\u2028\u202e{}%#a ", max_size=200) | st.text()


@given(HOSTILE)
def test_outside_text_reaches_the_source_only_as_a_literal(text):
    def rendered(text):
        trace = TRACE.model_copy(update={"user_prompt": text, "ideal_behavior": text})
        slots = replace(draft(Check("mentions", [text])), name=text)
        name = suggested_name(trace, slots)
        fields = {"case_id": text, "dataset": text, "engine": "rules", "urls": [text]}
        return ast.parse(render_test(trace, slots, name=name, **fields))

    nodes = list(ast.walk(rendered(text)))

    assert list(map(type, nodes)) == list(map(type, ast.walk(rendered("plain"))))
    assert [node.value for node in nodes if isinstance(node, ast.Constant)].count(text) >= 4


def test_check_that_hangs_on_the_words_of_a_stand_in_is_rejected():
    trace = Trace(user_prompt="Whom do I write to?", llm_output="To person-1@example.org.")
    banned = draft(
        Check("claims", ["person example org"], expect="false"), strategy="claim_excluded"
    )
    with pytest.raises(Objection, match="redact_exempt_patterns"):
        prove(trace, banned, "scripted")
