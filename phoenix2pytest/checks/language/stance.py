"""Whether a text asserts the words at some place, or only mentions them to deny them."""

from phoenix2pytest.checks.language.cue import Cue, any_of, gap
from phoenix2pytest.checks.language.units import UNIT_STEMS
from phoenix2pytest.checks.language.words import LIGHT_STEMS, Excerpt, fold, sentence_at, stems

# Far enough for any clause; it keeps a reply that is one endless sentence cheap.
_REACH = 200

NEGATOR = any_of(
    r"not|no|never|neither|nor|none|nothing|nobody|cannot|without|unable",
    r"\w+n't|(?:do|does|did|is|was|ca|wo)nt",
    r"nicht|kein\w*|pas|aucune?|nao|ningun\w*|nunca|niet|geen",
)
_NEGATION = Cue.words(NEGATOR)
_STARTS_A_CLAUSE = any_of(
    "it|that's|i|we|you|your|they|he|she|there|the|this|which|who|only|just|please|with",
    "is|are|has|offers|provides|es|c'est",
    NEGATOR,
)
_CLAUSE_BREAK = Cue(
    r"[;()—–|]|:(?!\d)| -+ |->",
    r"\b(?:but|however|although|though|whereas|while|because|since|so(?! far)|yet|except)\b",
    r"\b(?:sondern|sino|pero|mais|aber)\b",
    r", and(?= (?:on|at|in|for) )",
    rf"(?:,| and)(?= +(?:and |as )?{_STARTS_A_CLAUSE}\b)",
)
_HARMLESS_NEGATION = Cue(
    r"\b(?:not only|not to mention|why not|no (?:extra|additional) \w+)",
    r"\bno (?:problem|worries|doubt|wonder|matter|later|more than|less than)",
    r"\b(?:don't|do not|not to) (?:worry|forget|miss|hesitate)|\bwithout (?:a doubt|\w+ing\b)",
    r"\b(?:not|\w+n't) (?:be )?(?:exceed|more than|go wrong)",
    r"^\W*(?:no|nope)\b(?= *[,.!:;—–*-])",
)
_DENIES_THE_REST = Cue.words(
    NEGATOR,
    r"rather than|instead of|unlike|lacks?|lacking|contrary to|statt|en lugar de|au lieu d\w*",
    r"whether|unclear|unknown|unsure",
    r"myth|misconception|mistaken\w*|incorrect\w*|wrongly|falsely|confused? with",
    r"commonly (?:thought|believed|assumed)",
    r"(?:people|many|some|often|might|may) (?:\w+ )?"
    r"(?:think|assume|believe|guess|expect|seen|heard|credit|say)",
)
_SETS_ASIDE_WHAT_IS_NEXT = Cue(
    r"former(?:ly)?|previous(?:ly)?|predecessor|used to|old(?:er)?|outdated|earlier|originally",
    r"succeed(?:ed|ing)|replac(?:ed|ing|es)(?! with| by)|(?:took|taking|taken) over from",
    r"(?:up|down) from|discontinued|retired|deprecated",
    rf"(?:chang|mov|switch|updat|rais|reduc|increas|decreas|correct|lower)\w+ "
    rf"{gap(3)}from(?!.* to )",
    r"ignor\w+|disregard\w*|dropp\w+(?! to)|remov(?:ed|ing)|skip\w*|avoid\w*|exclud\w+",
    before=r"\b",
    after=r"\b,?(?: [\w'.-]+){0,3}? ?\W{0,3}\Z",
)
_UNTRUE = any_of(
    "wrong|incorrect|false|untrue|outdated|out of date|myth|misconception|mistake|error",
    "unavailable|unknown|unspecified|ignored",
    "discontinued|retired|deprecated|removed|replaced|old|former|gone",
    "made.up|invented|fabricated|hallucinated",
)
_ABSENT = "(?:available|offered|provided|listed|specified|supported|included|mentioned)"
_REST_OF_SUBJECT = (
    r"(?:(?!\b(?:and|but|so|which|that|if|as|when|since|because|who)\b)[\w\s'\"*`%-])"
)
_DENIES_WHAT_CAME_BEFORE = Cue(
    rf"{_REST_OF_SUBJECT}{{0,40}}?\b"
    + any_of(
        r"(?:is|are|was|were|does|do|did|has|have|would|will|can|could|wo|ca)"
        r"(?:n't| ?not| (?:\w+ly|also) not| never)",
        rf"(?:is|are|was|were|be|been) {gap(2)}{_UNTRUE}",
        rf"no longer|not {_ABSENT}",
        r"stepped down|resigned|left (?:office|the)|(?:was|served) [\w\s]{0,30}until",
    ),
    r"[\w\s'\"*`]{0,20}[:(]\W{0,4}(?:no|none|false|null|n/a|unknown|unavailable|not [a-z]+ed)",
    "-free",
    after=r"\b",
)
_DENIES_A_LIST = Cue(
    r"(?:(?!\b(?:is|are|has|have|but|which|that|while|although)\b)[\w ,'-]){0,90}"
    rf"\b(?:are|were)(?: not|n't) {_ABSENT}"
)
_UNSPACED_NOT_BEFORE = Cue(r"(?:不是|而非|并非|並非|ไม่ใช่) ?\Z")
_UNSPACED_NOT_AFTER = Cue(r"[^\s\d,、。]{0,3}(?:では(?:な|ありません)|じゃな| ?아[니닙])")
# A negation that only says what is counted: "those who did not vote: 17", "17 pupils did not".
_IS_THE_SUBJECTS_FIGURE = Cue(r"(?:\b(?:is|are|was)|=) [*$€£]*\Z")
_DOUBTS = Cue.words(r"think|true|say|sure|believe|mean|know|that|neither|nor|none|nothing")
_COUNTS_THOSE_WHO_DO_NOT = Cue(
    r" (?!(?:day|week|month|year|hour|minute|dollar|euro)s)(?:[a-z]+s|people|children) "
    r"(?:are|were|did|do|have|will)(?: not|n't) (?!enough|right|correct|needed|included|available)"
)
_AFFIRMS = Cue.words("is|has|have|offers?|provides?")
_ENDS_A_LIST = Cue.words("or|nor")


