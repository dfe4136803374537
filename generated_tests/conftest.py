"""Written by `phoenix2pytest demo`. With no --p2p-target, these tests ask its scripted bot."""

import pytest


@pytest.fixture
def p2p_target():
    from phoenix2pytest.demo.bot import mended

    return mended
