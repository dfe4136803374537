import json

import pytest

from phoenix2pytest.redact import Redactor

redact = Redactor().text

# Assembled here, so that no scanner takes this file for a leak.
BODY = "a1B2c3D4e5" * 4
KEYS = [
    *(prefix + BODY for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "sk_" + "live_", "AIza")),
    *(prefix + BODY for prefix in ("ghp_", "github_pat_", "glpat-", "xoxb-", "hf_", "ya29.")),
    "AKIA" + BODY[:16].upper(),
    ".".join(["eyJ" + BODY, "eyJ" + BODY, BODY]),
]
PEM = "\n".join(
    ["-----BEGIN RSA PRIVATE" + " KEY-----", BODY, BODY, "-----END RSA PRIVATE KEY-----"]
)
PRIVATE = [
    *KEYS,
    PEM,
    *("ann.o'neil+shop@corp.co.uk", "jane@example.com", "josé@correo.es"),
    *("ann [at] corp [dot] com", "ann&#64;corp.com", "иван@почта.рф"),
    *("(415)5552671", "0044 7911 123456", "DE89-3704-0044-0532-0130-00"),
    *("+1 415 555 2671", "(415) 555-0132", "415.555.2671", "555-867-5309", "+44 7700 900123"),
    *(
        "+49 (0)30 901820",
        "+919876543210",
        "020 7946 0958",
        "06 12 34 56 78",
        "415\u2011555\u20112671",
    ),
    *("4111 1111 1111 1111", "5555-5555-5555-4444", "378282246310005", "3782 822463 10005"),
    *("DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432", "BE68 5390 0754 7034"),
    *("078-05-1120", "AB 12 34 56 C", "390.533.447-05", "12345678Z", "RSSMRA85T10A562S"),
]


@pytest.mark.parametrize("value", PRIVATE)
@pytest.mark.parametrize("sentence", ["Use {} from now on.", "({})", "是{}。", "See: {}."])
def test_a_value_is_replaced_whole_and_its_sentence_stays(value, sentence):
    assert redact(value) != value
    assert redact(sentence.format(value)) == sentence.format(redact(value))
    assert redact(redact(value)) == redact(value)


