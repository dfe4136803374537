"""Finds the names of the people in a conversation, and leaves those whom it is only about."""

import re
from collections.abc import Iterator

from phoenix2pytest.redact.hits import Hit, Kind, Voice
from phoenix2pytest.redact.name_reading import LETTERS, TITLE, Trust, lone_name_at, name_at
from phoenix2pytest.redact.sentences import A_SUBJECT, ENGLISH, FIRST_OR_SECOND_PERSON, lead_up

_RELATIVE = (
    r"(?:step|grand|ex-?)?(?:wife|husband|partner|spouse|son|daughter|child|kid|baby|mother|father"
    r"|mom|mum|dad|ma|pa|brother|sister)(?:-in-law)?|aunt|uncle|niece|nephew|cousin|fianc[eé]e?|ex"
    r"|(?:boy|girl)?friend|(?:room|flat|house)mate|neighbou?r|colleague|co-?worker|boss|manager"
    r"|assistant|landlord|tenant|carer|caregiver|client|employee|\d+.year.old|frau|mann|sohn"
    r"|tochter|mutter|vater|bruder|schwester|femme|mari|épou(?:x|se)|fils|fille|mère|père|frère"
    r"|sœur|espos[oa]|marido|mujer|hij[oa]|madre|padre|herman[oa]|moglie|marito|figli[oa]|filh[oa]"
    r"|mãe|pai|vrouw|man|zoon|dochter|moeder|vader|żona|mąż|syn|córka|жена|муж|сын|дочь|мама"
)
_MY = r"my|our|meine?[mnr]?|mon|ma|mi|mi[oa]|meu|minha|mijn|m[oó]ja?|мо[йя]"
_CUSTOMER = (
    r"customer|client|patient|caller|user|guest|passenger|member|tenant|employee|student|applicant"
    r"|(?:account ?|card ?|policy ?)holder|recipient|beneficiary|payee|insured|kund(?:e|in)|cliente"
    r"|request[eo]r|reporter|sender|parent|guardian|child|dependent|spouse|resident|candidate|buyer"
    r"|subscriber|claimant|borrower|travell?er|emergency contact|next of kin|paciente|patientin"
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
    r"|obrigad[oa]|beste|hoi|hej|hei|cześć|dzień dobry|merhaba|здравствуйте|привет|halo|chào"
    r"|namaste"
)
_FAREWELL = (
    r"regards|sincerely|best|wishes|cheers|thanks|thank you|thx|in advance|yours|truly|faithfully"
    r"|warmly|signed|ta|ty|gr[üu](?:ß|ss)(?:en?)?|mfg|lg|vg|danke|cordialement|merci|saludos?"
    r"|atentamente|gracias|saluti|grazie|atenciosamente|obrigad[oa]|groet(?:en)?|pozdrawiam"
    r"|hälsningar|mvh|hilsen|уважением|спасибо|teşekkürler"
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
    (
        Trust.FAIR,
        (
            r"(?:i am|(?<=merhaba, )ben|i['’]?m|name['’]s|call me|ik ben|je suis|mình là|tôi là|soy"
            r"|sou [oa]|sou|jestem) "
        ),
    ),
    (Trust.FAIR, r"(?:name on (?:the|my) \w+ is|under the name(?: of)?|in the name of) "),
    (Trust.FAIR, r"(?:this is|it['’]?s) (?=\w+ (?:from|calling|again|here|speaking)\b)"),
    (Trust.FAIR, r"(?:hi|hey|hello)\W{1,2}(?:this is|it['’]?s) "),
    (
        Trust.LOW,
        (
            r"(?:this is|it['’]?s|ich bin|hier (?:ist|spricht)|sono|ici|habla|aqui é [oa]|olen|tady"
            r"|myself|met|tu|это) "
        ),
    ),
)
_OF_OTHERS = _cues(*_IN_RECORDS)
_IN_TRANSCRIPTS = _cues(
    (Trust.HIGH, rf"(?:{_INTRODUCTION}) "),
    *_IN_RECORDS,
    (Trust.NONE, r"(?:this is|i['’]m|from:|dear) "),
)
_CUES = {Voice.USER: _OF_THE_USER, Voice.TOOL: _IN_TRANSCRIPTS, Voice.COMPANY: _IN_TRANSCRIPTS}
_AMONG_CUSTOMERS = _cues(
    (Trust.HIGH, TITLE),
    (Trust.FAIR, r"(?:(?<!full )name(?: on \w+(?: \w+)?)? is|s name,|twins,?) "),
    (Trust.FAIR, r"(?:reservation|appointment|table|prescription|gift|refill) (?:is )?for "),
    (Trust.FAIR, r"(?:send|sent|transfer|pay|paid|wire) [$€£]?\d[\d,.]* (?:\w+ )?to "),
    (Trust.FAIR, rf"(?<!meine )(?:{_RELATIVE})(?<!\bma)(?<!\bpa)(?<!man)(?: is)?,? "),
    (Trust.FAIR, rf"(?:(?:sur|first |last )name(?: is)?|(?:{_GREETING}),?) "),
    (Trust.FAIR, r"(?:under|on behalf of|belongs to|addressed to|a nombre de|au nom de|c/o) "),
    (Trust.FAIR, r"(?:auf den namen|em nome de|a nome di|op naam van|на имя|atas nama) "),
    (Trust.LOW, r"(?:name|spoke (?:to|with)|add|remove|from:|to:|cc:?) "),
)
_LABELLED = re.compile(
    rf"(?:^|[\t,;|.(] ?|- )[* ]{{0,4}}(?:{_NAME_LABEL})\*{{0,2}} ?[:：=]{_GAP}", re.MULTILINE
)
_GREETED = re.compile(rf"(?<!\w)(?:{_GREETING})(?: there| again)?,? {_GAP}")
_ADDRESSED = re.compile(
    rf"(?:^|(?<=[a-zà-ÿа-я]), )(?=[{LETTERS}]{{2,20}}(?: [{LETTERS}]{{2,20}})?[.!?:,])"
)
_COURTESY = re.compile(
    r"[^.!?\n]{0,30}\b(?:all set|done|of course|no problem|no worries|welcome|sure|got it|news"
    r"|great|perfect|(?:sorry|apologi|thank"
    r"|understand)[^,.]{0,40}), (?=[^\s,.!]+(?: [^\s,.!]+)?[.!])"
)
_SIGNED = re.compile(
    rf"(?<!\w)(?:{_FAREWELL})(?:[,.!]?\s{{1,4}})[-~]{{0,2}} ?|(?:\s[-~—]{{1,2}}) ?"
)
_SHORT_LINE = re.compile(r"\n|[.!?] (?=[^\n.!?]{3,40}\.?\s*$)")
_ENDS_A_LINE = re.compile(r"\.?[ \t]*(?:$|\n|[,(|/]|x+\b)")
_HERE = re.compile(
    r"(?:^|[,.!] )(?=[^\s,.!]{2,20}(?: [^\s,.!]{2,20}){0,2} (?:here|hier|again|speaking)\b)"
)

