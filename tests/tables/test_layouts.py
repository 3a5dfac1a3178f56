"""Text as R, survey tools and other learners write it. Each hint is followed."""

from pathlib import Path

import pandas as pd
import pytest

import bncli
from bncli import InputError
from bncli.experiment.config import load_config
from bncli.experiment.trials import trials_of
from bncli.tables.readers import delimited

AB = {"a": ["hi", "lo"], "b": ["u", "v"]}
PAIRS = [("lo", "u"), ("hi", "v")] * 20


def text(content, name="t.txt"):
    Path(name).write_text(content)
    return name


def lines(header, form):
    return (
        header + "\n" + "".join(form.format(i + 1, a, b) + "\n" for i, (a, b) in enumerate(PAIRS))
    )


def predicted_rows(cli, path, target, *flags):
    outcome = cli("predict", "m.json", path, "-t", target, *flags)
    assert outcome.status == 0, outcome.err
    return outcome.out.count(",ok\n")


@pytest.mark.parametrize("name", ["r_rownames_space.txt", "r_rownames_tab.txt", "r_writecsv.csv"])
def test_row_names_are_no_variable(learn, cli, name):
    states, rows, messages = learn(name)
    assert (states, rows) == (AB, 20) and "row names" in messages
    assert learn(name, "--ignore", "V1") == (AB, 20, "")
    assert predicted_rows(cli, name, "b", "--keep", "V1") == 20
    frame = bncli.read_data(name)
    assert (list(frame), list(frame.index[:2])) == (["a", "b"], ["1", "2"])
    model = bncli.learn(frame, score="bic", ignore=["V1"])
    assert list(bncli.predict(model, frame, ["b"], keep=["V1"])["V1"]) == list(frame.index)


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("a b", "{} {} {}"),
        ("a\tb", "gene{}\t{}\t{}"),
        ("a b", "gene{} {} {}"),
        ("a,b", "{},{},{}"),
        ('"a","b"', '"car {}","{}","{}"'),
        ('"";"a";"b"', '"{}";"{}";"{}"'),
        (",a,b", "{}00,{},{}"),
        (" a b", "{} {} {}"),
        ("     a  b", "{:<3} {} {}"),
        ("a b", "{1} {2}"),
        ("  a    b ", " {1}   {2}"),
        ("# made today\n\na b", "{1} {2}"),
    ],
)
def test_other_ways_to_write_row_names_and_spaces(learn, cli, header, form):
    assert learn(text(lines(header, form)))[:2] == (AB, 40)
    assert predicted_rows(cli, "t.txt", "b") == 40


def test_row_names_beside_columns_that_r_has_numbered(learn):
    states, _, _ = learn(text(lines('"","V1","V2"', '"{}","{}","{}"')))
    assert states == {"V1": AB["a"], "V2": AB["b"]}


@pytest.mark.parametrize(("form", "flags"), [("{1},{1},{2}", []), ("{}.5,{},{}", ["--bins", 2])])
def test_a_first_column_that_repeats_or_measures_is_a_variable(learn, form, flags):
    states, _, messages = learn(text(lines(",a,b", form)), *flags)
    assert list(states) == ["V1", "a", "b"] and "called 'V1'" in messages


def test_a_header_that_has_lost_a_name_is_refused(learn):
    assert "give every column a name" in learn(text(lines("a,b", "{1},{2},x")))[2]


def test_spaces_separate_with_no_flag(learn, cli):
    assert learn("r_space.txt") == (AB, 20, "")
    assert predicted_rows(cli, text("b a\nu lo\n"), "b") == 1
    assert learn("space_codes.txt") == ({name: ["0", "1"] for name in "abcdef"}, 128, "")
    assert list(learn(text("Sex Smoker\n" + "Male Yes\nMale No\nFemale No\n" * 4))[0]) == [
        "Sex",
        "Smoker",
    ]
    assert predicted_rows(cli, text("Sex Smoker\nMale Yes\n"), "Smoker") == 1


def test_runs_of_spaces_far_down_are_no_blanks(learn, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 1000)
    good = "a b c\n" + "lo u x\n" * 1500
    assert learn(text(good + " hi   v y \n"))[0] == AB | {"c": ["x", "y"]}
    assert "line 1502: this row has 2 cells" in learn(text(good + "hi  y\n"))[2]


@pytest.mark.parametrize(
    "column",
    [
        ["name", "Ann Lee", "Bob Ray", "Ann Ray"],
        ["full name", *["Ann Lee", "Bob Ray", "Ann Ray"] * 5],
        ["home town", *["New York", "San Diego", "New Delhi"] * 5],
        ["city", "Rome", "New York", "Oslo", "Rio de Janeiro"],
        ["health", *["very good", "very bad", "not known"] * 5],
        ["city", "San Diego", *["Los Angeles"] * 4],
        ["home town", "Rio de Janeiro", "San Luis Obispo"],
        ["full name", "ann lee", "BOB RAY"],
        ["weight", "1 kg", "2 kg", "3 kg"],
    ],
)
def test_one_column_with_spaces_stays_one(learn, cli, column):
    assert learn(text("\n".join(column)))[0] == {column[0]: sorted(set(column[1:]))}
    assert predicted_rows(cli, "t.txt", column[0]) == len(column) - 1


