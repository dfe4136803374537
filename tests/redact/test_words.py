import pytest

from phoenix2pytest.redact.words import Wording, lists_in


@pytest.mark.parametrize("file", ["labels", "names", "places", "topics"])
def test_every_phrase_is_found_where_it_stands(file):
    for key, phrases in lists_in(file).items():
        for phrase in (phrase for phrase in phrases if not phrase.isdigit()):
            text = f"? {phrase.replace('*', 'xyz')} ?"
            assert Wording.of(text).has(f"{file}.{key}"), phrase


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A PassWord, two passwords", ["password"]),
        ("db_password2", ["password"]),
        ("我的密码是", ["密码"]),
        ("İİ mot de passe", ["mot de passe"]),
        ("passé, mot", []),
    ],
)
def test_only_whole_phrases_count(text, expected):
    wording = Wording.of(text)
    assert len(wording) == len(text)
    assert [wording[start:end] for start, end in wording.spans("labels.password")] == expected


def test_a_part_holds_only_its_own_phrases():
    wording = Wording.of("my password, my account")
    assert wording.part(13, 99).has("labels.account")
    assert not wording.part(13, 99).has("labels.password")