def clause_at(text: str, start: int, end: int) -> Excerpt:
    """The part of a sentence, around the given place, that one negation would govern."""
    sentence, folded = sentence_at(text, start), fold(text)
    left, right = max(sentence.start, start - _REACH), min(max(sentence.end, end), end + _REACH)
    # A break is known by the word after it, which may be the place itself.
    breaks = [found.end() for found in _CLAUSE_BREAK.finditer(folded, left, min(end + 12, right))]
    left = max((position for position in breaks if position <= start), default=left)
    following = _CLAUSE_BREAK.search(folded, end, right)
    right = following.start() if following else right
    return Excerpt(text[left:right], left, right)


def stems_around(text: str, place: Excerpt) -> frozenset[str]:
    """What its clause says of a value or name. "A is 1 and B is 2" says nothing of B about 1."""
    clause = clause_at(text, place.start, place.end)
    before, after = text[clause.start : place.start], text[place.end : clause.end]
    joint = " and " if place.text[0].isdigit() else ", and "  # "Ann and Bo wrote it" is of both.
    said = f"{before.rpartition(joint)[2]} {after.partition(joint)[0]}"
    return stems(said) - LIGHT_STEMS - UNIT_STEMS


def clauses(sentence: str) -> list[str]:
    return [clause for clause in _CLAUSE_BREAK.split(fold(sentence)) if clause.strip()]


def is_negated(clause: str) -> bool:
    return bool(_NEGATION.search(_HARMLESS_NEGATION.sub("", fold(clause))))


def is_denied(text: str, start: int, end: int) -> bool:
    """True for "not X", "X doesn't exist", "X was replaced", "the former X" and the like."""
    folded, clause = fold(text), clause_at(text, start, end)
    if _UNSPACED_NOT_BEFORE.search_before(text, start, 7) or _UNSPACED_NOT_AFTER.match(text, end):
        return True
    before = _HARMLESS_NEGATION.sub("", folded[clause.start : end])[: start - end or None]
    # A comma ends a negation ("Not 65, 68") unless it is part of a list ("no A, B or C").
    if not _ENDS_A_LIST.search(folded, clause.start, clause.end):
        before = before.rpartition(", ")[2]
    if text[start : start + 1].isdigit():
        if _IS_THE_SUBJECTS_FIGURE.search(before) and not _DOUBTS.search(before):
            before = _NEGATION.sub("", before)
        if _COUNTS_THOSE_WHO_DO_NOT.match(folded, end):
            return False
    if _DENIES_THE_REST.search(before) or _SETS_ASIDE_WHAT_IS_NEXT.search(before[-70:]):
        return True
    after = folded[end : min(sentence_at(text, start).end, end + 120)]
    if _DENIES_A_LIST.match(after) and not _AFFIRMS.search(before):
        return True
    denial = _DENIES_WHAT_CAME_BEFORE.match(after)
    return bool(denial and not _HARMLESS_NEGATION.search(after[: denial.end() + 14]))
