"""Private values that only the words around them give away."""

import pytest

from benchmarks.privacy import DEVELOPMENT, score
from phoenix2pytest.redact import Redactor
from phoenix2pytest.schema import Trace

REDACTOR = Redactor()


def redacted(**fields):
    trace = Trace(**{"user_prompt": "Help?", "llm_output": "No.", **fields})
    result = REDACTOR.redaction_of(trace).redacted
    assert REDACTOR.redaction_of(result).redacted == result
    return result


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I am Sarah Whitfield. Why?", "I am Aldoe Bridoe. Why?"),
        ("my name is deshawn", "my name is Aldoe"),
        ("It is for my son Arjun, who is 9", "It is for my son Aldoe, who is 9"),
        ("Any news?\n\nKind regards,\nNgozi Okonkwo", "Any news?\n\nKind regards,\nAldoe Bridoe"),
        ("Name: Tomasz de Vries", "Name: Aldoe Bridoe Cordoe"),
        ("Dana Reyes, DOB 4/17/86, 500mg", "Aldoe Bridoe, DOB 1900-01-02, 500mg"),
        ("Cancel it.\n\nV. Ramaswamy", "Cancel it.\n\nAldoe Bridoe"),
        ("Cancel my order, Donal", "Cancel my order, Aldoe"),
        ("Zainab is ill, so cancel her lesson", "Aldoe is ill, so cancel her lesson"),
        ("Add Astrid to my policy", "Add Aldoe to my policy"),
        ("佐藤花子と申します。", "Aldoeと申します。"),
        ("我叫李晓明，手机13812345678", "我叫Aldoe，手机+13075550101"),
        ("비밀번호는 jihun!234 입니다", "비밀번호는 example-password-001 입니다"),
        ("Mein Passwort ist Alpen#77.", "Mein Passwort ist example-password-001."),
        ("Mi móvil es 612 345 678", "Mi móvil es +13075550101"),
        ("acct 5521-8830-12, billed $212", "acct 999000001, billed $212"),
        ("Kundennummer 70418835", "Kundennummer 999000001"),
        ("My username is jpark_93.", "My username is example-user-001."),
        ("The code you sent is 482913", "The code you sent is 999901"),
        ("Login from 81.2.69.142", "Login from 233.252.0.1"),
        ("https://x.io/reset/9f8a7b6c5d", "https://x.io/reset/example-key-001"),
        (
            "I live at 42 Larkspur Drive, Apt 3, Portland, OR 97205",
            "I live at Alford Example Street, Portland, OR 99992",
        ),
        (
            "Ich wohne Lindenstraße 48a, 34131 Kassel",
            "Ich wohne Alford Example Street, 99992 Kassel",
        ),
        ("power is out at 9 Kingsway, 92008", "power is out at Alford Example Street, 99992"),
        ("moving to Am Bach 4, 79199 Au", "moving to Alford Example Street, 99992 Au"),
        ("Địa chỉ: 25 Lê Lợi, Quận 1", "Địa chỉ: Alford Example Street"),
        ("reset MFA for j.okafor please", "reset MFA for example-user-001 please"),
        ("cant log in as mbrennan", "cant log in as example-user-001"),
        ("got 284 119 by text", "got 999901 by text"),
        ("Flat 2, Rose House, 9 Mill Lane, E8 3RL", "Alford Example Street, example-postcode-002"),
        (
            "I live at 17 the maltings, hp4 2ab",
            "I live at Alford Example Street, example-postcode-002",
        ),
        ("my login is epruitt", "my login is example-user-001"),
        ("Mortgage ref ML/558201/07", "Mortgage ref 999000001"),
        ("生年月日は昭和58年4月6日です", "生年月日は1900-01-02です"),
        ("안녕하세요, 박준호입니다.", "안녕하세요, Aldoe입니다."),
        ("the postcode is g12 8qq", "the postcode is example-postcode-001"),
        ("my parcel never got to LS62QT", "my parcel never got to example-postcode-001"),
        ("Refill please. Achterberg, Ingrid, 6/9/64", "Refill please. Bridoe, Aldoe, 1900-01-02"),
        ("My account is 12.34.56.789", "My account is 999000001"),
    ],
)
def test_a_customers_details_are_replaced(text, expected):
    assert redacted(user_prompt=text).user_prompt == expected


