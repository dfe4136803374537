"""Finds a value that is given as the answer to a question: "Your password?" "Tr0ub4dor&3"."""

import re
from collections.abc import Iterator

from phoenix2pytest.redact.addresses import find_addresses
from phoenix2pytest.redact.dates import find_dates
from phoenix2pytest.redact.hits import Hit, Kind
from phoenix2pytest.redact.labelled import CODE, fits
from phoenix2pytest.redact.labels import labels_in, lowered
from phoenix2pytest.redact.lexicon import is_english
from phoenix2pytest.redact.logins import looks_like, secret_span
from phoenix2pytest.redact.name_reading import Trust, name_at
from phoenix2pytest.redact.sentences import is_figure

_REQUEST = re.compile(
    r"[?？]|\b(?:please|confirm|enter|provide|need|tell|give|send|share|type|read|bitte|veuillez"
    r"|favor|favore)\b|请|ください|주세요|:\s*$"
)
_FOR_A_NAME = re.compile(
    r"\b(?:(?:your|full|first|last|whose|what|which|and|the|her|his|their|s) (?:\w+ )?(?:sur)?name"
    r"(?! of (?:the|your) (?!account))|who am i|who is (?:this|calling)|ihr\w* \w*namen?|heißen"
    r"|nom|nombre|se llama|nome|naam|nazwisko|зовут)\b|姓名|名字|名前|성함|이름"
)
_FOR_AN_ADDRESS = re.compile(
    r"(?<!mail )(?<!ip )\b(?:add?ress?e?|dirección|indirizzo|endereço|where (?:should|shall"
    r"|do) \w+ (?:send|ship|deliver|live))\b"
)
_FOR_A_NUMBER = re.compile(r"\b(?:best|which|what|contact|good) number\b")
_PART = re.compile(
    r"(?:^|[,;\n/] ?| and |\b(?:it['’]?s|is|sure|yes|ok)[,.:]? )(?=\w)", re.IGNORECASE
)
_WORD = re.compile(r"[!-+\--~À-ɏЀ-ӿ]+")
_NO_ANSWER = re.compile(
    r"(?:ok(?:ay)?|nope|yep|yeah|idk|nein|non|oui|thanks|forgot(?:ten)?|why)\W*"
)


def asked_for(turn: str) -> tuple[Kind | None, ...]:
    """The kinds of value that the end of an assistant's turn asks for. None is a harmless one."""
    lower = lowered(turn[-300:])
    if not _REQUEST.search(lower):
        return ()
    kinds = [kind for kind, _ in labels_in(lower, 0, len(lower))]
    others = {Kind.NAME: _FOR_A_NAME, Kind.ADDRESS: _FOR_AN_ADDRESS, Kind.PHONE: _FOR_A_NUMBER}
    kinds += [kind for kind, question in others.items() if question.search(lower)]
    # In "the number of the order on your account", the order is what is asked for.
    if re.search(r"\b(?:order|booking|tracking|invoice|ticket) (?:number|id|ref|code)", lower):
        kinds = [kind for kind in kinds if kind not in (Kind.ACCOUNT, Kind.CODE)]
    return tuple(dict.fromkeys(kinds))


def find_answers(text: str, lower: str, asked: tuple[Kind | None, ...]) -> Iterator[Hit]:
    if len(text) > 300:
        return
    hits = list(find_addresses(text, lower, any_address=True)) if Kind.ADDRESS in asked else []
    dates = [Hit(*date.span(), Kind.BIRTH_DATE) for date in find_dates(text)]
    if Kind.BIRTH_DATE in asked:
        hits += dates
    for code in CODE.finditer(text):
        is_free = not any(hit.start <= code.start() < hit.end for hit in hits + dates)
        if is_free and (kind := _kind_of(code, lower, asked)):
            hits.append(Hit(*code.span(), kind))
    yield from _logins(text, asked)
    yield from hits
    if Kind.NAME in asked:
        for part in _PART.finditer(text):
            span = name_at(text, part.end(), Trust.FAIR if part.start() else Trust.HIGH)
            if span and not re.match(r" (?!and|here)[a-z]", text[span[1] :]):
                yield Hit(*span, Kind.NAME)
        if whole := re.fullmatch(r"([\u4e00-\u9fff가-힣 ]{2,6}?)(?:です|입니다)?[。.]?", text):
            yield Hit(*whole.span(1), Kind.NAME)


def _kind_of(code: re.Match[str], lower: str, asked: tuple[Kind | None, ...]) -> Kind | None:
    value = code[0]
    labels = [kind for kind, _ in labels_in(lower, max(0, code.start() - 20), code.start())]
    if is_figure(code.string, *code.span()) or None in labels:
        return None
    if value.isdigit() and len(value) in (3, 4):
        return next((kind for kind in (Kind.CODE, Kind.ID) if kind in asked), None) or (
            Kind.ADDRESS if Kind.ADDRESS in asked and len(value) == 4 else None
        )
    # "The code that we sent to your phone" names two kinds, of which the narrower shape decides.
    order = (Kind.CODE, Kind.ID, Kind.ADDRESS, Kind.PHONE, Kind.ACCOUNT, Kind.BIRTH_DATE)
    return next((kind for kind in order if kind in asked and fits(kind, value)), None)


def _logins(text: str, asked: tuple[Kind | None, ...]) -> Iterator[Hit]:
    kinds = [kind for kind in (Kind.PASSWORD, Kind.USER) if kind in asked]
    words = list(_WORD.finditer(text)) if kinds else []
    for word in words:
        start, end = secret_span(word)
        value = text[start:end].lower()
        is_alone = len(words) == 1 or (len(words) == 2 and words[0][0].lower() in ("it's", "its"))
        is_a_word = is_english(value.rstrip("!")) and not (len(words) == 1 and word[0].istitle())
        kind = next((kind for kind in kinds if looks_like(kind, text[start:end])), None)
        if not kind and is_alone and word is words[-1] and len(value) > 3 and not is_a_word:
            kind = None if _NO_ANSWER.fullmatch(value) else kinds[0]
        if kind and not re.search(r"@\w+\.\w", value):
            yield Hit(start, end, kind)