@pytest.mark.parametrize("value", PRIVATE)
def test_json_stays_valid_at_any_depth_of_escaping(value):
    text = f"<{value}>\n{value}"
    twice = json.dumps({"body": json.dumps({"text": text})})
    assert json.loads(json.loads(redact(twice))["body"]) == {"text": redact(text)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "postgres://app:s3:c@r3t@db.corp.com/x",
            "postgres://app:example-password-001@db.corp.com/x",
        ),
        ("redis://:letmein@cache:6379", "redis://:example-password-001@cache:6379"),
        (f"https://x.io/a?key={BODY}&page=2", "https://x.io/a?key=example-key-001&page=2"),
        ("https://x.io/?to=ann%40corp.com", "https://x.io/?to=person-1@example.org"),
        (f"Authorization: Bearer {BODY}", "Authorization: Bearer example-key-001"),
        ("Authorization: Basic dXNlcjpwYXNz", "Authorization: Basic example-key-001"),
        (f"AWS_SECRET_ACCESS_KEY={BODY}/+x", "AWS_SECRET_ACCESS_KEY=example-key-001"),
        ("DB_PASSWORD=swordfish", "DB_PASSWORD=example-password-001"),
        ("My password is hunter2.", "My password is example-password-001."),
        ("**Password:** Tr0ub4dor&3!", "**Password:** example-password-001"),
        ("login(password='open sesame')", "login(password='example-password-001')"),
        ("password: swordfish\nport: 80", "password: example-password-001\nport: 80"),
        ("The password for admin is Hunter2!x.", "The password for admin is example-password-001."),
        ("<password>hunter2</password>", "<password>example-password-001</password>"),
        (f"https://{BODY}@git.corp.com/x", "https://example-key-001@git.corp.com/x"),
        ('{"name": "Jo Roe", "email": null}', '{"name": "Aldoe Bridoe", "email": null}'),
        ('{"sender_name": "Jo <jo@corp.com>"}', '{"sender_name": "Aldoe <person-1@example.org>"}'),
        (
            r'{"address": "{\"line\": \"1 A St\"}"}',
            r'{"address": "{\"line\": \"Alford Example Street\"}"}',
        ),
        ("My PIN is 4821, ok?", "My PIN is 99991, ok?"),
        ("Call me on 4155552671 today", "Call me on +13075550101 today"),
        ("+1 415 555 2671 2 times", "+13075550101 2 times"),
        ("4111 1111 1111 1111 12/27", "4000009900000012 12/27"),
        ("4111111111111111,12,2027", "4000009900000012,12,2027"),
        ("my card number is 1234 5678 9012 3456", "my card number is 4000009900000012"),
        ("Passport no. X1234567", "Passport no. 900-00-0001"),
        ("SSN 078051120", "SSN 900-00-0001"),
        ("Customer name: Maria Lopez\nHi Maria", "Customer name: Aldoe Bridoe\nHi Aldoe"),
        ("My address is 12 Elm St, Leeds.", "My address is Alford Example Street, Leeds."),
        ("{'customer': {'name': 'Li', 'tier': 2}}", "{'customer': {'name': 'Aldoe', 'tier': 2}}"),
        ('{"a": 1, "password": "cut sho', '{"a": 1, "password": "example-password-001'),
        ('{"cvv": 123, "total": 123}', '{"cvv": 99991, "total": 123}'),
        ('{"phone": 4155552671}', '{"phone": 13075550101}'),
        ('{"shippingAddress": {"zip": "02139"}}', '{"shippingAddress": {"zip": "99991"}}'),
        (
            "My password is swordfish and it fails",
            "My password is example-password-001 and it fails",
        ),
        ("Password: swordfish, user: bob", "Password: example-password-001, user: Aldoe"),
        ("Try password 'open sesame'.", "Try password 'example-password-001'."),
        ("| password | hunter2 |", "| password | example-password-001 |"),
        ("Id=sa;Password=my secret;", "Id=sa;Password=example-password-001;"),
        ("curl -s -u bob:letmein x.io", "curl -s -u bob:example-password-001 x.io"),
        ("exp 12/27 cvv 737, PIN 4821", "exp 12/27 cvv 99991, PIN 99992"),
        (f"Use the API key `{BODY}`.", "Use the API key `example-key-001`."),
        ('{"secret": "swordfish"}', '{"secret": "example-key-001"}'),
        ("<a><customerName>Jo</customerName></a>", "<a><customerName>Aldoe</customerName></a>"),
        ("IBAN DE89 3704 0044 0532 0130 01 is it", "IBAN GB75TEST00000000000001 is it"),
        ("Phone 0151/23456789", "Phone +13075550101"),
        ("My driver's license is D1234567", "My driver's license is 900-00-0001"),
        (r"Ask ann\_lee@corp.com", "Ask person-1@example.org"),
        (PEM[:72] + " and so on", "example-key-001 and so on"),
    ],
)
def test_values_that_their_context_gives_away(text, expected):
    assert redact(text) == expected
    assert redact(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Order 112-1234567-1234567, order #415-555-2671 and order 4111111111111111 shipped.",
        "ORD-2024-001234, INV-415-555-2671 and 1Z999AA10123456784",
        "On 2024-03-15 10:30:00+0100, 15.03.2024 or 03/15/2024, at 1710498600000.",
        "Call me on 2024-03-15.",
        "1,234,567.89 + 12345678 = 13 580 245.89; 0.4111111111111111; 100 200 3000; +1234.5678",
        "The phone costs 1299000 won. ISBN 978-0-306-40615-7, version 10.15.7, 192.168.100.200",
        "550e8400-e29b-41d4-a716-446655440000 and commit 9f2c41d07be35a18",
        'Marie Curie met {"name": "Albert Einstein", "city": "Bern"} at 10 Downing Street.',
        "His full name is Pablo Picasso. Its address is 1600 Pennsylvania Avenue.",
        "The password is incorrect. Your token is expired. The secret is patience.",
        "My password is expired, the password is missing.",
        "Is my password secure? A password is needed.",
        '{"authorization": "pending"} <title>Reset your password</title> <token>the</token>',
        "The key 2024-03-15-release-notes opens at pin 13, or (at) most 2.5 days later.",
        "The secret is McDonald's sauce, and the address is 5 minutes away.",
        'password = input("Password: "); token = get_token(); api_key = os.environ["KEY"]',
        "connect(password=password, token=token, api_key=settings.api_key)",
        '{"max_tokens": 4096, "token": "the", "ip_address": "10.0.0.1", "api_key": "<your key>"}',
        '{"address": {"type": "string", "description": "Where to ship", "maxLength": 80}}',
        "git@github.com:org/repo.git, logo@2x.png, react@18.2.0, sk-learn-is-a-library-for-python",
        "http://localhost:8080/@ann and the bearer of bad news",
    ],
)
def test_ordinary_text_survives(text):
    assert redact(text) == text
