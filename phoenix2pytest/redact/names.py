"""Finds the names of the people in a conversation, and leaves those whom it is only about."""

import re
from collections.abc import Iterator

from phoenix2pytest.redact.hits import Hit, Kind, Voice
from phoenix2pytest.redact.lexicon import surnames
from phoenix2pytest.redact.name_reading import LETTERS, TITLE, Trust, name_at
from phoenix2pytest.redact.sentences import (
    FIRST_OR_SECOND_PERSON,
    SERVICE,
    lead_up,
    rest_of_sentence,
)

_RELATIVE = (
    r"(?:step|grand|ex-?)?(?:wife|husband|partner|spouse|son|daughter|child|kid|baby|mother|father"
    r"|mom|mum|dad|ma|pa|brother|sister)(?:-in-law)?|aunt|uncle|niece|nephew|cousin|fianc[eé]e?|ex"
    r"|(?:boy|girl)?friend|(?:room|flat|house)mate|neighbou?r|colleague|co-?worker|boss|manager"
    r"|assistant|landlord|tenant|carer|caregiver|client|employee|\d+.year.old|frau|mann|sohn|tochter"
    r"|mutter|vater|bruder|schwester|femme|mari|épou(?:x|se)|fils|fille|mère|père|frère|sœur"
    r"|espos[oa]|marido|mujer|hij[oa]|madre|padre|herman[oa]|moglie|marito|figli[oa]|filh[oa]|mãe"
    r"|pai|vrouw|man|zoon|dochter|moeder|vader|żona|mąż|syn|córka|жена|муж|сын|дочь|мама"
)
_MY = r"my|our|meine?[mnr]?|mon|ma|mi|mi[oa]|meu|minha|mijn|m[oó]ja?|мо[йя]"
_CUSTOMER = (
    r"customer|client|patient|caller|user|guest|passenger|member|tenant|employee|student|applicant"
    r"|(?:account ?|card ?|policy ?)holder|recipient|beneficiary|payee|insured|kund(?:e|in)|cliente"
)
_NAME_LABEL = (
    r"(?:(?:full|first|last|legal|sur|vor|nach) ?)?name|nom|prénom|nombre|apellidos?|nome|cognome"
    r"|naam|namn|navn|imię|nazwisko|имя|фио|nama|họ tên"
)
_INTRODUCTION = (
    r"my (?:\w+ )?(?:sur)?name(?: is|'s|’s|s|:)?|mein name (?:ist|lautet)|ich hei(?:ß|ss)e"
    r"|je m['’]appelle|mon nom est|me llamo|mi nombre es|mi chiamo|mio nome è|meu nome [ée]"
    r"|me chamo|chamo-me|mijn naam is|ik heet|nazywam się|mam na imię|jag heter|jeg he[dt]+er"
    r"|mitt namn är|nimeni on|jmenuji se|a nevem|mă numesc|(?<!kullanıcı )adım|ismim|меня зовут"
    r"|мене звати|ονομάζομαι|με λένε|nama saya(?: adalah)?|tên (?:của )?tôi là|tôi tên(?: là)?"
    r"|mera naam|ang pangalan ko ay"
)
_GREETING = (
    r"hi|hello|hey|hiya|dear|good (?:morning|afternoon|evening)|welcome(?: back)?|thanks|thank you"
    r"|sorry|hallo|guten (?:tag|morgen|abend)|liebe[r]?|geehrter?|danke|bonjour|bonsoir|salut|merci"
    r"|ch[eè]re?|hola|estimad[oa]|gracias|ciao|salve|buongiorno|gentile|grazie|olá|oi|prezad[oa]"
    r"|obrigad[oa]|beste|hoi|hej|hei|cześć|dzień dobry|merhaba|здравствуйте|привет|halo|chào|namaste"
)
_FAREWELL = (
    r"regards|sincerely|best|wishes|cheers|thanks|thank you|thx|in advance|yours|truly|faithfully"
    r"|warmly|signed|gr[üu](?:ß|ss)(?:en?)?|mfg|lg|vg|danke|cordialement|merci|saludos?|atentamente"
    r"|gracias|saluti|grazie|atenciosamente|obrigad[oa]|groet(?:en)?|pozdrawiam|hälsningar|mvh|hilsen"
    r"|уважением|спасибо|teşekkürler"
)
_GAP = r"""[ \t*"“']{0,4}"""


