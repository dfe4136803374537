"""Tell which tests of format version 1 the rules guessed at, and which were stated all along."""

from phoenix2pytest.candidate import Check
from phoenix2pytest.case import Case
from phoenix2pytest.prove.search import Search


def is_guess(case: Case) -> bool:
    """Whether the test has no basis, and today's rules would not write it from its case."""
    if not case.generated or case.generated.basis:
        return False
    stated = Search(case.trace).try_rules(None)
    return not stated or _gist(stated.candidate.checks) != _gist(case.generated.checks)


def _gist(checks: list[Check]) -> set[str]:
    """What is asserted, without the name of the wrong answer, which only breaks ties."""
    return {
        repr([*dict(check, options=None).values(), sorted(check.options.keys() - {"instead_of"})])
        for check in checks
    }
