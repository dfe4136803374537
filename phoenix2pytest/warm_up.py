"""Use the wait for Phoenix to load what the first failures would otherwise wait for."""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from phoenix2pytest.engines.rules import RulesEngine
from phoenix2pytest.errors import Unprovable
from phoenix2pytest.prove import proven_test
from phoenix2pytest.schema import Trace

# Patterns, templates and parsers load on first use. These touch the commonest of them.
_SAMPLES = (
    ("What do 3 at $4 cost?", "It is $14.", "should be 12"),
    ("Who wrote it?", "It was written by Keats.", "Byron, not Keats"),
    ("How do I reset it?", "I can't help with that.", None),
    ("Reply in JSON with the key id, in at most 9 words.", "Sure! {}", None),
    ("What does it cost now?", "It costs $5.", "it cannot know that"),
)


def warm_up(until: Callable[[], bool]) -> None:
    for module in ("filelock", "stdnum.luhn"):
        import_module(module)
    for question, reply, note in _SAMPLES:
        if until():
            return
        with suppress(Unprovable):
            trace = Trace(user_prompt=question, llm_output=reply, ideal_behavior=note)
            proven_test(trace, [RulesEngine()])