def _cues(*cues: tuple[Trust, str]) -> tuple[re.Pattern[str], list[Trust]]:
    choices = "|".join(f"({cue})" for _, cue in cues)
    return re.compile(rf"(?<!\w)(?=\w)(?:{choices}){_GAP}"), [trust for trust, _ in cues]


_IN_RECORDS = (
    (Trust.FAIR, rf"(?:{_CUSTOMER})(?:'s)?(?: name)?(?: is:? |\*{{0,2}}:)"),
    (Trust.FAIR, r"(?:speaking|talking|chatting) (?:with|to) (?!a )|logged in as |attn:? "),
    (Trust.LOW, rf"(?:{_CUSTOMER}),? (?=\w)"),
)
_OF_THE_USER = _cues(
    (Trust.HIGH, rf"(?:{_INTRODUCTION}) "),
    *_IN_RECORDS,
    (Trust.FAIR, rf"(?:{_MY}) (?:\w+ )?(?:{_RELATIVE})(?:['’]s name is| is| named| called)?,? \(?"),
    (Trust.FAIR, r"(?:i am|i['’]?m|name['’]s|call me|ik ben|je suis|soy|sou [oa]|sou|jestem) "),
    (Trust.FAIR, r"(?:name on (?:the|my) \w+ is|under the name(?: of)?|in the name of) "),
    (Trust.LOW, r"(?:this is|it['’]?s|ich bin|hier (?:ist|spricht)|sono|ici|habla|aqui é [oa]|это) "),
)
_OF_OTHERS = _cues(*_IN_RECORDS)
_AMONG_CUSTOMERS = _cues(
    (Trust.HIGH, TITLE),
    (Trust.FAIR, rf"(?:his|her|their|your|the) (?:\w+ )?(?:name is|(?:{_RELATIVE})(?: is)?,?) "),
    (Trust.FAIR, rf"(?:(?:sur|first |last )name(?: is)?|named|(?:{_GREETING}),?) "),
    (Trust.FAIR, r"(?:under|on behalf of|belongs to|addressed to|a nombre de|au nom de|c/o) "),
    (Trust.FAIR, r"(?:auf den namen|em nome de|a nome di|op naam van|на имя|atas nama) "),
    (Trust.LOW, r"(?:name|spoke (?:to|with)|add|remove|from:|to:|cc:?) "),
)
_LABELLED = re.compile(
    rf"(?:^|[\t,;|.(] ?|- )[* ]{{0,4}}(?:{_NAME_LABEL})\*{{0,2}} ?[:：=]{_GAP}", re.MULTILINE
)
_GREETED = re.compile(rf"(?<!\w)(?:{_GREETING})(?: there| again)?,? {_GAP}")
_ADDRESSED = re.compile(rf"(?<=[a-zà-ÿ]), (?=[{LETTERS}]{{2,20}}(?: [{LETTERS}]{{2,20}})?[.!?:,])")
_SIGNED = re.compile(rf"(?<!\w)(?:{_FAREWELL})(?:[,.!]?\s{{1,4}})[-~]{{0,2}} ?|(?:\s[-~—]{{1,2}}) ?")
_LAST_LINE = re.compile(r"(?:\n|[.!?] )(?=[^\n.!?]{3,40}\.?\s*$)")
_ENDS_A_LINE = re.compile(r"\.?[ \t]*(?:$|\n|[,(|/]|x+\b)")
_HERE = re.compile(r"(?:^|[,.!] )(?=[^\s,.!]{2,20}(?: [^\s,.!]{2,20}){0,2} (?:here|hier|again)\b)")
_CAPITALS = re.compile(
    rf"(?<![{LETTERS}'’-])(?![a-z])[{LETTERS}'’-]{{2,30}}+ (?=(?![a-z])[{LETTERS}]|(?:v[ao]n|d[aei]) )"
)
_NOT_BEFORE_A_PERSON = re.compile(
    r"\b(?:an?|the|my|our|your|new|by|about|in|at|near|of|dr\.?|doctor|st\.?|saint|\d+) \W{0,2}$"
)
_A_SUBJECT = re.compile(
    r"\b(?:who|author|wr[io]te|written|novels?|(?:a|the|new|latest|s) book|books|biograph\w+|films?"
    r"|movies?|album|songs?|concert|tour|artist|singer|actor|direct(?:or|ed)|president|minister|ceo"
    r"|founder|senator|king|queen|brand|title|clinician|doctor|provider|store|branch|product|item)\b"
)

