"""The way between real values and their stand-ins."""

import pickle
import subprocess
import sys

import pytest

from phoenix2pytest.episode import Episode, ToolCall
from phoenix2pytest.redact import STAND_IN, Kind, Redactor

QUESTION = "I'm Maria Lopez, card 4532 0151 1283 0366, ann@corp.com. I live at 12 Elm Street."


def redaction_of(**fields):
    return Redactor().redaction_of(Episode(**fields))


def test_restoring_undoes_redacting():
    redaction = redaction_of(user_prompt=QUESTION)
    assert redaction.restore(redaction.redacted.user_prompt) == QUESTION
    assert redaction.restore("Bridoe, ending 0012, not Gardoe") == "Lopez, ending 0366, not Gardoe"
    pairs = {(item.real, item.stand_in, item.kind) for item in redaction.replacements}
    assert ("ann@corp.com", "person-1@example.org", Kind.EMAIL) in pairs


def test_further_text_keeps_old_and_new_stand_ins():
    redaction = redaction_of(user_prompt=QUESTION)
    assert redaction.text("Maria, ask bob@corp.com") == "Aldoe, ask person-2@example.org"
    calls = redaction.data([ToolCall(name="mail", arguments={"to": "bob@corp.com"})])
    assert calls[0].arguments == {"to": "person-2@example.org"}
    assert redaction.restore("person-2@example.org") == "bob@corp.com"
    assert redaction.counts["e-mail address"] == 1


def test_a_live_reply_is_redacted_beside_a_stored_case():
    stored = redaction_of(user_prompt=QUESTION, system_prompt="Help: help@acme.com").redacted
    live = Redactor().redaction_of(stored)
    assert (live.redacted, live.counts) == (stored, {})
    assert live.text("Hi Aldoe, ask help@acme.com or bob@corp.com") == (
        "Hi Aldoe, ask help@acme.com or person-2@example.org"
    )


def test_real_values_are_neither_shown_nor_stored():
    redaction = redaction_of(user_prompt=QUESTION)
    assert "Maria" not in repr([redaction, redaction.replacements])
    with pytest.raises(TypeError, match="private values"):
        pickle.dumps(redaction)


@pytest.mark.parametrize(
    ("question", "document", "kinds"),
    [
        ("My date of birth is 1990-05-01. How old am I?", "", [Kind.BIRTH_DATE]),
        ("My date of birth is 1990-05-01. Is it shipped?", "", []),
        ("Postcode: 99501. Price?", "$25 for postcodes starting with 995.", [Kind.ADDRESS]),
        ("Postcode: 99501. Price?", "$25 for everyone.", []),
    ],
)
def test_values_that_the_right_reply_rests_on_are_reported(question, document, kinds):
    redaction = redaction_of(user_prompt=question, documents=[document])
    assert [item.kind for item in redaction.relied_on] == kinds


@pytest.mark.parametrize("value", ["101 Example Street", "Exampletown 102", "99991", "1900-01-02"])
def test_stand_ins_of_stored_cases_stay(value):
    text = f'{{"address": "{value}"}} I live at {value}.'
    assert STAND_IN.fullmatch(value)
    assert Redactor().text(text) == text


def test_nothing_is_loaded_before_it_is_needed():
    program = (
        "import sys; from phoenix2pytest.redact import Redactor; redactor = Redactor();"
        "assert 'phoenix2pytest.redact.search' not in sys.modules;"
        "assert redactor.text('I am Sam Roe') == 'I am Aldoe Bridoe';"
        "assert not {'mimesis', 'regex', 'phonenumbers', 'phoenix2pytest.read'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    "question", ["What do I owe? Renee Castillo {} {}", "I need a new gate code for {}. Call {}."]
)
def test_a_value_has_one_stand_in_in_the_question_and_in_the_call(question):
    call = ToolCall(name="look_up", arguments={"account_id": "LK-50233", "phone": "555-0171"})

    case = redaction_of(user_prompt=question.format(*call.arguments.values()), tool_calls=[call])

    account, phone = case.redacted.tool_calls[0].arguments.values()
    assert (account, phone) == ("999000001", "+13075550101")
    assert case.redacted.user_prompt.replace("Aldoe Bridoe", "Renee Castillo") == question.format(
        account, phone
    )


@pytest.mark.parametrize("spelling", [str, str.lower, str.upper])
def test_a_person_whom_the_documents_are_about_stays_in_any_case(spelling):
    fields = {
        "user_prompt": "I need a refund for my order. Who narrates it?",
        "documents": [spelling("The audiobook is read by Martin Okafor.")],
        "llm_output": "It is read by Martin Okafor.",
    }

    assert redaction_of(**fields).redacted == Episode(**fields)


def test_a_rare_word_that_opens_a_sentence_is_no_name():
    fields = {
        "user_prompt": "My dad fell on the gangway during my booking. Luggage was all over it.",
        "llm_output": "I am sorry. Gangway can be slippery, and I hope he recovers.",
    }

    assert redaction_of(**fields).redacted == Episode(**fields)
