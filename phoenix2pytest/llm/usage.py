"""What a run's model calls cost."""

import threading


class Usage:
    """Totals that many threads add to."""

    def __init__(self) -> None:
        self.calls = 0
        self.input_tokens = 0
        self.output_tokens = 0
        """Thinking included, as that is how it is billed."""
        self.models: set[str] = set()
        """The versions that answered. A service may reroute the id that it was asked for."""
        self._lock = threading.Lock()

    def add(self, model: str, input_tokens: int, output_tokens: int) -> None:
        with self._lock:
            self.calls += 1
            self.input_tokens += input_tokens
            self.output_tokens += output_tokens
            self.models.add(model)

    def __str__(self) -> str:
        if not self.calls:
            return "No model calls."
        calls = f"{self.calls:,} call{'s' * (self.calls != 1)} to {', '.join(sorted(self.models))}."
        if not (total := self.input_tokens + self.output_tokens):  # the server counts none
            return calls
        return f"{total:,} tokens ({self.input_tokens:,} in, {self.output_tokens:,} out) in {calls}"
