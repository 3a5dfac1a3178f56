"""Networks that are hard on exported code, and the engine's answers to check it by."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from bncli import Network, Variable
from bncli.inference.propagator import Propagator
from bncli.model.sampling import forward_sample, hide
from tests.inference import naive

AWKWARD = [
    *("*/", "/*", "*/*/", "??/", "???/", "a\\", '"', "'", "line\nbreak", "\u2028", "%s", "{{ x }}"),
    *("</script>", "<!--<script>", "<img src=x onerror=alert(1)>", "`${x}`", "&amp;"),
    *("__proto__", "constructor", "int", "class", "VARIABLES", "rain", "Rain", "RAIN", "rain_n1"),
    *("größe", "温度", "湿度", "\u202eevil", "2nd", "<5", ">5", "-5", "5"),
]


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"not on PATH: {', '.join(missing)}")


def random_model(seed):
    """With zeros, one-state variables and several parts; one variable hidden, another binned."""
    network = naive.random_network(seed, most=14)
    *others, last = network.variables
    binned = replace(last, edges=range(len(last.states) - 1))
    return replace(network, variables=(*others, binned), hidden=network.names[:1] if others else ())


def star(children=2000):
    """Half the children speak for each state of the root, so that scaling alone loses one."""
    low, high = [[0.1, 0.9], [0.7, 0.3]], [[0.7, 0.3], [0.1, 0.9]]
    tables = [low] * (children // 2) + [high] * (children // 2)
    return naive.build([[]] + [[0]] * children, [[0.3, 0.7], *tables])


def chain(length=1500):
    """The same, with the evidence for each state at opposite ends of a chain of copies."""
    parents, tables = [[]], [[0.3, 0.7]]
    for k in range(length // 2):
        speaks = [[0.1, 0.9], [0.7, 0.3]][:: 1 if k < length // 4 else -1]
        parents += [[2 * k], [2 * k]]
        tables += [speaks, np.eye(2)]
    return naive.build(parents, tables)


def minute():
    """Cells far below the smallest float, and one that is subnormal in double."""
    rare = [[[1e-60, 1], [3e-60, 1]], [[2e-200, 1], [1e-200, 1]], [[1e-310, 1], [4e-310, 1]]]
    return naive.build([[], [0], [0], [0]], [[0.5, 0.5], *rare])


def latent(count=12, states=40, width=2):
    """As best fit makes them: a hidden parent of all, and tables that fill their cliques."""
    random = np.random.default_rng(0)
    parents = [[count, *range(max(0, v - width), v)] for v in range(count)] + [[]]
    cards = [2] * count + [states]
    tables = [
        random.dirichlet([0.6] * cards[v], [cards[u] for u in family])
        for v, family in enumerate(parents)
    ]
    return replace(naive.build(parents, tables), hidden=(f"V{count}",))


def awkward():
    """Each of the awkward labels names a variable, and all are states of the first."""
    random = np.random.default_rng(0)
    variables = [Variable(name, ("a", "A")) for name in AWKWARD]
    variables[0] = Variable(AWKWARD[0], AWKWARD)
    tables = [random.dirichlet([1, 1], len(AWKWARD)) for _ in AWKWARD]
    tables[0] = random.dirichlet([1] * len(AWKWARD))
    parents = [[]] + [[0]] * (len(AWKWARD) - 1)
    return Network(variables, parents, tables, name="*/ </title><script>alert(1)</script> ??/")


def weather():
    heat = Variable("heat", ("cold", "mild", "hot", "broken"), edges=(0.1, 20))
    tables = [[0.4, 0.6], [[0.5, 0.3, 0.1, 0.1], [0.1, 0.3, 0.5, 0.1]]]
    return Network([Variable("summer", ("0", "1.50")), heat], [[], [0]], tables)


def cases_for(network, seed=0):
    """As `[variable, case]`: uniform ones, which may be impossible, and sampled ones."""
    sampled = hide(forward_sample(network, 10, seed), 0.4, seed).codes
    return np.hstack([naive.random_cases(network, 20, seed), sampled])


def hard_cases():
    """Networks with a case each, in which a double underflows."""
    found = []
    for network, open_ in [(star(), [0]), (chain(), slice(0, None, 2)), (minute(), [0])]:
        codes = np.zeros((len(network.cards), 2), np.int16)
        codes[open_] = codes[-1, 1] = -1
        found.append((network, codes))
    return found


def check_answers(network, codes, answers, tolerance, targets=None):
    """`answers` has for each case (posteriors, log P(evidence)), or None if it is impossible."""
    posteriors, logs = Propagator(network).marginals(codes)
    columns = np.split(np.arange(sum(network.cards)), np.cumsum(network.cards)[:-1])
    wanted = np.concatenate([columns[network.names.index(t)] for t in targets or network.names])
    assert [answer is None for answer in answers] == list(logs == -np.inf)
    for answer, expected, log in zip(answers, posteriors[:, wanted], logs, strict=True):
        if answer is not None:
            np.testing.assert_allclose(answer[0], expected, rtol=0, atol=tolerance)
            # A float near −2,000 has no fourth decimal.
            assert answer[1] == pytest.approx(log, abs=tolerance, rel=tolerance / 500)
