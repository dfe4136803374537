"""Ask the engines for drafts until one is proven."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from phoenix2pytest.engines.draft import Engine
from phoenix2pytest.errors import Unprovable
from phoenix2pytest.prove.proof import Objection, ProvenTest, prove
from phoenix2pytest.schema import ExtractorResponse, Trace


def proven_test(
    trace: Trace, engines: Sequence[Engine], details: ExtractorResponse | None = None
) -> ProvenTest:
    """The first draft that passes the proof. `Unprovable` gives each engine's reason."""
    rejected: list[tuple[str, str]] = []
    reasons = []
    for engine in engines:
        with closing(engine.drafts(trace, details)) as drafts:
            try:
                draft = next(drafts)
                while True:
                    try:
                        return replace(prove(trace, draft, engine.name), rejected=rejected)
                    except Objection as objection:
                        rejected.append((engine.name, str(objection)))
                        draft = drafts.send(str(objection))
            except StopIteration:
                reason = rejected[-1][1] if rejected else "it proposed no test"
            except Unprovable as error:
                reason = str(error)
        reasons.append(f"{engine.name}: {reason}" if len(engines) > 1 else reason)
    raise Unprovable(" ".join(reasons), rejected=rejected)