def test_words_that_could_be_one_column_or_two_get_the_other_reading_as_a_hint(learn, hint):
    states, _, messages = learn(text("Sky Road\nRain Wet\nSun Dry\n"))
    assert (len(states), list(learn("t.txt", *hint(messages))[0])) == (1, ["Sky", "Road"])
    states, _, messages = learn(text("pain level\nvery mild\nvery bad\n"))
    assert (len(states), list(learn("t.txt", *hint(messages))[0])) == (2, ["pain level"])


@pytest.mark.parametrize(
    ("name", "place", "states", "rows"),
    [
        ("arity_line.dat", "line 2", {"a": ["0", "1"], "b": ["0", "1"]}, 20),
        (
            "survey_three_headers.csv",
            "lines 2 to 3",
            {"Q1": ["No", "Yes"], "Q2": ["No", "Yes"]},
            40,
        ),
    ],
)
def test_further_header_rows_are_refused(learn, cli, hint, name, place, states, rows):
    refused, _, messages = learn(name)
    assert refused is None and place in messages
    assert learn(name, "--header-rows", 1)[1] > rows
    assert learn(name, *hint(messages))[:2] == (states, rows)
    assert hint(cli("predict", "m.json", name).err) == hint(messages)
    assert predicted_rows(cli, name, next(iter(states)), *hint(messages)) == rows


@pytest.mark.parametrize(
    ("header", "form", "refused"),
    [
        ("a b\n2 2", "{1} {2}", True),
        ("2\na b\n2 2\n40", "{1} {2}", True),
        ('a,b\n"How high\nis it?",Which way is it?', "{1},{2}", True),
        ("a,b\nResponse,Response", "{1},{2}", False),
        ("Title\n\na;b\nlevel;way\nfactor;factor", "{1};{2}", False),
    ],
)
def test_other_header_rows(learn, hint, header, form, refused):
    states, _, messages = learn(text(lines(header, form)))
    assert (states is None) == refused
    assert learn("t.txt", *hint(messages))[:2] == (AB, 40)


@pytest.mark.parametrize("first", ["2,0", "2,x", "?,NA", ",rare"])
def test_a_rare_first_case_is_no_header(learn, first):
    _, rows, messages = learn(text(f"a,b\n{first}\n" + "0,0\n1,1\n0,x\n" * 10))
    assert rows == 31 and "--header-rows" not in messages


def test_a_row_of_the_model_s_states_is_a_case(learn, cli):
    learn(text("a,b\n" + "0,0\n1,1\n2,2\n" * 10))
    assert predicted_rows(cli, text("a,b\n2,2\n" + "0,0\n1,1\n" * 10), "b") == 21


def test_single_quotes(learn, cli, hint):
    states, _, messages = learn("single_quotes.csv")
    assert list(states) == ["'a'", "'b'"] and '--quote "\'"' in messages
    clean = ({"a": ["x", "y"], "b": ["u", "v"]}, 20, "")
    assert learn("single_quotes.csv", *hint(messages)) == clean
    assert predicted_rows(cli, "single_quotes.csv", "b", *hint(messages)) == 20
    messages = learn(text("a,b\nx,u\n'y, z',v\"\nx,u\n"))[2]
    assert learn("t.txt", *hint(messages))[0] == {"a": ["x", "y, z"], "b": ["u", 'v"']}
    assert learn(text("a,b\n'90s,it's\n'80s,O'Neil\n'90s,it's\n"))[2] == ""
    assert learn(text('a\tb\n"x\tu\ny\tu\n'), "--quote", "none")[0]["a"] == ['"x', "y"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_encoding_that_a_message_offers_works(learn, encoding):
    Path("t.csv").write_text("town,b\nÅrhus,u\n", encoding)
    assert f"--encoding {encoding}" in learn("t.csv")[2]
    assert learn("t.csv", "--encoding", encoding)[0]["town"] == ["Århus"]


@pytest.mark.parametrize("start", [b"$FL2@(#) IBM SPSS \2\0\0\0\n\xff", b"PK\3\4\x14\0\xe5"])
def test_binary_data_is_refused(learn, start):
    Path("t.sav").write_bytes(start * 5)
    messages = learn("t.sav")[2]
    assert "save it as CSV" in messages


def test_keywords_and_configs_take_the_same_layout(learn, cli):
    path = text(lines("'a','b'\nHow high is it?,Which way is it?", "'{1}','{2}'"))
    with pytest.raises(InputError, match=r"add: header_rows=2$"):
        bncli.read_data(path)
    frame = bncli.read_data(path, header_rows=2, quote="'")
    assert frame.astype(str).equals(pd.DataFrame(PAIRS, columns=["a", "b"]))
    config = "dataset: {file: t.txt, split: {train: 30}, %s}\nruns: [{score: bic}]\n"
    assert "add: header_rows: 2" in cli("bench", text(config % 'quote: "\'"', "c.yaml")).err
    trial = trials_of(load_config(text(config % 'quote: "\'", header_rows: 2', "c.yaml"))).trial(0)
    assert [v.name for v in trial.train.variables] == ["a", "b"]
    assert (trial.train.rows, trial.test.rows) == (30, 10)
