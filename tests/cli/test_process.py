"""How a command meets its surroundings: streams, signals, memory and the files that it replaces."""

import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from bncli.files import replacing

BNCLI = [sys.executable, "-m", "bncli"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and signals")


def test_output_is_utf8_whatever_the_code_page():
    model = Path(__file__).parents[1] / "formats/cases/unicode.net"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    output = subprocess.check_output([*BNCLI, "info", model, "--json"], env=environment)
    assert json.loads(output.decode("utf-8"))["variables"] == {"dose": ["≤5", ">5"]}


@posix_only
@pytest.mark.parametrize("arguments", [["--help"], ["info", "asia"], ["sample", "asia", "-n", "9"]])
def test_a_closed_pipe_ends_quietly(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*BNCLI, *arguments], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.returncode == 141
    assert all(line.startswith(b"Note:") for line in done.stderr.splitlines())


def test_running_out_of_memory_is_one_line(cli, monkeypatch):
    monkeypatch.setattr("bncli.formats.bif.loads", lambda text: np.empty(2**58))
    status, _, error = cli("info", "asia")
    assert (status, error.count("\n")) == (2, 1)
    assert error.startswith("Error: there is not enough memory. Unable to allocate")


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
@pytest.mark.parametrize("command", ["convert asia out.bif", "sample asia -n 5 -o out.csv"])
def test_a_replaced_file_keeps_its_mode(cli, command, mode):
    path = Path(command.split()[-1])
    path.touch()
    path.chmod(mode)
    assert cli(*command.split()).status == 0
    assert "smoke" in path.read_text()
    assert stat.S_IMODE(path.stat().st_mode) == mode


@posix_only
def test_a_new_file_has_the_usual_mode_and_a_replacement_is_private_while_written(tmp_path):
    (tmp_path / "usual").touch()
    with replacing(tmp_path / "new") as scratch:
        scratch.write_text("first")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode
    with replacing(tmp_path / "new") as scratch:
        assert stat.S_IMODE(scratch.stat().st_mode) == 0o600
