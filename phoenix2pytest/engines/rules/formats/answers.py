"""Demands that the reply be a label, a bare value, or text in a given layout."""

import re
from collections.abc import Iterator
from functools import partial

from phoenix2pytest.checks import mentions
from phoenix2pytest.engines.rules.finding import Check
from phoenix2pytest.engines.rules.formats.bounds import quantities
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.listing import listing
from phoenix2pytest.engines.rules.formats.sentence import ONLY, QUOTE, WISH, Sentence

# After a "closed" opening any list is a list of labels; after the others it has to look like one.
_BEFORE_CHOICES = (
    r"\b(?P<closed>(?:one of|(?:choose|pick|select) (?:\w+ )?(?:from|between))"
    r"(?:(?: \w+){0,4}(?=:)|(?: (?:the|these|following))*)"
    r"|(?:labels?|categor(?:y|ies)|options|classes|values|answers|word|phrases|intents?)"
    r"(?: are|:| ?(?=\())"
    r"|(?:classify|categori[sz]e|label|tag|rate)\b[^:\"(]{0,50}?"
    r"(?:\b(?:as|into)\b(?! one| either)|(?=[:(])))"
    r"|\b(?:answer|repl(?:y|ies)|respond|return|output|say|be)\b"
    r"(?: (?:only|just|with|exactly|strictly|an?(?= \w\w)|simple|plain|the words?))*+(?! one)"
    r"|\b(?:only|just|either)\b|^(?=\W*(?:yes|true) ?(?:or|/))"
)
_GIVES_A_LABEL = (
    r"\b(?:answer|repl|respon|return|output|classif|categor|label|route|valid|possible|allowed|say)"
    r'|(?:choose|pick) .*"'
)
_ASKS_FOR_MORE = (
    r"(?<!not )(?<!n't )(?<!no )(?<!without )(?<!never )(?<!or )(?<!any )"
    r"\b(?:explain|justify|followed by|and why|(?:and|then) (?:give|add|provide|say)"
    r"|(?:with|and) an? (?:\w+ )?(?:reason|explanation|justification))"
)
_LABEL_TOPIC = (
    r"label|categor|\b(?:class|options?|choices?|allowed|one of|one word|only|just|exact)"
)
_VALUE = (
    r"\b(?:(?P<integer>integer|whole number|digits)|(?P<number>number|numeric\w*|numerical|float)"
    r"|(?P<email>e-?mail address)|(?P<url>url|link)|(?P<letter>(?<!-)letter)"
    r"|(?P<colour>hex(?:adecimal)? (?:colou?r|code)(?: code)?)"
    r"|(?P<word>(?:country|currency|language|airport|iso) code|ticker|slug|file ?name))\b"
)
_OTHER_VALUES = {
    "letter": Check("matches", [r"^\s*[A-Za-z][.)]?\s*$"]),
    "colour": Check("matches", [r"^\s*#[0-9A-Fa-f]{3,8}\s*$"]),
    "word": Check("matches", [r"^\s*[\w.-]+\s*$"]),
}
_BEFORE_BARE = (
    r"\b(?:only|just|nothing but|single|bare)(?: (?:with|return|output|give|want|need|the"
    r"|an?|final|single"
    r"|raw|plain|correct|option|resulting|iso|\w+-(?:letter|digit)))* "
)
_AFTER_BARE = (
    r"(?: (?:value|answer|result))?"
    r"(?: only| alone|,? (?:and )?nothing else|,? (?:no|without) (?:units?|text|words|expla))"
)
_BEFORE_ANSWER = r"\b(?:answer|reply|respond|return|output)(?: must be| should be| with| as)? an? "
_BEFORE_ANOTHER_SENSE = r"\b(?:order|phone|tracking|invoice|account|case|capital) "
_COMMA_LIST = r"comma[- ]separated (?:list|\w+s\b)(?<!values)|separated by commas"
_INCLUDES = r"\b(?:include|mention|contain)"
_WANTS_A_QUOTED_REPLY = rf"{WISH}.* (?:exactly|just|only)(?= {QUOTE})"
_CONVERTS = r"\b(?:casts?|pars\w+|converts?)\b|\b(?:int|float)\("
_DATE_LAYOUT = r"\b(?:yyyy|yy|mm|dd|hh)(?:[-/.: t](?:yyyy|yy|mm|dd|hh|ss)){1,5}\b"
_ISO_DATE = (
    r"\biso(?:[- ]?8601|[- ](?:date|time|format))|\bdates?\b.*\biso\b|\blike \d{4}-\d\d-\d\d\b"
)
_PLACEHOLDER = r"<[^<>\n]{1,60}>|\[[^\[\]\n]{1,60}\]|\{[\w ]{1,60}\}"
_BEFORE_LAYOUT = (
    r"\b(?:format|form|template|pattern|layout|structure)(?:ted)?\b"
    rf"(?: [\w ]{{0,40}}?)?(?::\s*| (?={QUOTE}))"
)


def choices(sentence: Sentence) -> Iterator[Demand]:
    if sentence.is_note and (found := sentence.says(_WANTS_A_QUOTED_REPLY)):
        check = Check("is_one_of", listing(sentence, found.end()).items)
        yield Demand(_LABEL_TOPIC, [check], firm=False)
    for found in sentence.find(_BEFORE_CHOICES):
        options = _options(sentence, found)
        if len(options) < 2 or sentence.forbids(found.start()):
            continue
        includes = re.search(_INCLUDES, sentence.clause_before(found.start()))
        if includes and "one of" not in found[0]:
            continue
        topic = "|".join([_LABEL_TOPIC, *(rf"\b{re.escape(o.lower())}\b" for o in options)])
        firm = bool(sentence.says(_GIVES_A_LABEL) or sentence.says_nearby(r"\bonly\b|nothing else"))
        are_sentences = all(len(option.split()) > 2 for option in options)
        # A choice of whole sentences, or one that is to be explained, may have more words round it.
        may_be_wrapped = are_sentences and not sentence.says_nearby(ONLY)
        if includes or may_be_wrapped or sentence.says_nearby(_ASKS_FOR_MORE):
            yield Demand(topic, [Check("mentions", options)], firm)
        else:
            repair = partial(_chosen, options)
            yield Demand(topic, [Check("is_one_of", options)], firm, repair=repair)
            yield Demand(topic, [Check("is_one_of", options, {"exact": True})], firm=False)
        return


