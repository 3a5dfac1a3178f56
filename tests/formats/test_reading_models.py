import gzip
import json
import random
import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from bncli import InputError, TooLarge, read_network
from bncli.formats import model_json, networks
from bncli.inference.propagator import Propagator

SAMPLES = Path(__file__).parent / "samples"
KINDS = ["bif", "net", "xml", "xdsl", "dsc", "uai", "json"]
GRASS = [
    [[0.9, 0.1], [0.8, 0.2], [1.0, 0.0]],
    [[1.5e-4, 0.99985], [0.35, 0.65], [1e-12, 0.999999999999]],
]


def sample(kind):
    return (SAMPLES / f"garden.{kind}").read_text()


def edited(kind, old, new):
    assert old in sample(kind)
    return sample(kind).replace(old, new, 1)


@pytest.fixture
def read(tmp_path):
    def call(kind, content):
        path = tmp_path / f"model.{kind}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_network(path)

    return call


def assert_garden(network):
    assert network.parents == ((), (), (0, 1))
    assert [table.tolist() for table in network.tables] == [[0.7, 0.3], [0.2, 0.5, 0.3], GRASS]


@pytest.mark.parametrize("kind", KINDS)
def test_every_format_gives_the_same_network(read, kind):
    network = read(kind, sample(kind))
    assert_garden(network)
    season = ("1", ("0", "1", "2")) if kind == "uai" else ("season", ("spring", "summer", "fall"))
    assert (network.names[1], network.variables[1].states) == season


@pytest.mark.parametrize("kind", KINDS)
def test_files_as_editors_save_them(read, kind):
    text = sample(kind)
    for variant in ("\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", "\r"), text.strip()):
        assert_garden(read(kind.upper(), variant))
    assert_garden(read(f"{kind}.gz", gzip.compress(text.encode())))


def test_version_1_is_read_whole_and_written_the_same():
    network = read_network(SAMPLES / "garden.json")
    assert (network.order, network.variables[0].edges) == ((1, 2, 0), (0.5,))
    assert model_json.dumps(network) == sample("json")


def test_version_2_is_read_whole_and_written_the_same():
    network = read_network(SAMPLES / "garden_version_2.json")
    assert_garden(network)
    assert network.hidden == ("season",)
    assert model_json.dumps(network) == (SAMPLES / "garden_version_2.json").read_text()


def test_a_score_that_was_stored_as_nan_is_unknown(read):
    assert read("json", edited("json", '"rows": 10', '"bic": NaN')).learned["bic"] is None


