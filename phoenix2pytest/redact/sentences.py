"""What the words around a value say about it. Each look is bounded, to keep the time linear."""

import re

_REACH = 120
_SENTENCE_END = re.compile(r"(?<!\b[a-z])(?<!\b(?:mr|ms|dr|st|no|nr))(?<!mrs)[.!?]\s|[。！？\n\t]")

FIRST_OR_SECOND_PERSON = re.compile(
    r"\b(?:i|im|my|me|mine|we|our|you|your|ich|meine?[mnrs]?|ihre?|je|j|mon|ma|mes|votre|mi|mis|soy"
    r"|mio|mia|sono|meu|minha|eu|ik|mijn|m[oó]j[ae]?|mitt|jag|benim|я|мой|моя|меня|saya|tôi)\b"
    r"|[我私제저]|मेर"
)
SERVICE = re.compile(
    r"\b(?:pay(?:ing)?\b|(?:send|sent) [$€£]|lesson|salary|payroll|renew|rebook|pick(?:ing)? ?up"
    r"|my plan|the plan|account|acct|order(?!\s+to)|book(?:ing|ed)|reservation|appointment"
    r"|polic(?:y|ies)|claim|member|subscription|refund|refill|prescription|deliver|ship|parcel"
    r"|package|invoice|(?:my|the|your) bill|billing|payment|charge|card\b|transfer|ticket|flight"
    r"|cancel|resched|log ?in|password|insur|lease|customer|patient|tenant|guest|passenger"
    r"|beneficiar|enrol|on file|dob\b|(?:my|your|new) address|konto|bestell|kunde|termin|vertrag"
    r"|compte|commande|colis|cuenta|pedido|reserva|ordine|conta\b|pakket|заказ)"
)
"""Words of a conversation between a business and its customer."""
A_SUBJECT = re.compile(
    r"\b(?:who|author|wr[io]te|written|novels?|(?:a|the|new|latest|s) book|books|biograph\w+|films?"
    r"|movies?|album|songs?|concert|tour|artist|singer|actor|direct(?:or|ed)|president|minister|ceo"
    r"|memoir|essay|homework|histor\w+|invented|famous|celebrity|signed|jersey|poster|starring"
    r"|podcast|founder|politician|senator|king|queen|brand|title|clinician|doctor|provider|store"
    r"|branch|product|item)\b"
)
"""Words of a sentence that is about a public figure or a product."""
ENGLISH = re.compile(r"\b(?:the|and|my|is|to|for|has|you|your|please|of|with|here)\b")

_CURRENCY_BEFORE = re.compile(r"(?:[$€£¥₹₩]|\b(?:USD|EUR|GBP|CHF|Rs\.?)) ?$|\d[,:]$")
_UNIT_AFTER = re.compile(
    r",\d{3}\b|[.,]\d\d?\b(?![.,/-]\d)| ?(?:[%€$£円元원]|(?:dollars|euros?|pounds|usd|eur|gbp|chf"
    r"|kr|zł|yen|won|rupees|points|miles|km|kg|kwh|mb|gb|units|people|times|days|hours|steps)\b)",
    re.IGNORECASE,
)
_DECIMAL = re.compile(r"\d+\.\d\d?")


def lead_up(lower: str, position: int) -> str:
    """The start of the sentence, up to `position`."""
    return _SENTENCE_END.split(lower[max(0, position - _REACH) : position])[-1]


def rest_of_sentence(lower: str, position: int) -> str:
    end = _SENTENCE_END.search(lower, position, position + _REACH)
    return lower[position : end.start() + 1 if end else position + _REACH]


def is_figure(text: str, start: int, end: int) -> bool:
    """An amount or a measure, whatever it may look like."""
    return bool(
        _CURRENCY_BEFORE.search(text, max(0, start - 5), start)
        or _UNIT_AFTER.match(text, end)
        or _DECIMAL.fullmatch(text, start, end)
    )