_HAN = "[\u4e00-\u9fff]"
_IN_OTHER_SCRIPTS = [
    (locale, re.compile(pattern))
    for locale, pattern in (
        ("", rf"(?:我叫|我的名字[是叫]|姓名[是:：]? ?|收件人[是:：] ?)({_HAN}{{2,3}}?)(?=\W|$|我|的|想)"),
        (
            "zh",
            rf"(?:我是|本人|儿子|女儿|妻子|丈夫|老婆|老公|[母父]亲|妈妈|爸爸|您好[，,]|你好[，,])叫?"
            rf"({_HAN}{{2,3}}?)(?=\W|$|的|先生|女士)",
        ),
        ("zh", rf"(?:(?<=\W)|^|(?<=的))({_HAN}{{1,3}})(?:先生|女士|小姐)"),
        ("", rf"({_HAN}{{1,4}}[ 　]?(?:{_HAN}{{1,3}}|[ぁ-ん]{{2,3}})?|[ァ-ー・]{{2,16}})と(?:申|言い|いい)"),
        ("", rf"(?:名前は|氏名[は:：]|お名前[:：]) ?({_HAN}{{1,5}}(?:[ 　]{_HAN}{{1,3}})?|[ァ-ー・]{{2,16}})"),
        ("ja", rf"(?<!{_HAN})({_HAN}{{2,5}}(?:[ 　]{_HAN}{{1,3}})?) ?(?:様|さま|さん|です)"),
        ("ja", rf"(?:[妻夫母父娘]|息子)の({_HAN}{{2,5}})"),
        ("", r"(?:이름은|성함은|(?:이름|성명) ?:) ?([가-힣]{2,4}?)(?=입니다|이에요|예요|이고|이며|\W|$)"),
        ("ko", r"(?<![가-힣])([가-힣]{3})(?:이?라고 합니다| ?고객님| ?님)"),
        ("ko", r"(?:저는|안녕하세요\W|아들|딸|남편|아내) ?([가-힣]{3})(?=입니다|이에요|예요|이고|[의이가])"),
        ("", r"मेरा नाम ((?:[\u0900-\u0963]{2,15} ){0,2}[\u0900-\u0963]{2,15})(?= है)"),
        ("", r"اسمي ([\u0621-\u0652]{2,15}(?: (?!و)[\u0621-\u0652]{2,15})?)"),
        ("", r"(?:ผม|ฉัน|หนู)ชื่อ ?([\u0e01-\u0e4e]{2,20}(?: (?!ค่ะ|ครับ)[\u0e01-\u0e4e]{2,20})?)"),
    )
]
_OTHER_SCRIPT = re.compile("[\u0600-\u0e7f\u3040-\ud7af]")
_QUOTATION = re.compile(r"""["“‘`]|(?<!\w)'""")


