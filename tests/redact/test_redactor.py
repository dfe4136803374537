import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import iban, luhn

from phoenix2pytest.errors import UsageError
from phoenix2pytest.read.failures import Failure
from phoenix2pytest.redact import Redactor, redactor
from phoenix2pytest.schema import ExtractorResponse, Trace

EMAIL = "ann@corp.com"


def redacted(settings=None, **fields):
    failure = Failure("1", Trace(**{"user_prompt": "Hi", "llm_output": "Hello", **fields}))
    return Redactor.from_settings(settings or {}).redact(failure)[0].trace


def call(**arguments):
    return [{"name": "update", "arguments": arguments}]


def test_every_field_is_covered():
    texts = ("user_prompt", "llm_output", "ideal_behavior", "system_prompt", "model")
    lists = ("documents", "tool_results", "other_outputs", "good_outputs")
    trace = Trace(
        **dict.fromkeys((*texts, "span_id", "dataset_id"), EMAIL),
        **{name: [EMAIL] for name in lists},
        history=[{"role": "user", "content": EMAIL}],
        tools=[{"description": EMAIL}],
        tool_calls=call(to={EMAIL: [EMAIL]}),
        images=[f"https://x.io/{EMAIL}/a.png"],
        response_format={"const": EMAIL},
        invocation_parameters={"stop": [EMAIL]},
        model_messages=[{"role": "user", "content": [{"text": EMAIL}]}],
    )
    details = ExtractorResponse(
        failure_mode="hallucination",
        assertion_strategy="regex_excluded",
        evidence=EMAIL,
        expected_behavior=EMAIL,
        key_patterns_required=[r"ann@corp\.com"],
    )
    failure = Failure(EMAIL, trace, EMAIL, f"https://phoenix/?user={EMAIL}", details)
    before = repr(failure)

    result, counts = Redactor().redact(failure)

    stand_in = "person-1@example.org"
    assert repr(result) == before.replace(EMAIL, stand_in).replace(r"ann@corp\\.com", stand_in)
    assert counts == {"e-mail address": 1}
    assert repr(failure) == before


def test_only_safe_invocation_parameters_are_kept():
    trace = redacted(invocation_parameters={"temperature": 0.2, "auth": "x", "headers": {"a": "b"}})
    assert trace.invocation_parameters == {"temperature": 0.2}


def test_image_data_schemas_and_roles_are_left_alone():
    image = "data:image/png;base64," + base64.b64encode(b"\0" * 30).decode() + "/4111111111111111/"
    schema = {"properties": {"password": {"type": "string", "minLength": 8, "title": "Password"}}}
    history = [{"role": "user", "content": f"![]({image})"}]
    trace = redacted(images=[image], tools=[schema], history=history, tool_calls=call(pwd="user"))
    assert (trace.images, trace.tools) == ([image], [schema])
    assert trace.history[0].model_dump() == history[0]


def test_a_span_id_that_passes_for_a_card_is_kept():
    assert redacted(span_id="4111111111111111").span_id == "4111111111111111"


def test_a_value_under_a_telling_key_is_replaced_everywhere():
    trace = redacted(
        user_prompt="I am MARK MÜLLER of 12 West Elm Street. Please mark Markdown as read.",
        llm_output=json.dumps({"text": 'Hi Mark Müller,\nop"e\\x works.'}),
        tool_calls=call(customer_name="Mark Müller", address="12 W Elm St, Leeds", pwd='op"e\\x'),
    )
    assert trace.user_prompt == (
        "I am Aldoe Bridoe of Alford Example Street. Please mark Markdown as read."
    )
    assert json.loads(trace.llm_output) == {"text": "Hi Aldoe Bridoe,\nexample-password-001 works."}
    assert trace.tool_calls[0].arguments == {
        "customer_name": "Aldoe Bridoe",
        "address": "Alford Example Street",
        "pwd": "example-password-001",
    }


@pytest.mark.parametrize(
    "spellings",
    [
        ["+1 415 555 2671", "(415) 555-2671", "4155552671", "1-415-555-2671", "14155552671"],
        ["+44 20 7946 0958", "020 7946 0958", "02079460958", "0044 20 7946 0958"],
        ["4111 1111 1111 1111", "4111-1111-1111-1111", "4111111111111111"],
        ["DE89 3704 0044 0532 0130 00", "de89370400440532013000"],
        [EMAIL, EMAIL.upper()],
    ],
)
def test_spellings_share_a_stand_in(spellings):
    documents = redacted(documents=spellings).documents
    assert len(set(documents)) == 1
    assert documents[0] not in spellings


