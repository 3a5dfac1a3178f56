import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli.formats.networks import write_network


def network(names, arcs):
    pairs = [arc.split(">") for arc in arcs.split()]
    parents = [[names.index(a) for a, b in pairs if b == name] for name in names]
    tables = [np.full((2,) * (len(family) + 1), 0.5) for family in parents]
    return bncli.Network([bncli.Variable(name, ("no", "yes")) for name in names], parents, tables)


@pytest.fixture
def compare(cli):
    def call(first, second, *flags):
        write_network(first, "a.bif")
        write_network(second, "b.bif")
        return cli("compare", "a.bif", "b.bif", *flags)

    return call


def test_variables_are_matched_by_name(compare):
    result = compare(network("ABC", "A>B B>C"), network("BCA", "C>B B>A"), "--json")
    assert json.loads(result.out) == {
        "equivalent": True,
        "shd": 0,
        "sparser": None,
        "statement": None,
        "differences": [],
        "precision": 1.0,
        "recall": 1.0,
        "divergence": 0,
        "divergence_error": None,
        "changed_rows": [],
    }


def test_neighbours_are_shown_with_their_statement(compare):
    chain, complete = network("ABC", "A>B B>C"), network("CAB", "A>B B>C A>C")
    assert compare(chain, complete).out.splitlines() == [
        "Equivalent: no",
        "Inclusion neighbours: yes; only in a.bif is A independent of C given B",
        "Structural Hamming distance: 1",
        "Skeleton: precision 1.000, recall 0.667",
        "Divergence: 0 nats per case",
        "",
        "a.bif    b.bif",
        "(none)   A -- C",
    ]
    assert "only in b.bif is C independent of A given B" in compare(complete, chain).out


def test_a_collider_is_no_neighbour_of_a_chain(compare):
    out = compare(network("ABC", "A>B B>C"), network("ABC", "A>B C>B")).out
    assert "neighbours: no" in out
    assert out.endswith("A -- B   A -> B\nB -- C   C -> B\n")


def test_different_variables_are_refused(compare):
    result = compare(network("ABC", ""), network("ABD", ""))
    assert result.status == 2
    assert "only the first has 'C'; only the second has 'D'" in result.err


def test_precision_and_recall_ignore_directions_and_need_edges(compare):
    found = bncli.compare(network("ABCD", "B>A A>D"), network("ABCD", "A>B B>C C>D"))
    assert (found.precision, found.recall) == (1 / 2, 1 / 3)
    empty = bncli.compare([], network("AB", "A>B"))
    assert (empty.precision, empty.recall, empty.shd) == (None, 0, 1)
    assert "recall undefined" in compare(network("AB", "A>B"), network("AB", "")).out


def test_hidden_variables_are_left_out(caplog):
    mixture = replace(network("HABC", "H>A H>B H>C A>B C>B"), hidden=["H"])
    assert bncli.compare(mixture, network("ABC", "A>B C>B")).equivalent
    assert "without the hidden 'H'" in caplog.text
    assert bncli.compare(network("ABCH", "A>H H>B C>B"), mixture).equivalent
    assert bncli.compare([("A", "B")], mixture).differences == (
        ("A", "B", "--", "->"),
        ("B", "C", None, "<-"),
    )


@pytest.mark.parametrize(
    "content",
    [
        b"from,to\nNA,b c\n01,b c\n",
        b'"","from","to"\n"1","NA","b c"\n"2","01","b c"\n',
        b"\xef\xbb\xbfTo;From;strength\r\nb c ;NA;0,5\r\nb c;01;1\r\nb c;01;1\r\n;;\r\n",
        b"from\tto\nNA\tb c\n01\tb c",
    ],
)
def test_arcs_as_people_save_them(cli, content):
    Path("arcs.csv").write_bytes(content)
    variables = [bncli.Variable(name, ("no", "yes")) for name in ("NA", "b c", "01", "alone")]
    write_network(replace(network("ABCD", "A>B C>B"), variables=variables), "m.json")
    assert json.loads(cli("compare", "arcs.csv", "m.json", "--json").out)["equivalent"]


