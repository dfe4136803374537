"""Finds values by the key that they stand under: `"password": "..."`, `api_key=...`.

JSON inside a text is scanned where it stands, not parsed and written anew: it may be cut short,
escaped or a Python repr, and its layout may be the very thing that a test is about.
"""

import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from phoenix2pytest.redact.hits import JSON_NUMBER, STATE, Hit, Kind
from phoenix2pytest.redact.loose_keys import if_fitting, loose_kind
from phoenix2pytest.redact.stand_ins import STAND_IN
from phoenix2pytest.redact.words import listed, lists_in

_PERSON = "contact"
_OWNERS = {"my", "our", "your", *listed("keys.people")}
_PERSONAL_KEYS = ("email", "email_address", "emailAddress", "phone", "ssn", "dob", "date_of_birth")
# Below a telling key, these describe the value without giving it away. Schemas consist of them.
_DESCRIPTIVE = re.compile(
    r"type|kind|title|description|format|pattern|required|enum|\$ref|(min|max)(imum|Length|Items)"
    r"|country(_?[cC]ode)?|state|currency|brand"
)
_PLACEHOLDER = re.compile(
    r"\W*|\$?[<\[{]++[\w .-]*+[>\]}]++|%\w+%|\$[A-Z_]+|x+|your[ _-].*"
    r"|n/a|none|null|unknown|(__)?redacted(__)?"
    r"|str|string|text|int|integer|number|required|optional|true|false|password",
    re.IGNORECASE,
)
_SHAPES = {
    Kind.KEY: re.compile(rf"(?!(?:{STATE})$)(?!\d{{1,7}}$).{{6}}", re.DOTALL),
    Kind.PHONE: re.compile(r"(?:\D*+\d){5}"),
    Kind.CARD: re.compile(r"(?:\D*+\d){8}"),
    Kind.IBAN: re.compile(r"\D*\d"),
    Kind.ID: re.compile(r"\D*\d"),
    Kind.BIRTH_DATE: re.compile(r"\D*\d"),
    Kind.NAME: re.compile(r"(?=\D*$|.*[^\W\deE])[^/]{1,100}$"),
}
_WORDS_BESIDE_EMAIL = re.compile(r"(?<!\S)[^\s@]++(?: [^\s@]++(?!@))*+(?!@)")
_SCHEME = re.compile(r"(?:Bearer|Basic|Token) +", re.IGNORECASE)

_OBJECT_START = re.compile(r"""\[?\{\s*+\\*+["'][\w -]{1,60}\\*+["']:""")
_ELEMENT = re.compile(r"<(?:\w{1,20}:)?([\w-]{1,60})>\s*+([^<>]{1,500}+)</")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SEPARATOR = re.compile(r"""(?:=>|[:=]| is\b:?)(?![=/])\**\s*|(?=\{\s*+\\*+["'])""")
_LABEL_BACKWARDS = re.compile(r"""\s?(?:["']\\*|\*\*)?((?:[\w$]+[ .-]?)*)""")
# `escape` is the backslashes before the opening quote: none in JSON, one in JSON inside JSON.
_STRING = r"""(?P<escape>\\{0,15}+)(?P<quote>["'])(?P<text>(?:
        (?P=escape)\\(?:(?P=escape)\\|\\*+.) | (?!(?P=escape)(?P=quote)).
    )*+)(?:(?P=escape)(?P=quote))?"""
_QUOTED = re.compile(_STRING, re.VERBOSE)
_JSON_TOKEN = re.compile(
    rf"""[\s,]*+(?:
        (?P<open>[\[{{]) | (?P<close>[\]}}]) | {_STRING}(?P<colon>\s*:)?
        | (?P<number>{JSON_NUMBER.pattern}) | true | false | null | True | False | None
    )""",
    re.VERBOSE,
)
# Without quotes, only its looks tell a value from the rest of a sentence or from code.
_BARE_SECRET = r"""(?=[^\s"'&]{0,40}?(?:\d|[!@#$%^*+]\w|[a-z][A-Z]\w{6}))
    (?:[^\s"'`\\,;&()\[\]{}<>]|&(?!\w+=)){3,}+(?![(\[])"""