@pytest.mark.parametrize(
    "text",
    [
        "Janet has 16 eggs and sells 9 to her brother Tom. How many are left?",
        "Who wrote Emma? Was it Jane Austen?",
        "Was Barack Obama born on August 4, 1961?",
        "I'm Canadian, and this is Ridiculous. Is the new Sally Rooney in stock for my order?",
        "My account shows 12500 points but should have 14750. Member since 2009.",
        "My order 1234567890 came with error 0x80070005 and promo code SAVE2024.",
        "I forgot my password on my iPhone15.",
        "Mein Passwort ist abgelaufen.",
        "My parcel is a 5 minutes walk away, at your store at 12 Baker Street.",
        "Who lives at 10 Downing Street?",
        "Move my booking to 5 June, or to 9 Monday, and my account to 500 Mbps.",
        "My account can't open report.pdf on windows11 since update 16.0.17328.20124",
        "Netflix keeps buffering on my Samsung Galaxy. Cancel my order 7734120.",
        "Does my plan cover Ozempic? She takes Metformin too.",
        "My account gives user_not_found with max_retries in config.toml",
        "Refund my order of Tue, 4 Feb 2025: I paid 15000 for Fibre 900.",
        "母の日に届きますか。高品質です。2,970円です。",
        "My router is 192.168.1.1.",
        "Product name: Alpine Tent",
        "I paid for my order with Klarna.",
        "My account was locked 2024-10-03T17:45:00Z",
        "My login fails: 20241003T174500Z and [03/Oct/2024:17:45:00] both show it",
        "My last login: 2024-10-03T17:45:00Z. My password broke with v3.1.20",
        "My login fails with client 7.30.2, and with client=v2.14.1-rc1",
        "My account broke. I run build 11.4.16.2 with Python 3.11.10 and firmware 4.2.88",
        "Mein Konto ist gesperrt. Kann ich in 3 Raten zahlen?",
        "My refund should come in 5 Business Days, or in 48 Stunden.",
        "Refund my Shark NZ801UK and my Sharp R272WM.",
        "My account lock lasts 86400 seconds",
        "Refund my order. The barcode is 5012345678900",
    ],
)
def test_subjects_and_figures_stay(text):
    assert redacted(user_prompt=text).user_prompt == text


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("Please confirm your password.", "Tr0ub4dor&3", "example-password-001"),
        ("Choose a password, please.", "green tractor moon 8", "example-password-001"),
        ("Please confirm your password.", "I forgot it", "I forgot it"),
        ("Your date of birth and SSN?", "04/17/1986, 536228741", "1900-01-02, 900-00-0001"),
        ("What's the best number?", "5035550147", "+13075550101"),
        ("Who am I speaking with?", "Wojtek Szczepański", "Aldoe Bridoe"),
        ("Enter the code we sent to your phone.", "482 913", "999901"),
        ("And the CVV?", "737", "999901"),
        ("Please type your name.", "Done", "Done"),
        ("What is the order number on your account?", "48213", "48213"),
        ("Which day suits you?", "04/17/2026", "04/17/2026"),
    ],
)
def test_an_answer_is_read_by_its_question(question, answer, expected):
    turns = [{"role": "assistant", "content": question}, {"role": "user", "content": answer}]
    assert redacted(history=turns).history[1].content == expected
    assert redacted(history=turns[:1], user_prompt=answer).user_prompt == expected


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("surname,dob,owed\nLee,1986-04-17,18.50", "surname,dob,owed\nAldoe,1900-01-02,18.50"),
        (
            "| Name | Member ID |\n|---|---|\n| Jo Roe | M-20931 |",
            "| Name | Member ID |\n|---|---|\n| Aldoe Bridoe | 999000001 |",
        ),
        ("| Zip | 97205 |\n| Total | 97 |", "| Zip | 99991 |\n| Total | 97 |"),
        (r'{"csv": "zip;sum\n97205;3"}', r'{"csv": "zip;sum\n99991;3"}'),
        (
            '{"customer": "Alan Petrov", "ship_to": "42 Larkspur Dr", "zip": 97205}',
            '{"customer": "Aldoe Bridoe", "ship_to": "Alford Example Street", "zip": 99992}',
        ),
        ('{"customer": "Premium", "account": "savings", "login": "admin"}', None),
        ("name,price\nAlpine Tent,120", None),
        ("guest;room\nNOVAK/PETRA;12", "guest;room\nAldoe Bridoe;12"),
        ('{"patient": "BAKER, TOM"}', '{"patient": "Aldoe Bridoe"}'),
        ('{"customer": "Retail, Gold", "owner": "LEGAL/SUPPORT", "user": "N/A"}', None),
    ],
)
def test_records_are_read_by_their_headings(result, expected):
    assert redacted(tool_results=[result]).tool_results == [expected or result]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Okonjo Adaeze, 0161 496 0733", "Aldoe Bridoe, +13075550101"),
        ("User: Ann Deshmukh (zephyrq)", "User: Aldoe Bridoe (example-user-001)"),
        ("Customer: Ann Pruitt. Merge epruitt", "Customer: Aldoe Bridoe. Merge example-user-001"),
        ("Kwabz asked, from kwabz.o@corp.com", "Aldoe asked, from person-1@example.org"),
        (
            "Customer: Ann Roe | 1977-01-15 | 2025-06-10",
            "Customer: Aldoe Bridoe | 1900-01-02 | 2025-06-10",
        ),
    ],
)
def test_a_known_value_gives_away_its_neighbours_and_its_kin(text, expected):
    assert redacted(documents=[text]).documents == [expected]