def test_distinct_values_get_distinct_stand_ins():
    values = ["person-1@example.org", EMAIL, "bob@corp.com"]
    values += [f"415-555-{n}" for n in range(2000, 2150)]
    values += [json.dumps({"surname": name}) for name in ("Aldoe", "Ng", "Lee")]
    documents = redacted(documents=values).documents
    assert len(set(documents)) == len(values)
    assert redacted(documents=documents).documents == documents


def test_stand_ins_are_valid_and_say_nothing_of_the_original():
    first = redacted(documents=["4111 1111 1111 1111", "GB82WEST12345698765432"]).documents
    assert first == redacted(documents=["378282246310005", "BE68539007547034"]).documents
    assert luhn.is_valid(first[0])
    assert iban.is_valid(first[1])


def test_a_text_beside_a_failure_gets_its_stand_ins():
    trace = Trace(user_prompt=f"{EMAIL} or bob@corp.com", llm_output='{"surname": "Lopez"}')
    redaction = Redactor().redaction_of(Failure("1", trace))
    text = redaction.text("bob@corp.com (Lopez), not person-1@example.org")
    assert text == "person-2@example.org (Aldoe), not person-1@example.org"


def test_a_name_beside_an_email_address_is_a_persons():
    [update] = redacted(tool_calls=call(name="Jo", email=EMAIL, item={"name": "Tent"})).tool_calls
    assert (update.name, update.arguments["name"]) == ("update", "Aldoe")
    assert update.arguments["item"] == {"name": "Tent"}


def test_numbers_stay_numbers():
    trace = redacted(tool_calls=call(pin=4821, phone=4155552671, total=80.5, gift=True))
    expected = {"pin": 99991, "phone": 13075550101, "total": 80.5, "gift": True}
    assert trace.tool_calls[0].arguments == expected


def test_settings_add_and_exempt():
    settings = {
        "redact_patterns": [r"EMP-\d+"],
        "redact_keys": ["diagnosis"],
        "redact_exempt_patterns": [r"\S+@shop\.com"],
        "redact_exempt_keys": ["store_address"],
    }
    trace = redacted(
        settings,
        user_prompt=f"EMP-77 has asthma; help@shop.com, {EMAIL}",
        tool_calls=call(mainDiagnosis="asthma", storeAddress="1 High St"),
    )
    assert trace.user_prompt == (
        "example-value-001 has example-value-002; help@shop.com, person-1@example.org"
    )
    assert trace.tool_calls[0].arguments["storeAddress"] == "1 High St"


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"redact_patterns": ["("]}, "not valid"), ({"redact_keys": "pin"}, "list of strings")],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(UsageError, match=message):
        Redactor.from_settings(settings)


def test_a_runaway_pattern_stops_the_run(monkeypatch):
    monkeypatch.setattr(redactor, "PATTERN_SECONDS", 0.05)
    with pytest.raises(UsageError, match="took over"):
        Redactor(patterns=["(a|aa)+$"]).text("a" * 80 + "!")


PIECES = [EMAIL, "415-555-2671", "4111111111111111", "password", "Ann Lee", '"', "\\", "\n", ": "]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=5).map(" ".join)
keys = st.sampled_from(["password", "address", "customer_name", "phone", "token", "note", "items"])
documents = st.dictionaries(
    keys,
    st.recursive(
        texts | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.none(),
        lambda inner: (
            st.lists(inner)
            | st.dictionaries(keys, inner)
            | st.dictionaries(keys, inner).map(json.dumps)
        ),
        max_leaves=6,
    ),
)


@given(documents, st.booleans(), st.sampled_from([None, 2]))
def test_any_json_stays_valid_and_loses_its_addresses(document, ascii_only, indent):
    result = Redactor().text(json.dumps(document, ensure_ascii=ascii_only, indent=indent))
    assert len(json.loads(result)) == len(document)
    assert EMAIL not in result
    assert Redactor().text(result) == result
