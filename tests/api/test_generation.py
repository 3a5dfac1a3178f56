import numpy as np
import pytest

import bncli


def test_the_function_makes_what_the_command_does(cli):
    cli("generate", "--nodes", 12, "--max-width", 2, "--seed", 4, "-o", "random.json")
    written, made = (
        bncli.read_network("random.json"),
        bncli.generate(12, max_width=2, seed=np.int64(4)),
    )
    assert made.arcs == written.arcs and all(map(np.array_equal, made.tables, written.tables))


@pytest.mark.parametrize(
    "wrong", [{"arcs": 7.5}, {"arcs": 2}, {"seed": -1}, {"concentration": "1"}]
)
def test_a_refusal_names_the_keyword(wrong):
    with pytest.raises(bncli.InputError, match=f"^{next(iter(wrong))}"):
        bncli.generate(6, **wrong)
