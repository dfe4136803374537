"""Load, while Phoenix is still answering, what would otherwise be loaded on first use."""

from collections.abc import Callable
from functools import partial

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.redact import lexicon, names, words


def load_until(is_done: Callable[[], bool]) -> None:
    """What a run is surest to need comes first."""
    loaders: list[Callable[[], object]] = [names.compile_cues, lexicon.given_names, lexicon.places]
    loaders += [partial(words.phrases, f"topics.{topic}") for topic in words.lists_in("topics")]
    loaders += [cue.compile for cue in reversed(Cue.in_use())]  # the rules are imported last
    for load in loaders:
        if is_done():
            return
        load()
