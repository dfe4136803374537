"""The right answer, as a note or a reference reply gives it."""

from phoenix2pytest.engines.rules.answers.clauses import stated_answer
from phoenix2pytest.engines.rules.answers.reference import reference_answer

__all__ = ["reference_answer", "stated_answer"]
