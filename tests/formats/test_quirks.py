import gzip
import json
import re
import shlex
import shutil
from pathlib import Path

import pyagrum
import pytest

import bncli
from bncli import InputError, read_network

CASES = Path(__file__).parent / "cases"
SAMPLES = Path(__file__).parent / "samples"


def agrum_network(arcs):
    pyagrum.initRandom(1)
    return pyagrum.fastBN(arcs)


@pytest.mark.parametrize("unsaid", ["", r"<!--.*-->", r"(?s)<extensions>.*</extensions>"])
def test_agrums_xdsl_is_refused_wherever_it_names_its_writer(tmp_path, unsaid):
    (tmp_path / "model.xdsl").write_text(re.sub(unsaid, "", (CASES / "agrum.xdsl").read_text()))
    with pytest.raises(InputError, match=r"aGrUM wrote this file.*'C'.*as BIF or NET"):
        read_network(tmp_path / "model.xdsl")


@pytest.mark.parametrize("kind", ["bif", "net"])
def test_saving_from_pyagrum_as_the_hint_says_gives_the_right_table(tmp_path, kind):
    theirs = agrum_network("A{a0|a1}->C{c0|c1}<-B{b0|b1|b2}")
    theirs.cpt("C")[{"A": "a0", "B": "b1"}] = [0.2, 0.8]
    for each in ("xdsl", kind):
        pyagrum.saveBN(theirs, str(tmp_path / f"model.{each}"))
    with pytest.raises(InputError, match="as BIF or NET"):
        read_network(tmp_path / "model.xdsl")
    answer = bncli.Engine(read_network(tmp_path / f"model.{kind}")).query({"A": "a0", "B": "b1"})
    assert answer.marginals["C"]["c0"] == pytest.approx(0.2)


def test_agrums_xdsl_of_single_parents_is_read(tmp_path):
    theirs = agrum_network("A[2]->B[3]")
    pyagrum.saveBN(theirs, str(tmp_path / "model.xdsl"))
    network = read_network(tmp_path / "model.xdsl")
    table = network.tables[network.names.index("B")]
    assert table == pytest.approx(theirs.cpt("B").toarray(), abs=1e-5)


def test_only_agrums_uai_gets_a_note(tmp_path, caplog):
    (tmp_path / "own.uai").write_text("# by hand\n" + (SAMPLES / "garden.uai").read_text())
    read_network(tmp_path / "own.uai")
    assert not caplog.text
    read_network(CASES / "agrum.uai")
    assert re.search("aGrUM wrote this UAI file.*as BIF or NET", caplog.text)


def test_net_weights_are_scaled(cli):
    result = cli("query", CASES / "hugin_weights.net", "--json")
    assert json.loads(result.out)["marginals"]["B"]["t"] == pytest.approx(0.625)
    assert "scaled to 1, in the tables of 'A', 'B'" in result.err


def test_a_potential_without_data_is_uniform(tmp_path, caplog):
    assert read_network(CASES / "net_no_data.net").tables[0].tolist() == [0.5, 0.5]
    assert "'A' have no 'data', so their tables are uniform" in caplog.text
    head = (SAMPLES / "garden.net").read_text().partition("potential (grass")[0]
    (tmp_path / "model.net").write_text(
        head + "potential (grass | rain season) { model_data = (); }"
    )
    assert read_network(tmp_path / "model.net").tables[2].tolist() == [[[0.5, 0.5]] * 3] * 2


def test_values_stand_in_for_missing_labels(caplog):
    network = read_network(CASES / "net_partial_labels.net")
    assert network.variables[0].states == ("none", "1", "2")
    assert "no label are named '1', '2'" in caplog.text


def test_the_smallest_dsc():
    network = read_network(CASES / "tiny.dsc")
    assert (network.name, network.variables) == ("t", (bncli.Variable("A", ("a", "b")),))
    assert network.tables[0].tolist() == [0.3, 0.7]


def follow(cli, result):
    """Run the command that an error ends with, and return the file that it wrote."""
    assert result.status == 2
    command = shlex.split(result.err.rpartition(": bncli ")[2])
    assert command[:2] == ["convert", "--encoding"]
    assert cli(*command).status == 0
    return command[-1]


def test_the_hint_for_a_windows_hugin_file_works(cli):
    shutil.copy(CASES / "hugin_cp1252.net", "my model.net")
    converted = follow(cli, cli("info", "my model.net"))
    assert read_network(converted).tables[0].tolist() == [0.3, 0.7]


@pytest.mark.parametrize(
    ("kind", "encoding"),
    [(kind, "cp1252") for kind in ("bif", "net", "dsc", "json", "xml")] + [("net", "utf-16")],
)
def test_the_hints_for_other_encodings_work(cli, kind, encoding):
    text = (SAMPLES / f"garden.{kind}").read_text().replace("summer", "été€")
    Path(f"model.{kind}.gz").write_bytes(gzip.compress(text.encode(encoding)))
    converted = read_network(follow(cli, cli("query", f"model.{kind}.gz")))
    with pytest.raises(InputError, match="not UTF-8") as refusal:
        read_network(f"model.{kind}.gz")
    called = eval(str(refusal.value).rpartition(": ")[2], {"bncli": bncli})
    assert converted.variables[1].states[1] == called.variables[1].states[1] == "été€"


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [
        ("klingon", "--encoding klingon names no text encoding"),
        ("hex", "--encoding hex names no text encoding"),
        ("ascii", "line 2: this is not ascii text"),
    ],
)
def test_a_wrong_encoding(cli, encoding, cause):
    result = cli("convert", "--encoding", encoding, CASES / "hugin_cp1252.net", "model.json")
    assert result.status == 2
    assert cause in result.err


def test_a_file_with_the_former_property_for_states_opens_whole():
    network = read_network(CASES / "former_property.net")
    assert network.variables == (
        bncli.Variable("marital-status", ("a b", "united states", "é")),
        bncli.Variable("my age", ("<= 1.5", "> 1.5"), (1.5,)),
    )
    assert network.order == (1, 0)
