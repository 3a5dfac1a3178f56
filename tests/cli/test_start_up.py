import subprocess
import sys

import pytest

HEAVY = {"numba", "pandas", "scipy", "matplotlib"}
PROGRAM = """
import sys
from bncli.cli import run
assert run(sys.argv[1:]) == 0
print(*sys.modules, file=sys.stderr)
"""


@pytest.mark.parametrize(
    "command",
    [
        "query alarm -e HR=HIGH -t BP",
        "info alarm",
        "convert alarm alarm.json",
        "learn cases.csv --score bic -o model.bif",
        "learn cases.csv --max-size 60 --best-fit --iterations 500 -o model.json",
    ],
)
def test_a_command_loads_neither_numba_nor_pandas(cli, command):
    cli("sample", "asia", "-n", 200, "-o", "cases.csv")
    words = [sys.executable, "-c", PROGRAM, *command.split()]
    loaded = subprocess.run(words, capture_output=True, text=True, check=True).stderr.split()
    assert "numpy" in loaded and HEAVY.isdisjoint(loaded)
