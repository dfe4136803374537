import subprocess
import sys

import pytest

from phoenix2pytest import checks


@pytest.mark.parametrize(
    ("use", "unused"),
    [
        ("calls_tool", {"regex", "snowballstemmer"}),
        ("answer_is", {"regex", "phoenix2pytest.checks.formats"}),
        ("is_json", {"regex", "phoenix2pytest.checks.answers"}),
    ],
)
def test_a_check_loads_only_what_it_needs(use, unused):
    script = f"import sys; from phoenix2pytest.checks import {use}; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert not unused & set(loaded)


def test_every_listed_check_exists_and_no_other():
    assert [getattr(checks, name).__name__ for name in checks.__all__] == checks.__all__
    with pytest.raises(AttributeError, match="no check named 'answer_was'"):
        _ = checks.answer_was
