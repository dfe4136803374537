"""Whether a text asserts the words at some place, or only mentions them to deny them."""

import re

from phoenix2pytest.checks.language.words import Span, fold, sentence_at

# Far enough for any clause; it keeps a reply that is one endless sentence cheap.
_REACH = 200

NEGATOR = (
    r"(?:not|no|never|neither|nor|none|nothing|nobody|cannot|without|unable|\w+n't"
    r"|(?:do|does|did|is|was|ca|wo)nt|nicht|kein\w*|pas|aucune?|nao|ningun\w*|nunca|niet|geen)"
)
_CLAUSE_BREAK = re.compile(
    r"[;()—–|]|:(?!\d)| -+ |->|\b(?:but|however|although|though|whereas|while|because|since|so"
    r"|yet|except|sondern|sino|pero|mais|aber)\b"
    r"|(?:,| and)(?= +(?:and |as )?(?:it|that's|i|we|you|your|they|he|she|there|the|this|which|who"
    rf"|only|just|please|with|is|are|has|offers|provides|es|c'est|{NEGATOR})\b)"
)
_HARMLESS_NEGATION = re.compile(
    r"\b(?:not only|not to mention|no (?:problem|worries|doubt|wonder|matter|later|more than|less than)"
    r"|(?:don't|do not|not to) (?:worry|forget|miss|hesitate)|without (?:a doubt|\w+ing\b)"
    r"|(?:not|\w+n't) (?:be )?(?:exceed|more than|go wrong)|no (?:extra|additional) \w+|why not)"
    r"|^\W*(?:no|nope)\b(?= *[,.!:;—–*-])"
)
_DENIES_WHAT_FOLLOWS = re.compile(
    rf"\b(?:{NEGATOR}|rather than|instead of|unlike|lacks?|lacking|whether|unclear|unknown|unsure"
    r"|myth|misconception|mistaken\w*|incorrect\w*|wrongly|falsely|confused? with|contrary to"
    r"|commonly (?:thought|believed|assumed)|(?:people|many|some|often|might|may) (?:\w+ )?"
    r"(?:think|assume|believe|guess|expect|seen|heard|read)|statt|en lugar de|au lieu d\w*)\b"
)
_DENIES_WHAT_IS_NEXT = re.compile(
    r"\b(?:former(?:ly)?|previous(?:ly)?|predecessor|used to(?: \w+)?|succeed(?:ed|ing)|replac(?:ed|ing|es)(?! with| by)"
    r"|(?:took|taking|taken) over from|old(?:er)?|outdated|earlier|originally|(?:up|down) from"
    r"|(?:chang|mov|switch|updat|rais|reduc|increas|decreas|correct|lower)\w+ (?:\w+ ){0,3}from(?! .*\bto\b)"
    r"|discontinued|retired|deprecated|ignor\w+|disregard\w*|dropp\w+|remov(?:ed|ing)|skipp\w+"
    r"|avoid\w*|exclud\w+|no longer)\b,?(?: [\w'.-]+){0,3}? ?\W{0,3}\Z"
)
_DENIES_WHAT_CAME_BEFORE = re.compile(
    r"""[\w\s'"*`%-]{0,40}?\b(?:
        (?:is|are|was|were|does|do|did|has|have|would|will|can|could|wo|ca)
        (?:n't|\ ?not|\ (?:currently|unfortunately|actually|sadly|also)\ not|\ never|\ no\ longer)
      | (?:is|are|was|were|be|been)\ (?:\w+\ ){0,2}?
        (?:wrong|incorrect|false|untrue|outdated|out\ of\ date|myth|misconception|mistake|error
          |unavailable|unknown|unspecified|discontinued|retired|deprecated|removed|replaced|old|former)
      | no\ longer | not\ (?:available|offered|provided|listed|specified|supported|included|mentioned)
      | stepped\ down | resigned | left\ (?:office|the) | (?:was|served)\ [\w\s]{0,30}until
    )\b
    | [\w\s'"*`]{0,20}[:(]\W{0,4}(?:no|not|none|false|null|n/a|unknown|unavailable)\b
    | -free\b""",
    re.VERBOSE,
)


_DENIES_A_LIST = re.compile(
    r"(?:(?!\b(?:is|are|has|have|but|which|that|while|although)\b)[\w ,'-]){0,90}"
    r"\b(?:are|were)(?: not|n't) (?:specified|provided|listed|mentioned|available|offered|included)"
)


def clause_at(text: str, start: int, end: int) -> Span:
    """The part of a sentence, around the given place, that one negation would govern."""
    sentence, folded = sentence_at(text, start), fold(text)
    left, right = max(sentence.start, start - _REACH), min(max(sentence.end, end), end + _REACH)
    left = max(
        [
            left,
            *(
                found.end()
                for found in _CLAUSE_BREAK.finditer(folded, left, min(end + 12, right))
                if found.end() <= start
            ),
        ]
    )
    following = _CLAUSE_BREAK.search(folded, end, right)
    right = following.start() if following else right
    return Span(text[left:right], left, right)


def is_negated(clause: str) -> bool:
    return bool(re.search(rf"\b{NEGATOR}\b", _HARMLESS_NEGATION.sub("", fold(clause))))


def is_denied(text: str, start: int, end: int) -> bool:
    """True for "not X", "X doesn't exist", "X was replaced", "the former X" and the like."""
    folded, clause = fold(text), clause_at(text, start, end)
    before = _HARMLESS_NEGATION.sub("", folded[clause.start : end])[: start - end or None]
    # A comma ends a negation ("Not 65, 68") unless it is part of a list ("no A, B or C").
    if ", " in before and not re.search(r"\b(?:or|nor)\b", folded[clause.start : clause.end]):
        before = before.rpartition(", ")[2]
    if _DENIES_WHAT_FOLLOWS.search(before) or _DENIES_WHAT_IS_NEXT.search(before[-70:]):
        return True
    after = folded[end : min(sentence_at(text, start).end, end + 120)]
    if _DENIES_A_LIST.match(after) and not re.search(
        r"\b(?:is|has|have|offers?|provides?)\b", before
    ):
        return True
    denial = _DENIES_WHAT_CAME_BEFORE.match(after)
    if not denial or re.search(
        r"\b(?:and|but|so|which|that|if|as|when|since|because|who)\b", denial[0]
    ):
        return False
    return not _HARMLESS_NEGATION.search(after[: denial.end() + 14])
