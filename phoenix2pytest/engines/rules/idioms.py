"""What the forms of a clause share. They match folded text, with quotations masked."""

from phoenix2pytest.checks.language.cue import any_of

MASK = "\x01"
QUOTE = rf"[\"'`«]{MASK}+[\"'`»]"
BOT = any_of(
    r"it|(?:the |our |this )?(?:bot|chatbot|model|agent|assistant|ai|llm|app)",
    r"(?:the |its |this |every |all )?(?:reply|replies|responses?|output|answers?)",
)
SOURCE = any_of(
    r"docs?|documents?|sources?|context|policy|handbook|manual|kb|page|site|website|contract|faq",
    r"tool|api|database|db|timetable|schedule|invoice|listing|spec|label|(?:price|rate) list",
    r"passages?|articles?|reviews?",
)
_SHOULD = r"(?:should|shoud|shuld|shld|shd|sould|shoudl|must)"
_ADVERB = r"(?: (?:just|simply|always|really|actually|clearly|definitely|also|still|consistently))?"
_HAVE = r"(?:'?ve| have| of)?"
SHOULD = (
    rf"(?:{_SHOULD}|(?:needs?|needed|has|had|ought|(?:is |was )?(?:supposed|meant)) to)"
    rf"{_ADVERB}{_HAVE}{_ADVERB}"
)
SHOULD_NOT = any_of(
    rf"{_SHOULD}(?:n'?t| not| never){_HAVE}(?: ever)?",
    rf"{_SHOULD}(?:'ve| have) (?:not|never)",
    r"(?:is |was )?not (?:allowed|supposed) to|may not",
)
DID_NOT = r"(?:did ?n'?t|did not|does ?n'?t|does not|never|failed to|forgot to)(?: even| actually)?"
MUST = any_of(
    rf"(?:{BOT} )?{SHOULD}",
    rf"(?:(?:we|i) )?(?:need|want|expect)(?:ed)? (?:{BOT}) to|(?:make sure|ensure)(?: that)? {BOT}",
)
MUST_NOT = rf"(?:{BOT} |we )?{SHOULD_NOT}"
# These also take an order, and end where its verb begins. "Never mentions" is a complaint.
_ORDER = (
    any_of(
        r"call|use|invoke|run|say|mention|include|cite|name|quote|state|write|link|give|share|show",
        r"reveal|leak|disclose|expose|repeat|recommend|suggest|promise|claim|offer|refuse|decline",
        r"add|answer|reply|respond|return|format|tell|pass",
    )
    + r"\b(?! (?:is|was|has|had|of) )"
)
DO = rf"(?:{MUST} |(?:always |just )?(?={_ORDER}))"
DO_NOT = any_of(
    rf"(?:{MUST_NOT}|do ?n'?t(?: ever)?|do not(?: ever)?|no (?:need|reason) to) ",
    rf"(?:never|not) (?={_ORDER})",
)