_QUOTATION = re.compile(r"""["“‘`]|(?<!\w)'""")


def find_names(text: str, lower: str, voice: Voice) -> Iterator[Hit]:
    """Names that the words around them give away."""
    for span in _cued(text, lower, voice):
        if span:
            yield Hit(*span, Kind.NAME)


def _cued(text: str, lower: str, voice: Voice) -> Iterator[tuple[int, int] | None]:
    yield from _after(_CUES.get(voice, _OF_OTHERS), text, lower)
    for label in _LABELLED.finditer(lower) if ":" in text or "=" in text else ():
        yield name_at(text, label.end(), Trust.FAIR if voice is Voice.USER else Trust.LOW)
    if voice in (Voice.USER, Voice.ASSISTANT):
        for greeting in _GREETED.finditer(lower, 0, 60):
            span = name_at(text, greeting.end(), Trust.FAIR)
            yield span if span and not text[span[1] : span[1] + 2].strip().isalpha() else None
    if voice is Voice.ASSISTANT and (courtesy := _COURTESY.match(lower)):
        yield lone_name_at(text, courtesy.end(), Trust.FAIR)
    if voice is Voice.USER:
        for start in _HERE.finditer(lower, 0, 100):
            yield name_at(text, start.end(), Trust.FAIR if ENGLISH.search(lower) else Trust.LOW)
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
            span = name_at(text, cue.end(), trusts[(cue.lastindex or 1) - 1])
            # In a transcript, what follows "Student:" is a sentence.
            is_speech = (
                span and ":" in cue[0] and re.match(r"(?:'s)? [a-z]", text[span[1] : span[1] + 4])
            )
            yield None if span and is_speech and " " not in text[slice(*span)] else span


def _signature(text: str, position: int, trust: Trust) -> tuple[int, int] | None:
    span = name_at(text, position, trust)
    return span if span and _ENDS_A_LINE.match(text, span[1]) else None


def find_likely_names(text: str, lower: str, voice: Voice) -> Iterator[Hit]:
    """Names with a weak cue, which count only where people talk about their own affairs."""
    spans = list(_after(_AMONG_CUSTOMERS, text, lower))
    if voice is Voice.ASSISTANT:
        for comma in _ADDRESSED.finditer(text, 0, 200):
            if not A_SUBJECT.search(lead_up(lower, comma.start())):
                spans.append(lone_name_at(text, comma.end(), Trust.LOW))
    if voice is Voice.USER:
        for line in _SHORT_LINE.finditer(text, max(0, len(text) - 150)):
            spans.append(_signature(text, line.end(), Trust.LOW))
    return (Hit(*span, Kind.NAME) for span in spans if span)