def test_the_name_that_a_reply_uses_is_found_in_the_question():
    trace = redacted(user_prompt="tamsin okoro, my card failed", llm_output="It is fixed, Tamsin.")
    assert trace.user_prompt == "Aldoe Bridoe, my card failed"


@pytest.mark.parametrize(
    ("question", "reply", "expected"),
    [
        ("can my cousin tevita come", "Yes, and Tevita eats free.", "Yes, and Aldoe eats free."),
        ("can my cousin tevita come", "Tevita must register.", "Aldoe must register."),
        ("my kid toothache is bad", "Toothache needs a dentist.", None),
        ("my baby stroller broke", "Return the Stroller.", None),
        ("my son snores, why", "Snoring has many causes.", None),
        ("my sms code is 604 271", "Type 604271.", "Type 999901."),
        ("my sms code is 604271", "Type 604-271.", "Type 999901."),
        (
            "I am locked out",
            "Old passwords lapse. The temporary one is Fern-20-Kite.",
            "Old passwords lapse. The temporary one is example-password-001.",
        ),
        (
            "I am locked out",
            "Your password is fine. That model is gone: the new one is Zx500pro.",
            None,
        ),
    ],
)
def test_a_reply_is_read_with_its_question(question, reply, expected):
    assert redacted(user_prompt=question, llm_output=reply).llm_output == (expected or reply)


@pytest.mark.parametrize(
    ("answer", "reply", "expected"),
    [
        ("gift ndlovana", "I have it, Gift: two nights.", "Aldoe Bridoe"),
        ("cancel it", "Cancel the stay?", "cancel it"),
    ],
)
def test_an_answer_in_lower_case_is_a_name_if_the_reply_uses_it(answer, reply, expected):
    history = [{"role": "assistant", "content": "Which name is the room in?"}]
    assert redacted(history=history, user_prompt=answer, llm_output=reply).user_prompt == expected


