"""A text that was cut in the middle of an emoji ends in a lone surrogate, which UTF-8 lacks."""


def encodable(text: str) -> str:
    """With each lone surrogate written out as its escape, so that a server accepts the text."""
    return text.encode(errors="backslashreplace").decode()
