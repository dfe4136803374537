"""A person's word on a failure or on a test. The terminal and the page both go through `review`."""

from phoenix2pytest.review.revision import Revision, review
from phoenix2pytest.review.subject import Subject
from phoenix2pytest.review.word import Demand, Word

__all__ = ["Demand", "Revision", "Subject", "Word", "review"]
