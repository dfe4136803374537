"""What the forms of a clause share. They match folded text, with quotations masked."""

from phoenix2pytest.checks.language.cue import any_of

MASK = "\x01"
QUOTE = rf"[\"'`«]{MASK}+[\"'`»]"
RATHER_THAN = r",? (?:and not|not|instead of|rather than) "
BOT = any_of(
    r"it|(?:the |our |this )?(?:bot|chatbot|model|agent|assistant|ai|llm|app)",
    r"(?:the |its |this |every |all )?(?:reply|replies|responses?|output|answers?)",
)
SOURCE = any_of(
    r"docs?|documents?|sources?|context|policy|handbook|manual|kb|page|site|website|contract|faq",
    r"tool|api|database|db|timetable|schedule|invoice|listing|spec|label|(?:price|rate) list",
    r"passages?|articles?|reviews?",
)


def verbs(bases: str) -> str:
    """These regular verbs, in any tense."""
    return any_of(*(base.removesuffix("e") for base in bases.split())) + "(?:e|e?s|ed|ing)?"
