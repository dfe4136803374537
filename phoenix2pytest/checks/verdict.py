"""The result of a yes-or-no check."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verdict:
    """True or false in an `assert`. pytest prints its repr, so that is the explanation."""

    holds: bool
    reason: str
    """What was found, worded to make sense under both `assert` and `assert not`."""
    evidence: str = ""
    """The part of the reply that decided it, verbatim."""

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        return f"<{self.reason}>"


def quoted(text: str, limit: int = 120) -> str:
    """Text for a reason: on one line, and shortened in the middle."""
    text = " ".join(text.split())
    half = limit // 2
    return repr(text if len(text) <= limit else f"{text[:half]} … {text[-half:]}")
