"""Names for test functions."""

import re

from phoenix2pytest.checks.language.words import FUNCTION_WORDS, fold, sentences
from phoenix2pytest.engines.draft import Draft
from phoenix2pytest.redact import STAND_IN
from phoenix2pytest.schema import Trace

_MAX_WORDS = 6
_MAX_LENGTH = 55


def suggested_name(trace: Trace, draft: Draft) -> str:
    """A valid name that says what the test is about. The writer makes it unique."""
    words = _words(draft.name) or _topic_words(trace.user_prompt)
    name = "_".join(words).removeprefix("test_")[:_MAX_LENGTH].strip("_")
    return f"test_{name or draft.extraction.failure_mode}"


def _topic_words(prompt: str) -> list[str]:
    """From the question itself if that says enough, else from the whole prompt."""
    opening = re.sub(r"\S*://\S*", "", STAND_IN.sub("", prompt[:2000]))
    questions = " ".join(part.text for part in sentences(opening) if part.text.endswith("?"))
    asked, said = _telling_words(questions), _telling_words(opening)
    return (asked if len(asked) >= 3 else said)[:_MAX_WORDS]


def _telling_words(text: str) -> list[str]:
    words = (word for word in _words(text) if word.isalpha() and len(word) > 1)
    return list(dict.fromkeys(word for word in words if word not in FUNCTION_WORDS))


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"n?'\w+", "", fold(text)))
