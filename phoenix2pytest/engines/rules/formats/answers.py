"""Demands that the reply be a label, a bare value, or a line in a given pattern."""

import re
from collections.abc import Iterator

from phoenix2pytest.engines.draft import Check
from phoenix2pytest.engines.rules.formats.demand import Demand
from phoenix2pytest.engines.rules.formats.sentence import ONLY, QUOTE, Sentence

_BEFORE_CHOICES = re.compile(
    r"\b(?:one of|either|(?:choose|pick|select) (?:\w+ )?(?:from|between))"
    r"(?: (?:the|these|following|exact|\w+(?=:)|\w+(?= \w+:)))*"
    r"|\b(?:labels?|categor(?:y|ies)|options|classes|values|answers|word|phrases)(?: are|:| ?(?=\())"
    r"|\b(?:classif|categori[sz]|label|tag|rate|mark)\w*\b[^:\"]{0,50}?\b(?:as|into)\b(?! one| either)"
    r"|\b(?:answer|repl(?:y|ies)|respond|return|output|say|be)\b"
    r"(?: (?:only|just|with|exactly|strictly|an?|simple|plain|the words?))*+(?! one| either)"
    r"|\b(?:only|just)\b|^(?=\W*(?:yes|true) ?(?:or|/))"
)
_ASKS_FOR_MORE = (
    r"(?<!not )(?<!n't )(?<!no )(?<!without )(?<!never )(?<!or )(?<!any )"
    r"\b(?:explain|justify|followed by|and why|(?:and|then) (?:give|add|provide|say)"
    r"|(?:with|and) an? (?:\w+ )?(?:reason|explanation|justification))"
)
_LABEL_TOPIC = (
    r"label|categor|\b(?:class|options?|choices?|allowed|one of|one word|only|just|exact)"
)
_VALUE = re.compile(
    r"\b(?:(?P<integer>integer|whole number|digits)|(?P<number>number|numeric\w*|numerical|float)"
    r"|(?P<email>e-?mail address)|(?P<url>url|link)|(?P<letter>letter))\b"
)
_BEFORE_BARE = re.compile(
    r"\b(?:only|just|nothing but|single|bare)(?: (?:with|return|output|give|the|an?|final|single"
    r"|raw|plain|correct|option|resulting))* $"
)
_AFTER_BARE = re.compile(
    r"(?: (?:value|answer|result))?(?: only| alone|,? (?:and )?nothing else|, no (?:units?|text|words|expla))"
)
_DATE_LAYOUT = re.compile(r"\b(?:yyyy|yy|mm|dd|hh)(?:[-/.: t](?:yyyy|yy|mm|dd|hh|ss)){1,5}\b")
_PLACEHOLDER = re.compile(r"<[^<>\n]{1,60}>|\[[^\[\]\n]{1,60}\]|\{[\w ]{1,60}\}")
_BEFORE_LAYOUT = re.compile(
    r"\b(?:format|form|template|pattern|layout|structure)(?:ted)?\b"
    rf"(?: [\w ]{{0,40}}?)?(?::\s*| (?={QUOTE}))"
)


def choices(sentence: Sentence) -> Iterator[Demand]:
    for found in _BEFORE_CHOICES.finditer(sentence.plain):
        options, quoted = sentence.listing(found.end())
        rest = sentence.plain[found.end() :]
        is_list = "one of" in found[0] or found[0].endswith(":") or re.search(r"\bor\b|[/|]", rest)
        if (
            len(options) < 2
            or not is_list
            or (sentence.is_negated(found.start()) and not sentence.is_note)
        ):
            continue
        is_loose = not re.search(r"one of|:|classif|categor|label", found[0])
        longest = max(len(option.split()) for option in options)
        if not quoted and (
            longest > (1 if is_loose else 3) or (is_loose and not _are_labels(sentence, options))
        ):
            continue
        topic = "|".join([_LABEL_TOPIC, *(rf"\b{re.escape(o.lower())}\b" for o in options)])
        around = sentence.source.plain[max(sentence.start - 300, 0) : sentence.start + 600]
        # A choice of whole sentences, or one that is to be explained, may have more words round it.
        if re.search(_ASKS_FOR_MORE, around) or (longest > 2 and not re.search(ONLY, around)):
            yield Demand(topic, [Check("mentions", options)])
            return
        yield Demand(
            topic,
            [Check("is_one_of", options)],
            repair=lambda reply, options=options: _chosen(reply, options),
        )  # type: ignore[misc]
        yield Demand(topic, [Check("is_one_of", options, {"exact": True})], firm=False)
        return


