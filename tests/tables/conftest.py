import pytest

from bncli.spelling import spelling_for


@pytest.fixture
def flags():
    """Messages name options as the command line does."""
    with spelling_for("command"):
        yield
