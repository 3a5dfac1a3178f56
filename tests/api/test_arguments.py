"""What Python callers pass by habit either works, or is refused with an InputError."""

import copy
import enum
import pickle

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli import InputError, Network, Variable

TAKERS = {
    "sample": lambda model: bncli.sample(model, 5),
    "info": bncli.info,
    "optimize": lambda model: bncli.optimize(model, 0),
    "draw": lambda model: bncli.draw(model, "model.dot"),
    "predict": lambda model: bncli.predict(model, pd.DataFrame({"smoke": ["yes"]})),
    "write_network": lambda model: bncli.write_network(model, "model.json"),
    "compare": lambda model: bncli.compare(bncli.read_network("asia"), model),
    "Engine": bncli.Engine,
    "EquivalenceClass": bncli.EquivalenceClass,
}


@pytest.mark.parametrize("call", TAKERS.values(), ids=TAKERS)
def test_a_name_for_a_network_is_answered_with_the_call_that_reads_it(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="a Network is needed, not NoneType"):
        call(None)
    with pytest.raises(InputError, match="a Network is needed") as refusal:
        call("asia")
    call(eval(str(refusal.value).rpartition(": ")[2], {"bncli": bncli}))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_an_engine_that_has_been_used_can_be_pickled(duplicate):
    engine = bncli.Engine(bncli.read_network("asia"))
    answer = engine.query({"xray": "yes"})
    assert duplicate(engine).query({"xray": "yes"}) == answer


class Level(str, enum.Enum):  # noqa: UP042 - the kind whose str() is not its text
    LOW = "low"
    HIGH = "high"


@pytest.mark.parametrize("kind", ["json", "bif"])
@pytest.mark.parametrize(
    ("given", "states"),
    [
        ((0, 1), ("0", "1")),
        (np.array([0.5, 2]), ("0.5", "2.0")),
        (np.array([False, True]), ("False", "True")),
        (Level, ("low", "high")),
    ],
)
def test_numbers_for_names_become_text_that_reads_back(tmp_path, kind, given, states):
    bncli.write_network(Network([Variable(7, given)], [()], [[0.3, 0.7]]), tmp_path / f"m.{kind}")
    assert bncli.read_network(tmp_path / f"m.{kind}").variables == (Variable("7", states),)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((None, ("x", "y")), "name must be text or a number, not None"),
        (("a", ("x", None)), "a state must be text or a number, not None"),
        (("a", 2), "the states must be a list, not 2"),
        (("a", (1, "1")), "the state '1' twice"),
        (("a", ("x", "y"), ("low",)), "bin edges must be a list of numbers"),
    ],
)
def test_what_can_be_no_variable(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Variable(*arguments)
