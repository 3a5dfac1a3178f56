import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bncli
from bncli import Variable
from tests.exporting import models
from tests.inference import naive


def test_it_prints_the_bytes(cli):
    made = json.loads(cli("export", "alarm", "-o", "alarm.c", "--float", "--json").out)
    assert made["files"] == ["alarm.c", "alarm.h"]
    assert "#define ALARM_OUTPUTS 105 " in Path("alarm.h").read_text()
    printed = cli("export", "alarm", "-o", "alarm.c", "--float").out
    assert f"ROM  {made['rom_bytes']:,} bytes" in printed
    assert f"RAM  {made['ram_bytes']:,} bytes" in printed
    assert cli("export", "asia", "-o", "asia.mjs") == (0, "Wrote asia.mjs\n", "")


def test_targets_save_memory_and_never_cost_any(tmp_path):
    def size(network, targets=None):
        made = bncli.export(network, tmp_path / "m.c", targets=targets, float=True)
        return np.array([made["rom_bytes"], made["ram_bytes"]])

    assert size(models.latent(40), "V0")[1] < size(models.latent(40))[1] / 5
    for network in map(models.random_model, range(10)):
        assert all(size(network, network.names[-1]) <= size(network))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "a.py"], "a.py: an export's name must end in one of .c, .mjs, .html"),
        (["-o", "a.html", "--float"], "--float is for C"),
        (["-o", "a.c", "-t", "lungs"], "there is no variable 'lungs'; did you mean 'lung'?"),
        (["-o", "no/a.c"], "the folder no does not exist"),
        (["-o", 'a"b.c'], "C cannot include a file"),
    ],
)
def test_bad_arguments_write_nothing(cli, arguments, cause):
    status, out, err = cli("export", "asia", *arguments)
    assert (status, out, list(Path().iterdir())) == (2, "", [])
    assert cause in err


def test_the_source_is_kept_if_its_header_cannot_be_written(cli):
    Path("a.c").write_text("old")
    Path("a.h").mkdir()
    assert "a.h: this is a folder" in cli("export", "asia", "-o", "a.c").err
    assert Path("a.c").read_text() == "old"


def test_a_model_past_the_limit_is_refused(tmp_path):
    pairs = [[a, b] for a in range(24) for b in range(a)]
    network = naive.build([[]] * 24 + pairs, [[0.5, 0.5]] * 24 + [np.full((2, 2, 2), 0.5)] * 276)
    with pytest.raises(bncli.TooLarge, match=r"16,779,424 entries .* is 5,000,000; .* max_size="):
        bncli.export(network, tmp_path / "m.c")


def test_edges_that_float_merges_get_a_note(tmp_path, caplog):
    clock = Variable("clock", ("a", "b", "c"), edges=(1_700_000_001, 1_700_000_002))
    network = replace(naive.build([[]], [[0.2, 0.3, 0.5]]), variables=[clock])
    bncli.export(network, tmp_path / "m.c")
    assert not caplog.text
    bncli.export(network, tmp_path / "m.c", float=True)
    assert "cannot tell some bin edges of 'clock' apart" in caplog.text


def test_a_header_that_bncli_did_not_write_is_kept(cli):
    Path("main.h").write_text("int mine;\n")
    status, _, err = cli("export", "asia", "-o", "main.c")
    assert (status, Path("main.h").read_text(), Path("main.c").exists()) == (
        2,
        "int mine;\n",
        False,
    )
    assert "would replace main.h, which bncli did not write" in err
    for model in ("asia", "alarm"):  # the hint works, and its own header is replaced
        assert cli("export", model, "-o", err.split()[-1])[0] == 0
    assert "HYPOVOLEMIA" in Path("main_model.h").read_text()


@pytest.mark.parametrize("name", ["math", "features", "stdint", "Time"])
def test_a_header_does_not_hide_one_of_the_system(cli, name):
    status, _, err = cli("export", "asia", "-o", f"{name}.c")
    assert (status, list(Path().iterdir())) == (2, [])
    assert f"would hide the system's <{name}.h>" in err