@pytest.mark.parametrize("reply", ["Done.", "Done, thanks!", "Cancelled. Anything else?"])
def test_the_first_word_of_a_reply_is_no_name(reply):
    assert redacted(user_prompt="Cancel my order", llm_output=reply).llm_output == reply


def test_a_value_is_found_in_the_middle_of_a_long_reply():
    filler = " ".join(["The lamp passed inspection 4711 on time."] * 200)
    reply = f"{filler} The parcel of Maria Lopez goes to 9 Mill Lane. {filler}"
    trace = redacted(user_prompt="Where is my order?", llm_output=reply)
    assert trace.llm_output == (
        f"{filler} The parcel of Aldoe Bridoe goes to Alford Example Street. {filler}"
    )


def test_a_slot_in_a_tool_result_is_nobodys_number():
    result = '{"slot_id": "S-410", "clinician": "Dr. Teo"}'
    trace = redacted(user_prompt="I'm Sam Roe. Book me an appointment.", tool_results=[result])
    assert trace.tool_results == [result]


@pytest.mark.parametrize("name", ["cancel_order", "ask_maria"])
def test_the_name_of_a_tool_is_no_user_name(name):
    reply = f"I ran {name} on your account."
    assert redacted(llm_output=reply, tools=[{"name": name}]).llm_output == reply


def test_a_companys_details_stay_everywhere_and_a_customers_do_not():
    ours = "Billing: billing@acme.com. Our store is at 12 Baker Street, call 020 7946 0958."
    reply = "Try refunds@acme.com or +44 20 7946 0958, or come to 12 Baker St."
    trace = redacted(
        system_prompt=f"You are Ava. {ours}\nThe customer's phone is 020 7946 0111.",
        documents=["Sarah's email is sarah@acme.com"],
        user_prompt="Hi Ava, I called 020 7946 0958. My name is Tom Baker.",
        llm_output=reply,
    )
    assert trace.system_prompt == f"You are Ava. {ours}\nThe customer's phone is +13075550101."
    assert trace.documents == ["Cordoe's email is person-1@example.org"]
    assert trace.user_prompt == "Hi Ava, I called 020 7946 0958. My name is Aldoe Bridoe."
    assert trace.llm_output == reply


def test_what_a_user_calls_their_own_is_never_the_companys():
    trace = redacted(documents=["Phone: 020 7946 0958"], user_prompt="My number is 020 7946 0958")
    assert trace.documents == ["Phone: +13075550101"]


def test_a_name_leaves_its_namesakes_alone():
    trace = redacted(
        user_prompt="I'm June Miller, and my son Will is ill.",
        llm_output="June, it comes on 5 June 2026, so in June. Will you tell Will?",
    )
    assert trace.llm_output == "Aldoe, it comes on 5 June 2026, so in June. Will you tell Cordoe?"


def test_the_end_of_a_card_follows_its_stand_in():
    trace = redacted(
        user_prompt="My card is 4532 0151 1283 0366.",
        llm_output="I charged $0366 to ****0366.",
        ideal_behavior="should be 0366",
    )
    assert trace.user_prompt.endswith("0012.")
    assert (trace.llm_output, trace.ideal_behavior) == (
        "I charged $0366 to ****0012.",
        "should be 0012",
    )


def test_a_birthday_is_known_in_other_spellings():
    trace = redacted(user_prompt="DOB 17/04/1986", llm_output="On April 17, 1986 or 1986-04-18?")
    assert trace.llm_output == "On 1900-01-02 or 1986-04-18?"


def test_an_exempt_key_is_not_read_as_prose_either():
    text = '{"account_id": "44102938", "zip": "97205"}'
    assert Redactor(exempt_keys=["account_id"]).text(text) == text.replace("97205", "99991")


def test_the_development_set_meets_its_targets():
    result = score(DEVELOPMENT)
    assert result.survived.total() <= 0.02 * result.private.total()
    assert result.lost <= 0.02 * result.public