def test_reading_and_writing_load_no_heavy_library(tmp_path):
    program = f"""
import sys, pathlib, bncli
for path in pathlib.Path({str(SAMPLES)!r}).glob("garden.*"):
    for kind in ("json", "bif", "net", "xml"):
        bncli.write_network(bncli.read_network(path), {str(tmp_path)!r} + "/model." + kind)
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "bncli.formats.model_json" in loaded
    assert not {"pydantic", "pandas", "numba", "scipy"} & set(loaded)


def test_a_bif_table_has_the_child_slowest(read):
    head = sample("bif").partition("probability ( grass")[0]
    table = "0.9 0.8 1 1.5e-4 0.35 1e-12 0.1 0.2 0 0.99985 0.65 0.999999999999"
    assert_garden(read("bif", f'{head}probability ("grass" "rain" "season") {{ table {table}; }}'))


def test_a_bif_default_covers_the_other_rows(read):
    assert_garden(read("bif", edited("bif", "(no, summer)", "default")))


def test_bif_allows_text_between_blocks(read):
    assert_garden(read("bif", edited("bif", "variable rain", "It's my (own) note\nvariable rain")))


def test_a_net_class(read):
    body = sample("net").partition("\n")[2]
    network = read("net", f"class plot {{ inputs = (); outputs = ();\n{body} }} % class plot")
    assert_garden(network)
    assert network.name == "plot"


@pytest.mark.parametrize(
    ("attributes", "states"),
    [
        ("subtype = number; state_values = (0 2.5);", ("0", "2.5")),
        ("subtype = interval; state_values = (0 1 infinity);", ("0 - 1", "1 - infinity")),
        ("subtype = boolean;", ("false", "true")),
        ("", ("0", "1")),
    ],
)
def test_net_states_without_labels(read, attributes, states):
    network = read("net", edited("net", '("no" "yes");', f'("" ""); {attributes}'))
    assert network.variables[0].states == states


@pytest.mark.parametrize("kind", ["bif", "dsc"])
def test_names_with_spaces_as_bnlearn_writes_them(read, kind):
    text = re.sub('"spring.*fall"', "spring, high summer, fall", sample(kind))
    network = read(kind, text.replace(", summer)", ", high summer)").replace("rain", "M. rain"))
    assert_garden(network)
    assert (network.names[0], network.variables[1].states[1]) == ("M. rain", "high summer")


def test_xml_declares_its_encoding(read):
    text = edited("xdsl", '"fall"', '"été"')
    assert read("xdsl", text.encode("latin-1")).variables[1].states[2] == "été"


def test_a_dtd_adds_nothing_to_the_elements(read):
    assert_garden(read("xml", edited("xml", 'utility) "nature"', 'utility) "utility"')))


def xdsl_with(node):
    return edited("xdsl", "</nodes>", f"{node}</nodes>")


STATES = '<state id="high"/><state id="low"/><state id="off"/><parents>season rain</parents>'
DETERMINISTIC = (
    f'<deterministic id="d">{STATES}'
    "<resultingstates>off low high high low off</resultingstates></deterministic>"
)
NOISY_MAX = (
    f'<noisymax id="n">{STATES}<strengths>1 2 0 1 0</strengths><parameters>'
    ".6 .3 .1  .2 .3 .5  0 0 1   .1 .7 .2  0 0 1   .01 .04 .95</parameters></noisymax>"
)


def test_a_deterministic_node(read):
    table = read("xdsl", xdsl_with(DETERMINISTIC)).tables[3]
    assert table.argmax(-1).tolist() == [[2, 1], [0, 0], [1, 2]]
    assert (table.max(-1) == 1).all()


def test_noisy_max_is_the_strongest_of_independent_effects(read):
    season = {1: [0.6, 0.3, 0.1], 2: [0.2, 0.3, 0.5], 0: [0, 0, 1]}
    rain, leak = {1: [0.1, 0.7, 0.2], 0: [0, 0, 1]}, [0.01, 0.04, 0.95]
    expected = np.zeros((3, 2, 3))
    for s, r, a, b, c in product(range(3), range(2), range(3), range(3), range(3)):
        expected[s, r, min(a, b, c)] += season[s][a] * rain[r][b] * leak[c]
    assert read("xdsl", xdsl_with(NOISY_MAX)).tables[3] == pytest.approx(expected, abs=1e-15)


def test_rounded_rows_are_renormalised(read, caplog):
    network = read("bif", edited("bif", "0.2 .5 3E-1", "0.3333 0.3333 0.3333"))
    assert network.tables[1] == pytest.approx([1 / 3] * 3, abs=1e-15)
    assert "renormalised" in caplog.text


REFUSALS = [
    ("bif", "(no, summer) 0.8, 0.2;", "", "12): the row for rain=no, season=summer is missing"),
    ("bif", "(no, summer)", "(no, fall)", "18: the row for rain=no, season=fall is given twice"),
    ("bif", "(no, summer)", "(no, sumer)", "line 18: 'season' has no state 'sumer'"),
    ("bif", "(no, summer)", "(no)", "1 labels for 2 parents"),
    ("bif", "0.8, 0.2", "0.5 0.4", "rain=no, season=summer sums to 0.9"),
    ("bif", "0.8, 0.2", "1.1 -0.1", "rain=no, season=summer holds -0.1"),
    ("bif", "0.8, 0.2", "nan 1", "holds nan"),
    ("bif", "0.8, 0.2", "0,8 0,2", "4 numbers, not 2"),
    ("bif", "0.8, 0.2", "0.8 O.2", "'O.2' is not a number"),
    ("bif", "0.8, 0.2;", "0.8, 0.2", "line 18: expected a row"),
    ("bif", "[ 2 ] { no,", "[ 3 ] { no,", "declares 3 states but lists 2"),
    ("bif", "no, yes", "no, no", "state 'no' twice"),
    ("bif", "discrete [ 2 ] { no, yes }", "continuous", "'rain' is a node of type 'continuous'"),
    ("bif", "( rain )", "( rain | grass )", "cycle"),
    ("bif", "( rain )", "( rain | rain )", "cycle"),
    ("bif", "| rain", "| rein", "no variable 'rein'; did you mean 'rain'"),
    ("bif", "( season )", "( rain )", "'rain' has two tables"),
    ("bif", "variable grass", "variable rain", "two variables are named 'rain'"),
    ("bif", "probability ( rain )", "probabilty ( rain )", "'rain' has no table"),
    ("bif", "(no, fall)", "property function max; (no, fall)", "function 'max'"),
    ("net", "discrete node", "temporal node", "line 2: 'rain' is a node of type 'temporal'"),
    ("net", "discrete node", "decision", "'decision', so this is an influence diagram"),
    ("net", "node grass", "utility grass", "'grass' is a node of type 'utility'"),
    ("net", "data = (0.7 0.3);", "model_data = (Binomial (1, 0.3));", "no 'data'"),
    ("net", "( 1. 0 )", "", "10 numbers, but needs 12"),
    ("net", "grass | rain", "grass rain |", "exactly one variable"),
    ("net", "( 1. 0 )", "( 0 0 )", "rain=no, season=fall sums to 0"),
    ("net", "( 1. 0 )", "( 3 -1 )", "rain=no, season=fall holds -1"),
    ("net", "( 1. 0 )", "( 1e308 1e308 )", "sums to inf"),
    ("net", '"yes");', '""); subtype = number; state_values = (1);', "2 labels, but values for 1"),
    ("dsc", "belief network", "net", "line 2: expected 'belief network"),
    ("dsc", "(1, 2)", "(1, 3)", "'season' has no state '3'"),
    ("dsc", "(1, 2)", "(1, 1)", "rain=yes, season=summer is given twice"),
    ("dsc", "(1, 2) :", "", "0 labels for 2 parents"),
    ("dsc", "default : 1., 0;", "", "rain=no, season=fall is missing"),
    ("dsc", "(1, 2)", "function: max; (1, 2)", "function 'max'"),
    ("dsc", "discrete [ 2 ]", "continuous", "'rain' is a node of type 'continuous'"),
    ("dsc", "[ 2 ]", "[ 3 ]", "declares 3 states but lists 2"),
    ("xml", '"nature"><NAME>', '"decision"><NAME>', "influence diagram"),
    ("xml", "</NETWORK>", "<PROBABILITY/></NETWORK>", "XMLBIF 0.2"),
    ("xml", "</BIF>", "", "well-formed"),
    ("xml", "UTF-8", "UTF-9", "UTF-9"),
    ("xml", "]>", '<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>', "entities"),
    ("xdsl", "</nodes>", '<equation id="e"/></nodes>', "'e' is a node of type 'continuous'"),
    ("xdsl", "</nodes>", '</nodes><dynamic><cpt id="e"/></dynamic>', "temporal plate"),
    ("xdsl", "</nodes>", NOISY_MAX.replace("1 2 0", "1 1 0") + "</nodes>", "strengths"),
    ("xdsl", "</nodes>", DETERMINISTIC.replace("off low", "of low") + "</nodes>", "'of'"),
    ("uai", "BAYES", "MARKOV", "'MARKOV'"),
    ("uai", "0.7 0.3", "0.7", "ends before the end of the table of variable 0"),
    ("uai", "2 3 2", "2 30000 2", "the limit is 10,000"),
    ("json", '"version": 1', '"version": 4', "format version 4"),
    ("json", '"version": 1', '"version": true', "version must be a whole number"),
    ("json", '"order"', '"hidden": ["rain"], "order"', "the key 'hidden' is unknown"),
    ("json", '"version": 1', '"version": 2, "hidden": ["snow"]', "hidden variable 'snow'"),
    ("json", "bncli-network", "other", 'lacks "format"'),
    ("json", '"edges"', '"cuts"', "the key 'variables.0.cuts' is unknown"),
    ("json", '"parents": [], ', "", "variables.0.parents is missing"),
    ("json", "0.7, 0.3", "true, false", "variables.0.table.0 must be a number"),
    ("json", "0.7, 0.3", "0.7, " + "9" * 5000, "holds inf"),
    ("json", "0.7, 0.3", "0.7 0.3", "line 8, column 92"),
    ("json", '"no"', r'"\ud800"', "stands for no character"),
    ("json", '"no", "yes"', "0, 1", "variables.0.states.0"),
    ("json", '["season", "grass",', '["grass", "grass",', "every variable once"),
]  # fmt: skip


@pytest.mark.parametrize(("kind", "old", "new", "cause"), REFUSALS, ids=[r[3] for r in REFUSALS])
def test_refusals_name_file_and_cause(read, kind, old, new, cause):
    with pytest.raises(InputError, match=rf"model\.{kind}: .*{re.escape(cause)}"):
        read(kind, edited(kind, old, new))


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("bif", b"", "no variables"),
        ("bif", "network n {}\n// café".encode("latin-1"), "line 2: this is not UTF-8"),
        ("bif.gz", b"network n {}", "gzip"),
        ("bif.gz", gzip.compress(b"network n {}")[:-9], "gzip"),
        ("csv", b"a,b", r"reads \.json, \.bif"),
        ("json", b"[" * 100_000, "not a model"),
        ("xml", b"<smile/>", "starts with <BIF>"),
    ],
    ids=range(7),
)
def test_files_that_are_no_model(read, kind, content, cause):
    with pytest.raises(InputError, match=cause):
        read(kind, content)


def test_a_missing_file_is_answered_with_the_bundled_names():
    with pytest.raises(InputError, match=r"no such file.*'alarm', 'asia', 'big_dense', 'hut'"):
        read_network("alram")


def wide_bif(parents, states):
    names = [f"p{i}" for i in range(parents)]
    labels, row = ", ".join(map(str, range(states))), f"{1 / states} " * states
    blocks = [f"variable {n} {{ type discrete [{states}] {{{labels}}}; }}" for n in [*names, "y"]]
    blocks += [f"probability ({n}) {{ default {row}; }}" for n in [*names, f"y {' '.join(names)}"]]
    return "\n".join(blocks)


def test_a_small_file_that_declares_a_huge_table(read):
    with pytest.raises(TooLarge, match=f"'y', with 70 parents, would have {2**71:,} cells"):
        read("bif", wide_bif(70, 2))
    with pytest.raises(TooLarge, match="at most 63 parents"):
        read("bif", wide_bif(64, 1))
    assert read("bif", wide_bif(63, 1)).cpt_size == 64


def test_a_file_that_unpacks_past_the_limit(read, monkeypatch):
    monkeypatch.setattr(networks, "MAX_MODEL_BYTES", 10_000)
    with pytest.raises(TooLarge, match="10,000 bytes"):
        read("bif.gz", gzip.compress(b" " * 10_001))


def damage(content, rng):
    pieces = re.findall(rb"[\w.]+|.", content, re.DOTALL)
    odd = [b"-1", b"1e999", b"9" * 5000, b"\x00", b"\xff", b'"', b"/*", b"%", b"&", b"null", b""]
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(pieces) + 1)
        end = start + rng.choice([0, 1, 1, 1, 1, 5, 30, 10_000])
        pieces[start:end] = rng.choice([[], [rng.choice(pieces + odd)], pieces[start:end] * 2])
    return b"".join(pieces)


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_file_gives_a_model_or_a_refusal(read, kind):
    rng, outcomes = random.Random(0), set()
    text = xdsl_with(NOISY_MAX + DETERMINISTIC) if kind == "xdsl" else sample(kind)
    for _ in range(500):
        try:
            network = read(kind, damage(text.encode(), rng))
        except InputError as error:
            assert re.fullmatch(rf".*model\.{kind}: .{{10,400}}", str(error))
            outcomes.add("refused")
        else:
            assert all(np.allclose(table.sum(-1), 1) for table in network.tables)
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


def test_files_of_other_programs(corpus):
    expected = json.loads((corpus / "formats/expected.json").read_text())
    causes = {
        "old_repository_carpo.bif": "N117",
        "merlin_pedigree1.uai": "'0'.* sums to 0",
        "genie_deterministic_decision.xdsl": "'Player'.*influence diagram",
        "javabayes_v02_asia.xml": "well-formed",
    }
    for name, facts in expected.items():
        if "refuse" in facts:
            with pytest.raises(InputError, match=causes[name]):
                read_network(corpus / "formats" / name)
            continue
        network = read_network(corpus / "formats" / name)
        assert (len(network.names), len(network.arcs)) == (facts["variables"], facts["arcs"]), name
        ours = Propagator(network).marginals(np.full((len(network.names), 1), -1))[0][0]
        keys = [(v.name, state) for v in network.variables for state in v.states]
        theirs = {(v, s): p for v, states in facts["marginals"].items() for s, p in states.items()}
        found = dict(zip(keys, ours, strict=True))
        assert {key: found[key] for key in theirs} == pytest.approx(theirs, abs=1e-6), name
