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
    r"\b(?:account|acct|order(?!\s+to)|book(?:ing|ed)|reservation|appointment|polic(?:y|ies)|claim"
    r"|member|subscription|refund|refill|prescription|deliver|ship|parcel|package|invoice|bill"
    r"|payment|charge|card\b|transfer|ticket|flight|cancel|resched|log ?in|password|insur|lease"
    r"|customer|patient|tenant|guest|passenger|beneficiar|enrol|on file|dob\b|address|konto|bestell"
    r"|kunde|termin|vertrag|compte|commande|colis|cuenta|pedido|reserva|ordine|conta\b|pakket|заказ)"
)
"""Words of a conversation between a business and its customer."""

_CURRENCY_BEFORE = re.compile(r"(?:[$€£¥₹₩]|\b(?:USD|EUR|GBP|CHF|Rs\.?)) ?$|\d[,:]$")
_UNIT_AFTER = re.compile(
    r",\d{3}\b|[.,]\d\d?\b(?![.,/-]\d)| ?(?:[%€$£円元원]|(?:dollars|euros?|pounds|usd|eur|gbp|chf|kr|zł"
    r"|yen|won|rupees|points|miles|km|kg|kwh|mb|gb|units|people|times|days|hours|steps)\b)",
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
