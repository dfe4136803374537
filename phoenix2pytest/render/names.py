"""Names for test functions."""

import re

from phoenix2pytest.checks.language.words import FUNCTION_WORDS, fold, sentences
from phoenix2pytest.engines.draft import Draft
from phoenix2pytest.schema import Trace

_MAX_WORDS = 6
_MAX_LENGTH = 55


def suggested_name(trace: Trace, draft: Draft) -> str:
    """A valid name that says what the test is about. The writer makes it unique."""
    words = _words(draft.name) or _topic_words(trace.user_prompt)
    name = "_".join(words).removeprefix("test_")[:_MAX_LENGTH].strip("_")
    return f"test_{name or draft.extraction.failure_mode}"


def _topic_words(prompt: str) -> list[str]:
    parts = [sentence.text for sentence in sentences(prompt[:2000])]
    questions_first = sorted(parts, key=lambda part: not part.endswith("?"))
    words = _words(" ".join(questions_first))
    telling = (word for word in words if word not in FUNCTION_WORDS and word.isalpha())
    return list(dict.fromkeys(word for word in telling if len(word) > 1))[:_MAX_WORDS]


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"n?'\w+", "", fold(text)))