_BARE = {
    Kind.KEY: re.compile(rf"`?((?:(?:Bearer|Basic|Token)\ )?{_BARE_SECRET})", re.VERBOSE),
    Kind.PASSWORD: re.compile(rf"`?({_BARE_SECRET})", re.VERBOSE),
    Kind.NAME: re.compile(r"([A-ZÀ-Þ][\w'-]++(?: [A-ZÀ-Þ][\w'-]++(?!:)){0,3})(?![(\[]|\.\w)"),
    Kind.ADDRESS: re.compile(
        r"(\d{1,5}\w?(?:(?: [A-Z0-9]\w*+){1,5}|(?: \w++){1,3} (?:street|st|road|rd|avenue|ave)\b)"
        r"(?:,(?: [A-Z0-9]\w*+){1,3}){0,3})"
    ),
}
_BARE_NUMBER = re.compile(r"([A-Z]{0,4}[+(]?\d(?:[ ()./-]{0,2}\d){2,30})(?!\w)")
_WHOLE_NUMBER = re.compile(rf"{JSON_NUMBER.pattern}(?=,|\s*+[\]}}])")
_ASSIGNED_WORD = re.compile(
    r"""(\w[\w ]{1,40}+(?=;)|[^\s"'`\\,;&()\[\]{}<>.]{4,}+)(?![(\[,)]|\.\w)"""
)
_LAST_WORD_OF_LINE = re.compile(r"(\w{4,}+)(?=[\t\r\n]|$)")
_KEY_BEFORE = re.compile(r"""([\w -]{1,60}+)\\*["']?[:=] ?\\*["']?[^"\n:=]*$""")
_PERSONAL_KEY_AHEAD = re.compile(
    rf"""[^{{}}\[]{{0,300}}?["']({"|".join(_PERSONAL_KEYS)})\\*["']\s?:"""
)


class Place(NamedTuple):
    """Where a value stands in nested data."""

    key: str = ""
    kind: Kind | None = None
    is_loose: bool = False
    is_exempt: bool = False


TOP = Place()


def place_of_record(place: Place, record: Container[str]) -> Place:
    """Beside an e-mail address, a plain `name` is that of a person."""
    return place._replace(key=_PERSON) if any(key in record for key in _PERSONAL_KEYS) else place


class TellingKeys:
    def __init__(self, extra: Iterable[str] = (), exempt: Iterable[str] = ()) -> None:
        self._kinds = {
            key: Kind.__members__.get(name.upper())
            for name, keys in lists_in("keys").items()
            if name != "people"
            for key in keys
        }
        self._kinds |= {"_".join(_words(key)): Kind.CUSTOM for key in extra}
        self._exempt = {"_".join(_words(key)) for key in exempt}

    def below(self, parent: Place, key: str) -> Place:
        """The place of the values under `key`. `customer: {name: ...}` reads as `customer_name`."""
        if parent.is_exempt or self._is_exempt(key):
            return Place(key, self._kind_of(_words(key)), is_exempt=True)
        if _DESCRIPTIVE.fullmatch(key):
            return Place(key, self._kind_of([key]))
        words = _words(key)
        if len(words) == 1:
            words = [word.removesuffix("s") for word in _words(parent.key)[-1:]] + words
        inherited = None if parent.is_loose and parent.kind is not Kind.ADDRESS else parent.kind
        if kind := self._kind_of(words):
            return Place(key, kind)
        if kind := self._kind_of(words, inherited):
            return Place(key, kind, parent.is_loose)
        loose = loose_kind(key, "_".join(_words(key)), "_".join(words[-2:]))
        return Place(key, loose and self._kind_of(words, loose), is_loose=bool(loose))

    def is_exempt_at(self, text: str, position: int) -> bool:
        """Whether a place in a text lies in the value of an exempt key."""
        key = self._exempt and _KEY_BEFORE.search(text, max(0, position - 200), position)
        return bool(key and self._is_exempt(key[1]))

    def _is_exempt(self, key: str) -> bool:
        words = _words(key) if self._exempt else []
        return any("_".join(words[start:]) in self._exempt for start in range(len(words)))

    def _kind_of(self, words: list[str], inherited: Kind | None = None) -> Kind | None:
        for start in range(max(0, len(words) - 4), len(words)):
            ending = "_".join(words[start:])
            if ending in self._exempt:
                return None
            if ending in self._kinds:
                return self._kinds[ending]
        return inherited

    def find(self, text: str) -> Iterator[Hit]:
        for element in _ELEMENT.finditer(text):
            yield from self.in_value(text, *element.span(2), self.below(TOP, element[1]))
        position = 0
        while separator := _SEPARATOR.search(text, position):
            before = text[max(0, separator.start() - 60) : separator.start()]
            label = _LABEL_BACKWARDS.match(before[::-1])
            place = self.below(TOP, label[1][::-1] if label else "")
            position = separator.end()
            if text.startswith(("{", "["), position):
                hits, position = self._in_container(text, position, place)
                yield from hits
            elif place.is_loose:  # Without quotes it is prose, which has readers of its own.
                if value := _QUOTED.match(text, position) or _WHOLE_NUMBER.match(text, position):
                    span = value.span("text" if value.lastindex else 0)
                    yield from self.in_value(text, *span, place)
            elif place.kind and not _is_general_knowledge(before + separator[0], place.kind):
                span = _scalar_after(separator, place.kind)
                position = max(position, span[1])
                yield from self.in_value(text, *span, place)

    def in_value(self, text: str, start: int, end: int, place: Place) -> Iterable[Hit]:
        """The hits in the value of a telling key, which may be JSON in its turn."""
        if not place.kind:
            return ()
        if _OBJECT_START.match(text, start, end):
            hits, _ = self._in_container(text[start:end], 0, place._replace(key=""))
            return _moved(hits, start)
        hits = list(_value_hit(text, start, end, place.kind))
        return filter(None, (if_fitting(text, hit) for hit in hits)) if place.is_loose else hits

    def _in_container(self, text: str, start: int, place: Place) -> tuple[list[Hit], int]:
        """The hits in the object or array at `start`, and where it stops being one."""
        hits: list[Hit] = []
        parents: list[Place] = []
        position = start
        while token := _JSON_TOKEN.match(text, position):
            position = token.end()
            if token["open"]:
                is_a_person = _PERSONAL_KEY_AHEAD.match(text, position)
                parents.append(place._replace(key=_PERSON) if is_a_person else place)
            elif token["close"]:
                parents.pop()
                if not parents:
                    break
                place = parents[-1]
            elif token["colon"]:
                place = self.below(parents[-1], token["text"])
            elif place.kind and (token["text"] or token["number"]):
                span = token.span("text" if token["text"] else "number")
                hits += self.in_value(text, *span, place)
            if token["text"] and not token["colon"] and (place.is_loose or not place.kind):
                hits += _moved(self.find(token["text"]), token.start("text"))
        return hits, position


