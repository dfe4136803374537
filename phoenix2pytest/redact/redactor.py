"""The settings of redaction, and the way in. The finders are loaded on first use."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

from phoenix2pytest.errors import UsageError

if TYPE_CHECKING:
    from phoenix2pytest.redact.redaction import Redaction
    from phoenix2pytest.redact.search import Finders

SETTING_KEYS = ("redact_patterns", "redact_keys", "redact_exempt_patterns", "redact_exempt_keys")
PATTERN_SECONDS = 2.0

Subject = TypeVar("Subject")


class Redactor:
    """Keeps no stand-ins, so one instance serves any number of cases and threads."""

    def __init__(
        self,
        *,
        patterns: Sequence[str] = (),
        keys: Sequence[str] = (),
        exempt_patterns: Sequence[str] = (),
        exempt_keys: Sequence[str] = (),
    ) -> None:
        self._patterns, self._exempt = UserPatterns(patterns), UserPatterns(exempt_patterns)
        self._keys, self._exempt_keys = keys, exempt_keys

    @classmethod
    def from_settings(cls, table: Mapping[str, Any]) -> Self:
        """Read the `SETTING_KEYS` of the `[tool.phoenix2pytest]` table."""
        for key in SETTING_KEYS:
            value = table.get(key, [])
            if not isinstance(value, list | tuple) or not all(isinstance(v, str) for v in value):
                raise UsageError(f"{key} in [tool.phoenix2pytest] must be a list of strings.")
        return cls(**{key.removeprefix("redact_"): table.get(key, ()) for key in SETTING_KEYS})

    def redaction_of(self, subject: Subject) -> "Redaction[Subject]":
        """Redact a failure, an episode or a text. One that is redacted already stays as it is."""
        from phoenix2pytest.redact.redaction import Redaction

        return Redaction(subject, self._finders)

    def redact(self, failure: Subject) -> tuple[Subject, Counter[str]]:
        """The failure with stand-ins, and how many distinct values of each kind were replaced."""
        redaction = self.redaction_of(failure)
        return redaction.redacted, redaction.counts

    def text(self, text: str) -> str:
        return self.redaction_of(text).redacted

    @cached_property
    def _finders(self) -> "Finders":
        from phoenix2pytest.redact.keys import TellingKeys
        from phoenix2pytest.redact.search import Finders

        return Finders(TellingKeys(self._keys, self._exempt_keys), self._patterns, self._exempt)


class UserPatterns:
    """The patterns of the settings, which may be wrong or slow."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._compiled = []
        for pattern in patterns:
            import regex

            try:
                self._compiled.append(regex.compile(pattern))
            except regex.error as error:
                problem = f"The redaction pattern {pattern!r} is not valid: {error}."
                raise UsageError(problem) from error

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        for pattern in self._compiled:
            try:
                matches = list(pattern.finditer(text, timeout=PATTERN_SECONDS))
            except TimeoutError:
                raise UsageError(
                    f"The redaction pattern {pattern.pattern!r} took over {PATTERN_SECONDS:g}"
                    " seconds on one text. Rewrite it without nested repetition."
                ) from None
            yield from (match.span() for match in matches if match[0])
