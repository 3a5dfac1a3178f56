import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import bncli
from bncli.spelling import spelling_for


@pytest.fixture
def flags():
    """Messages name options as the command line does."""
    with spelling_for("command"):
        yield


@pytest.fixture
def learn(cli):
    """Run `learn` in a folder with the samples. Gives the states, the rows and the messages."""
    shutil.copytree(Path(__file__).parent / "samples", ".", dirs_exist_ok=True)

    def call(path, *flags):
        outcome = cli("learn", path, "--score", "bic", "-o", "m.json", *flags)
        if outcome.status:
            assert outcome.status == 2
            return None, None, outcome.err
        model = bncli.read_network("m.json")
        states = {variable.name: list(variable.states) for variable in model.variables}
        return states, model.learned["rows"], outcome.err

    return call


@pytest.fixture
def hint():
    """The flags that the last hint among some messages says to add."""
    return lambda messages: shlex.split(messages.rpartition("add: ")[2].partition("\n")[0])


@pytest.fixture
def damaged():
    """Seeded copies of some bytes, each with a few of them changed, added or cut."""

    def copies(whole, count, signs=b',;"\n\r '):
        random = np.random.default_rng(0)
        for _ in range(count):
            content = bytearray(whole)
            for place in random.integers(len(whole), size=random.integers(1, 4)):
                noise = random.random() < 0.4
                junk = random.bytes(1) if noise else bytes(random.choice([*signs], 1).tolist())
                content[place : place + random.choice([0, 1, 1, 1, 20])] = junk
            yield bytes(content)

    return copies