def test_pairs_come_in_any_container_and_need_no_network():
    frame = pd.DataFrame({"from": ["A", "C"], "to": ["B", "B"]})
    found = bncli.compare(frame, zip("AD", "BB", strict=True))
    assert found.differences == (("B", "C", "<-", None), ("B", "D", None, "<-"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("smoke,lung\nasia,tub\n", "arcs.csv: a list of arcs needs the columns 'from' and 'to'"),
        ("from,to\nasia,tub\nsmoke,\n", "arcs.csv: row 2: 'to' is blank"),
        ("from,to\nsmok,lung\n", "there is no variable 'smok'; did you mean 'smoke'?"),
        ("from,to\nasia,tub\ntub,asia\n", "arcs.csv: the arcs form a cycle: asia -> tub -> asia"),
        ("from,to\nasi\xe4,tub\n", "line 2: this is not UTF-8 text; arcs go in a UTF-8 CSV file"),
        ("a,b\na,c\nd,b\n", "line 1: this looks like data, not like column names; arcs go in"),
        ("from,to\nasia,asia\n", "cycle: asia -> asia"),
    ],
)
def test_bad_arcs_are_refused_by_compare_and_learn(cli, content, message):
    Path("arcs.csv").write_text(content, "cp1252")
    cli("sample", "asia", "-n", 50, "-o", "d.csv")
    for command in ("compare arcs.csv asia", "learn d.csv --structure arcs.csv -o m.json"):
        status, _, err = cli(*command.split())
        assert status == 2 and message in err.splitlines()[-1]


def test_learn_fits_a_list_of_arcs_and_keeps_the_other_columns(cli):
    data = pd.DataFrame({"a": list("xxxy"), "b": list("uvvv"), "c": list("ppqq")})
    data.to_csv("d.csv", index=False)
    Path("arcs.csv").write_text("from,to\nb,a\n")
    assert cli(*"learn d.csv --structure arcs.csv --pseudo-count 0 -o m.json".split()).status == 0  # noqa: SIM905
    from_pairs = bncli.learn(data, structure=[("b", "a")], pseudo_count=0)
    for model in (bncli.read_network("m.json"), from_pairs):
        assert (model.names, model.arcs) == (("a", "b", "c"), [("b", "a")])
        assert model.tables[0].tolist() == [[1, 0], [2 / 3, 1 / 3]]
    Path("none.csv").write_text("from,to\n")
    assert (
        bncli.learn(data, structure=[]).arcs == bncli.learn(data, structure="none.csv").arcs == []
    )
    with pytest.raises(bncli.InputError, match="pairs of names, but holds 'a'"):
        bncli.learn(data, structure=["a", "b"])


def test_the_difference_is_drawn(compare):
    first, second = network("ABCDE", "A>B C>B D>E"), network("ABCDE", "A>B E>D A>C")
    assert compare(first, second, "-o", "d.dot").status == 0
    text = Path("d.dot").read_text()
    found = re.findall(r"v(\d) -> v(\d) \[color=\"(#\w+)\"(.*dir=none)?", text)
    kinds = {"#0072b2": "first", "#d55e00": "second", "#a8b2bc": "both", "#000000": "otherwise"}
    assert {(a + b, kinds[colour], bool(line)) for a, b, colour, line in found} == {
        ("01", "otherwise", False),
        ("21", "first", False),
        ("02", "second", True),
        ("34", "both", True),
    }
    assert "only in a.bif" in text
    assert "must end in" in compare(first, second, "-o", "d.gif").err


def test_classes_are_equal_in_any_order_of_variables():
    chain = bncli.EquivalenceClass(network("ABC", "A>B B>C"))
    assert {chain} == {bncli.EquivalenceClass(network("CAB", "B>A B>C"))}
    assert chain != bncli.EquivalenceClass(network("ABC", "A>B C>B"))
    assert chain.arcs == [("A", "B"), ("B", "C")]
    assert list(chain.lower_neighbours()) == [("A", "C", ("B",))]
    assert set(chain.upper_neighbours()) == {("A", "B", ()), ("B", "C", ())}


@pytest.mark.parametrize(
    ("imset", "names", "cause"),
    [
        ({frozenset("A"): 1}, "AB", "not the standard imset"),
        ({frozenset("Z"): 1}, "AB", "no variable 'Z'"),
        ({}, "AA", "two variables"),
    ],
)
def test_a_bad_imset_is_refused(imset, names, cause):
    with pytest.raises(bncli.InputError, match=cause):
        bncli.EquivalenceClass.from_imset(imset, names)