def _moved(hits: Iterable[Hit], offset: int) -> list[Hit]:
    return [hit._replace(start=hit.start + offset, end=hit.end + offset) for hit in hits]


def _value_hit(text: str, start: int, end: int, kind: Kind) -> Iterator[Hit]:
    """A hit for the value of a telling key, unless it only shows where a value would go."""
    if kind is Kind.KEY and (scheme := _SCHEME.match(text, start, end)):
        start = scheme.end()
    if kind is Kind.NAME and "@" in text[start:end]:
        for words in _WORDS_BESIDE_EMAIL.finditer(text[start:end]):
            yield from _value_hit(text, start + words.start(), start + words.end(), kind)
        return
    if kind is Kind.NAME and _is_a_sentence(text[start:end]):
        return
    value = STAND_IN.sub("", text[start:end]).strip(' \t\n"\\')
    if not _PLACEHOLDER.fullmatch(value) and (kind not in _SHAPES or _SHAPES[kind].match(value)):
        yield Hit(start, end, kind)


def _is_a_sentence(value: str) -> bool:
    """It is no name, even if the stand-ins in it have made it short enough for one."""
    return value.count(" ") > 9 or any(not s.endswith("doe") for s in STAND_IN.findall(value))


def _is_general_knowledge(lead: str, kind: Kind) -> bool:
    """As in "his full name is Pablo Picasso", and unlike "my full name is Ann Lee"."""
    is_a_fact = kind in (Kind.NAME, Kind.ADDRESS, Kind.BIRTH_DATE) and " is" in lead[-6:]
    return is_a_fact and not _OWNERS.intersection(_words(lead)[-5:])


def _scalar_after(separator: re.Match[str], kind: Kind) -> tuple[int, int]:
    """The span of the value that follows. It is empty when nothing there looks like one."""
    text, start = separator.string, separator.end()
    if quoted := _QUOTED.match(text, start):
        # In `input("Password: ")` the quote closes a string.
        return (
            (start, start)
            if quoted["text"].startswith((")", ",", "}", "]"))
            else quoted.span("text")
        )
    if number := _WHOLE_NUMBER.match(text, start):
        return number.span()
    bare = _BARE.get(kind, _BARE_NUMBER).match(text, start)
    if not bare and kind in (Kind.PASSWORD, Kind.KEY, Kind.CUSTOM) and separator[0] == "=":
        bare = _ASSIGNED_WORD.match(text, start)
    if not bare and kind in (Kind.PASSWORD, Kind.CUSTOM) and separator[0] == ": ":
        bare = _LAST_WORD_OF_LINE.match(text, start)
    bare = bare or _BARE_NUMBER.match(text, start)
    return (bare.start(1), bare.start(1) + len(bare[1].rstrip(".?"))) if bare else (start, start)


def _words(key: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(key)]