def find_names(text: str, lower: str, voice: Voice) -> Iterator[Hit]:
    """Names that the words around them give away."""
    for span in _cued(text, lower, voice):
        if span:
            yield Hit(*span, Kind.NAME)
    if voice is not Voice.COMPANY and _OTHER_SCRIPT.search(text):
        for locale, pattern in _IN_OTHER_SCRIPTS:
            for match in pattern.finditer(text):
                if not locale or {match[1][:size] for size in (1, 2, 3)} & surnames(locale):
                    yield Hit(*match.span(1), Kind.NAME)


def _cued(text: str, lower: str, voice: Voice) -> Iterator[tuple[int, int] | None]:
    yield from _after(_OF_THE_USER if voice is Voice.USER else _OF_OTHERS, text, lower)
    for label in _LABELLED.finditer(lower) if ":" in text or "=" in text else ():
        yield name_at(text, label.end(), Trust.FAIR if voice is Voice.USER else Trust.LOW)
    if voice in (Voice.USER, Voice.ASSISTANT):
        for greeting in _GREETED.finditer(lower, 0, 60):
            span = name_at(text, greeting.end(), Trust.FAIR)
            yield span if span and not text[span[1] :][:2].strip().isalpha() else None
    if voice is Voice.USER:
        for start in _HERE.finditer(lower, 0, 100):
            yield name_at(text, start.end(), Trust.LOW)
        for farewell in _SIGNED.finditer(lower, max(0, len(text) - 300)):
            is_a_dash = not farewell[0][0].isalpha()
            if not is_a_dash or FIRST_OR_SECOND_PERSON.search(lower):
                yield _signature(text, farewell.end(), Trust.LOW if is_a_dash else Trust.FAIR)


def _after(
    cues: tuple[re.Pattern[str], list[Trust]], text: str, lower: str
) -> Iterator[tuple[int, int] | None]:
    pattern, trusts = cues
    for cue in pattern.finditer(lower):
        # In a pasted article, "my son" is the son of someone who is quoted.
        if len(text) < 1000 or not _QUOTATION.search(text, max(0, cue.start() - 300), cue.start()):
            yield name_at(text, cue.end(), trusts[(cue.lastindex or 1) - 1])


def _signature(text: str, position: int, trust: Trust) -> tuple[int, int] | None:
    span = name_at(text, position, trust)
    return span if span and _ENDS_A_LINE.match(text, span[1]) else None


def find_likely_names(text: str, lower: str, voice: Voice) -> Iterator[Hit]:
    """Names with little or no cue, which count only in a conversation with a customer."""
    spans = [*_after(_AMONG_CUSTOMERS, text, lower), *_full_names(text, lower, voice)]
    if voice is Voice.ASSISTANT:
        for comma in _ADDRESSED.finditer(text, 0, 200):
            spans.append(name_at(text, comma.end(), Trust.LOW))
    if voice is Voice.USER:
        for line in _LAST_LINE.finditer(text, max(0, len(text) - 50)):
            spans.append(_signature(text, line.end(), Trust.LOW))
    return (Hit(*span, Kind.NAME) for span in spans if span)


def _full_names(text: str, lower: str, voice: Voice) -> Iterator[tuple[int, int] | None]:
    for first in _CAPITALS.finditer(text):
        lead, rest = lead_up(lower, first.start()), rest_of_sentence(lower, first.start())
        near = lead[-25:] if voice is Voice.TOOL else lead + rest
        if _NOT_BEFORE_A_PERSON.search(lead) or _A_SUBJECT.search(near):
            continue
        is_business = SERVICE.search(lead + rest)
        is_stated = voice in (Voice.USER, Voice.TOOL) and not rest.endswith("?")
        if first[0][0].isupper() and (is_business or is_stated):
            # Before a comma and details, or on a line of its own, any strange words are a name.
            listed = name_at(text, first.start(), Trust.LOW) if voice is Voice.USER else None
            is_listed = listed and not lead.strip() and _ENDS_A_LINE.match(text, listed[1])
            yield listed if is_listed else name_at(text, first.start(), Trust.NONE)
