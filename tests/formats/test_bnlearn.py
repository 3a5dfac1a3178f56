"""Exchanging models with R bnlearn, whose Rscript is on the PATH or named by BNCLI_RSCRIPT."""

import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli import Network, Variable

# Each table is printed flat, with the child fastest and its first parent slowest.
DESCRIBE = r"""
describe <- function(fitted) for (node in fitted) {
  table <- aperm(node$prob, c(1, rev(seq_along(node$parents)) + 1))
  fields <- list(node$node, node$parents, dimnames(table)[[1]], sprintf("%.17g", table))
  cat(sapply(fields, paste, collapse = ";"), sep = "\n")
}
"""


@pytest.fixture(scope="module")
def rscript():
    program = shutil.which(os.environ.get("BNCLI_RSCRIPT", "Rscript"))
    if not program:
        pytest.skip("R is not installed: no Rscript is on the PATH or named by BNCLI_RSCRIPT")
    if subprocess.run([program, "-e", "library(bnlearn)"], capture_output=True).returncode:
        pytest.skip("R has no bnlearn package")
    return program


@pytest.fixture
def described(rscript, tmp_path):
    """Run R code that calls `describe`, and give each node's name, parents, states and table."""

    def run(code):
        script = tmp_path / "script.R"
        script.write_text(f"library(bnlearn)\noptions(warn = 2)\n{DESCRIBE}{code}\n")
        done = subprocess.run([rscript, script], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        lines = [line.split(";") if line else [] for line in done.stdout.splitlines()]
        return [lines[at : at + 4] for at in range(0, len(lines), 4)]

    return run


def assert_same_tables(nodes, network, tolerance):
    names = [name for [name], *_ in nodes]
    assert len(names) == len(network.names)
    for v, (_, parents, states, table) in enumerate(nodes):
        assert tuple(map(names.index, parents)) == network.parents[v]
        assert len(states) == network.cards[v]
        assert np.array(table, float) == pytest.approx(network.tables[v].ravel(), abs=tolerance)


def assert_bnlearn_loads(network, described, folder):
    for kind in ("bif", "net"):
        bncli.write_network(network, folder / f"model.{kind}")
        assert_same_tables(described(f'describe(read.{kind}("model.{kind}"))'), network, 1e-12)


def test_bnlearn_loads_a_binned_model_of_adult(corpus, described, tmp_path):
    table = pd.read_csv(corpus / "targets/adult.csv.gz", na_values="?").dropna()
    network = bncli.learn(table.rename(columns={"marital": "marital-status"}), score="bic", bins=5)
    assert any(variable.edges for variable in network.variables)
    assert max(map(len, network.parents)) > 1
    assert_bnlearn_loads(network, described, tmp_path)


def test_bnlearn_loads_awkward_names_and_a_hidden_variable(described, tmp_path):
    variables = [
        Variable("lymph-node", ("(1, 5]", "50%", "a//b")),
        Variable("lymph", ("united states", "é")),
        Variable("x.y", ("<= 1.5", "> 1.5", "NA", "-1"), (1.5,)),
    ]
    draw = np.random.default_rng(0).dirichlet
    tables = [draw(np.ones(3)), draw(np.ones(2), 3), draw([0.05] * 4, (3, 2))]
    network = Network(variables, [(), (0,), (0, 1)], tables, "my-model", (2, 0, 1))
    assert_bnlearn_loads(replace(network, hidden=("lymph-node",)), described, tmp_path)


def test_what_bnlearn_writes_is_read(described, tmp_path):
    nodes = described("""
        set.seed(1)
        draw <- function(states) factor(sample(states, 500, replace = TRUE))
        data <- data.frame(
          A = draw(c("no", "yes")), B.b = draw(c("never married", "married", "<5")),
          C = draw(1:4), D = draw(letters[1:5]))
        fitted <- bn.fit(model2network("[A][B.b][C|A:B.b][D|A:B.b:C]"), data, method = "bayes")
        write.dsc("model.dsc", fitted); write.bif("model.bif", fitted)
        write.net("model.net", fitted); describe(fitted)""")
    for kind in ("dsc", "bif", "net"):
        network = bncli.read_network(tmp_path / f"model.{kind}")
        assert_same_tables(nodes, network, 1e-6)
        assert network.variables == tuple(Variable(name, s) for [name], _, s, _ in nodes)