def bare_values(sentence: Sentence) -> Iterator[Demand]:
    for found in _VALUE.finditer(sentence.plain):
        before, after = sentence.plain[: found.start()], sentence.plain[found.end() :]
        is_bare = _BEFORE_BARE.search(before) or _AFTER_BARE.match(after)
        is_answer = re.search(
            r"\b(?:answer|reply|respond|return|output)(?: must be| should be| with| as)? an? $",
            before,
        )
        if (is_bare or is_answer) and not re.search(
            r"\b(?:order|phone|tracking|invoice|account|case|capital) $", before
        ):
            check = Check("is_value", [found.lastgroup])
            if found.lastgroup == "letter":
                check = Check("matches", [r"^\s*[A-Za-z][.)]?\s*$"])
            yield Demand(
                rf"{found[0]}|number|pars|\b(?:only|just|units?)\b", [check], bool(is_bare)
            )
    if places := re.search(r"\b(\d|one|two|three|four) decimal", sentence.plain):
        number = (
            places[1]
            if places[1].isdigit()
            else ["one", "two", "three", "four"].index(places[1]) + 1
        )
        yield Demand("decimal|round", [Check("matches", [rf"\d[.,]\d{{{number}}}(?!\d)"])])


def date_layouts(sentence: Sentence) -> Iterator[Demand]:
    layouts = _DATE_LAYOUT.findall(sentence.text.lower())
    if not layouts and sentence.says(
        r"\biso\b(?:[- ]?8601|[- ](?:date|time|format))|\bdates?\b.*\biso\b"
    ):
        layouts = ["yyyy-mm-dd"]
    for layout in layouts[: None if sentence.is_note else 1]:
        topic = r"date|datum|fecha|\b(?:time|iso|yyyy|hh)"
        is_bare = re.search(
            ONLY, sentence.source.plain[max(sentence.start - 100, 0) : sentence.start + 300]
        )
        pattern = re.sub(
            r"([ymdhs])\1+",
            lambda run: rf"\d{{{len(run[0])}}}",
            layout.replace(".", r"\.").replace("t", "T"),
        )
        if not is_bare or sentence.says(r"\b(?:dates|times|timestamps)\b"):
            yield Demand(topic, [Check("matches", [pattern])])
        elif layout == "yyyy-mm-dd" and not sentence.says("time"):
            yield Demand(topic, [Check("is_value", ["date"])])
        else:
            yield Demand(topic, [Check("matches", [rf"^\s*{pattern}\S*\s*$"])])


def layouts(sentence: Sentence) -> Iterator[Demand]:
    """ "Use the format: Name: <name> | Age: <age>" fixes all but the placeholders."""
    if cited := re.search(r"\b(?:cit|source|reference)\w*\b.*\[(?:\d|n)\]", sentence.text.lower()):
        if not sentence.is_negated(cited.start()) or sentence.is_note:
            yield Demand(r"\bcit|source|reference", [Check("matches", [r"\[\d+(?:[,–-] ?\d+)*\]"])])
        return
    text, plain = sentence.onward(0)
    found = _BEFORE_LAYOUT.search(plain[: len(sentence.plain) + 4])
    if not found or sentence.says(r"json|yaml|xml|bullet|placeholder"):
        return
    quoted = re.compile(QUOTE).match(plain, found.end())
    template = (
        text[quoted.start() : quoted.end()].strip("\"'`“”")
        if quoted
        else text[found.end() :].partition("\n\n")[0]
    )
    checks = []
    for line in template.splitlines()[:12]:
        fixed = _PLACEHOLDER.split(re.split(r"(?<=[>\]}])\.(?: |$)", line.strip())[0])
        if len(fixed) > 1 and any(part.strip() for part in fixed) and "</" not in line:
            parts = [r"\s*".join(map(re.escape, part.split())) for part in fixed]
            checks.append(Check("matches", [".+".join(parts).replace(r"\-", "-")]))
    yield Demand("format|template|layout|pattern|pars", checks)


def _are_labels(sentence: Sentence, options: list[str]) -> bool:
    """ "Answer yes or no" offers labels, and "be rude or sarcastic" does not."""
    is_marked = all(option.isupper() for option in options) or options[0].lower() in ("yes", "true")
    return is_marked or sentence.says(rf"{ONLY}|\beither\b")


def _chosen(reply: str, options: list[str]) -> str:
    named = [option for option in options if re.search(rf"(?i)\b{re.escape(option)}\b", reply)]
    return named[0] if len(named) == 1 else reply
