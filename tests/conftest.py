import os
import signal
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from bncli.cli import run

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A background job ignores Ctrl-C, and the processes that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_terminal_summary(terminalreporter):
    left_out = terminalreporter.stats.get("deselected", [])
    if slow := sum(bool(test.get_closest_marker("slow")) for test in left_out):
        terminalreporter.line(f"Left out, being slow: {slow} tests, which `make test-slow` runs.")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a bncli command in this process, with a scratch folder as the working folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def corpus():
    """The folder of public networks and tables that BNCLI_CORPUS names."""
    if not os.environ.get("BNCLI_CORPUS"):
        pytest.skip("it needs other programs' files, and BNCLI_CORPUS names no folder of them")
    return Path(os.environ["BNCLI_CORPUS"]).resolve()