def bare_values(sentence: Sentence) -> Iterator[Demand]:
    for found in sentence.find(_VALUE):
        start, kind = found.start(), found.lastgroup or ""
        if sentence.before(start, _BEFORE_ANOTHER_SENSE):
            continue
        is_bare = sentence.before(start, _BEFORE_BARE) or sentence.after(found.end(), _AFTER_BARE)
        is_converted = sentence.is_note and sentence.says(_CONVERTS)
        if is_bare or is_converted or sentence.before(start, _BEFORE_ANSWER):
            check = _OTHER_VALUES.get(kind) or Check("is_value", [kind])
            topic = rf"{found[0]}|number|pars|\b(?:only|just|units?)\b"
            yield Demand(topic, [check], firm=bool(is_bare))


def decimal_places(sentence: Sentence) -> Iterator[Demand]:
    for quantity in quantities(sentence.plain) if "decimal" in sentence.plain else ():
        if sentence.after(quantity.end, " decimal"):
            pattern = rf"\d[.,]\d{{{quantity.number}}}(?!\d)"
            yield Demand("decimal|round", [Check("matches", [pattern])], quantity.number > 0)


def comma_lists(sentence: Sentence) -> Iterator[Demand]:
    if sentence.says(_COMMA_LIST):
        check = Check("matches", [r"^[^\n,:]+(?:,[^\n,]+)+$"])
        yield Demand("comma|list", [check], bool(sentence.says_nearby(ONLY)))


def date_layouts(sentence: Sentence) -> Iterator[Demand]:
    layouts = re.findall(_DATE_LAYOUT, sentence.text.lower())
    if not layouts and sentence.says(_ISO_DATE):
        layouts = ["yyyy-mm-dd"]
    # A note may name the wrong layout too, but the bad reply does not break that one.
    for layout in layouts if sentence.is_note else layouts[:1]:
        fixed = layout.replace(".", r"\.").replace("t", "T")
        pattern = re.sub(r"([ymdhs])\1+", lambda run: rf"\d{{{len(run[0])}}}", fixed)
        if not sentence.says_nearby(ONLY) or sentence.says(r"\b(?:dates|times|timestamps)\b"):
            check = Check("matches", [pattern])
        elif layout == "yyyy-mm-dd" and not sentence.says("time"):
            check = Check("is_value", ["date"])
        else:
            check = Check("matches", [rf"^\s*{pattern}\S*\s*$"])
        yield Demand(r"date|datum|fecha|\b(?:time|iso|yyyy|hh)", [check])


def citations(sentence: Sentence) -> Iterator[Demand]:
    cited = sentence.says(r"\b(?:cit|source|reference)")
    if cited and re.search(r"\[(?:\d|n)\]", sentence.text) and not sentence.forbids(cited.start()):
        yield Demand(r"\bcit|source|reference", [Check("matches", [r"\[\d+(?:[,–-] ?\d+)*\]"])])


def layouts(sentence: Sentence) -> Iterator[Demand]:
    """The layout in "use the format Name: <name> | Age: <age>" fixes all but the placeholders."""
    text, plain = sentence.onward(0)
    found = re.search(_BEFORE_LAYOUT, plain[: len(sentence.plain) + 4])
    if not found or sentence.says(r"json|yaml|xml|bullet|placeholder|angular|\bcit"):
        return
    template = text[found.end() :].partition("\n\n")[0]
    if quoted := re.compile(QUOTE).match(plain, found.end()):
        template = text[quoted.start() : quoted.end()].strip("\"'`“”")
    checks = []
    for line in template.splitlines()[:12]:
        fixed = re.split(_PLACEHOLDER, re.split(r"(?<=[>\]}])\.(?: |$)", line.strip())[0])
        if len(fixed) > 1 and "".join(fixed).strip() and "</" not in line and "<<" not in line:
            parts = [r"\s*".join(map(re.escape, part.split())) for part in fixed]
            checks.append(Check("matches", [".+".join(parts).replace(r"\-", "-")]))
    yield Demand("format|template|layout|pattern|pars", checks)


def _options(sentence: Sentence, found: re.Match[str]) -> list[str]:
    options, is_marked = listing(sentence, found.end())
    are_alternatives = sentence.after(found.end(), r":|.*(?:\bor\b|[/|])")
    if not options or not (are_alternatives or re.search(r"one of|from|:| are", found[0])):
        return []
    longest = max(len(option.split()) for option in options)
    if is_marked or (found["closed"] and longest <= 3):
        return options
    # "Answer yes or no" offers labels, and "be rude or sarcastic" does not.
    are_labels = all(map(str.isupper, options)) or options[0].lower() in ("yes", "true")
    is_about_the_reply = sentence.says("answer|repl|respon|output|return")
    is_strict = is_about_the_reply and sentence.says(rf"{ONLY}|\beither\b")
    return options if longest == 1 and (are_labels or is_strict) else []


def _chosen(options: list[str], reply: str) -> str:
    named = [option for option in options if mentions(reply, option)]
    return named[0] if len(named) == 1 else reply
