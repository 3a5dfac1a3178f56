import json
import math

import pytest

import bncli


def test_json_has_the_targets_in_the_order_asked(cli):
    outcome = cli("query", "asia", "-e", "smoke=yes", "-t", "lung", "-t", "asia", "--mpe", "--json")
    answer = json.loads(outcome.out)
    assert list(answer["marginals"]) == ["lung", "asia"]
    assert answer["marginals"]["lung"] == pytest.approx({"yes": 0.1, "no": 0.9})
    assert answer["log_evidence"] == pytest.approx(math.log(0.5))
    assert answer["mpe"] == {"lung": "no", "asia": "no"}


def test_the_plain_answer(cli):
    assert cli("query", "asia", "-e", "smoke=yes", "-t", "lung").out.splitlines() == [
        "lung",
        "  yes  0.1000  ##",
        "  no   0.9000  ##################",
        "",
        "log P(evidence) = -0.693147",
    ]


def test_likelihoods_say_a_or_b(cli):
    either = ["--likelihood", "HR=LOW", 1, "--likelihood", "HR=NORMAL", 1]
    before, after = (json.loads(cli("query", "alarm", *a, "--json").out) for a in ([], either))
    low, normal, _ = before["marginals"]["HR"].values()
    assert after["log_evidence"] == pytest.approx(math.log(low + normal))
    assert after["marginals"]["HR"]["LOW"] == pytest.approx(low / (low + normal))


def test_a_joint_and_its_likeliest_state_under_an_intervention(cli):
    question = "query", "asia", "--do", "lung=yes", "-t", "lung", "-t", "smoke", "--joint", "--map"
    outcome = cli(*question, "--json")
    assert "only if the arcs are causes" in outcome.err
    answer = json.loads(outcome.out)
    assert answer["joint"][:3] == [[["yes", "yes"], 0.5], [["yes", "no"], 0.5], [["no", "yes"], 0]]
    assert answer["map"] == {"lung": "yes", "smoke": "yes"}
    lines = cli(*question).out.splitlines()
    assert lines[0] == "lung (set)" and "  yes   no     0.5000  ##########" in lines


def test_a_sample_given_evidence_and_an_intervention(cli):
    assert cli("sample", "asia", "-e", "tub=yes", "--do", "lung=yes", "-o", "s.csv").status == 0
    shares = (bncli.read_data("s.csv") == "yes").mean()
    assert shares["tub"] == shares["lung"] == 1 and 0.45 < shares["smoke"] < 0.55


def test_names_and_states_may_hold_an_equals_sign(cli):
    variables = [bncli.Variable("a", ("<=5", ">5")), bncli.Variable("a=b", ("x", "y"))]
    bncli.write_network(bncli.Network(variables, [(), ()], [[0.5, 0.5], [0.2, 0.8]]), "m.json")
    answer = json.loads(cli("query", "m.json", "-e", "a=<=5", "-e", "a=b=x", "--json").out)
    assert answer["log_evidence"] == pytest.approx(math.log(0.1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-e smok=yes", "no variable 'smok'; did you mean 'smoke'?"),
        ("-e smoke=Yes", "did you mean 'yes'?"),
        ("-t lungs", "did you mean 'lung'?"),
        ("-e smoke", "VAR=STATE"),
        ("-e smoke=", "VAR=STATE"),
        ("-e smoke=yes -e smoke=no", "both 'yes' and 'no'"),
        ("--joint", "Name the variables for --joint with -t"),
        ("--do smoke=yes -e smoke=yes", "both set by --do and observed"),
        ("--do smoke=Yes", "--do: 'Yes' is not a state"),
        ("--likelihood xray 1", "--likelihood 'xray': write it as VAR=STATE"),
        ("--likelihood xray=yes 1 --likelihood xray=yes 2", "given twice"),
        ("-e lung=yes -e either=no", "probability zero"),
    ],
)
def test_bad_evidence_gets_one_message(cli, arguments, message):
    outcome = cli("query", "asia", *arguments.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
