"""The patterns of a user's settings, which may be wrong or slow."""

from collections.abc import Iterator, Sequence

from phoenix2pytest.errors import UsageError

PATTERN_SECONDS = 2.0


class UserPatterns:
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
