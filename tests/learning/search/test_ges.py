import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from bncli.formats.networks import read_network
from bncli.graph.atoms import search_size
from bncli.graph.essential import essential_graph, shd
from bncli.learning.options.settings import parse_options
from bncli.learning.pipeline import learn
from bncli.learning.prepare import prepare
from bncli.learning.problem import Structure
from bncli.learning.search.choose import search
from bncli.model.sampling import forward_sample
from tests.graph import naive_classes
from tests.scoring import naive


def members(parents):
    """The DAGs of a class: those that reversing covered arcs can reach."""
    found, stack = {parents}, [parents]
    while stack:
        dag = stack.pop()
        for x, y in naive_classes.arcs(dag):
            if (
                set(dag[y]) == {x, *dag[x]}
                and (other := toggled(toggled(dag, x, y), y, x)) not in found
            ):
                found.add(other)
                stack.append(other)
    return found


def toggled(dag, x, y):
    return (*dag[:y], tuple(sorted(set(dag[y]) ^ {x})), *dag[y + 1 :])


def is_below(dag, x, y):
    return x == y or any(is_below(dag, parent, y) for parent in dag[x])


def oracle(data, options, parents):
    """Toggle each arc in each member of the class, and score the result from scratch."""
    family = cache(
        lambda v, others: naive.family_score(data, v, others, options.score, options.lam)
    )
    size = cache(lambda dag: search_size(dag, data.cards))
    cost = (1 - options.lam) * math.log(data.rows) / 2 if options.score == "jtc" else 0
    steps, adding, idle = 0, True, 0
    while idle < 2:
        gains = {}
        for dag in members(parents):
            for x, y in np.ndindex(len(dag), len(dag)):
                if (x in dag[y]) == adding or is_below(dag, x, y):
                    continue
                new = toggled(dag, x, y)
                crowded = len(new[y]) > (options.max_parents or math.inf)
                if not crowded and size(new) <= (options.max_size or math.inf):
                    change = max(size(new) - size(dag), 0 if adding else -math.inf)
                    key = y, x, sorted(set(dag[y]) - {x})
                    gain = family(y, new[y]) - family(y, dag[y]) - cost * change
                    gains[*key[:2], tuple(key[2]), new] = gain
        best = max(gains.values(), default=0)
        if best > 1e-6:
            parents = min(key for key, gain in gains.items() if gain >= best - 1e-6)[3]
            steps, idle = steps + 1, 0
        else:
            adding, idle = not adding, idle + 1
    return essential_graph(parents), steps


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"score": "aic", "max_parents": 2},
        {"score": "bdeu"},
        {"score": "ll", "max_parents": 3},
        {"score": "jtc"},
        {"score": "jtc", "lam": 0.8},
        {"max_size": 70},
        {"score": "jtc", "lam": 0.9, "max_size": 90},
    ],
    ids=str,
)
def test_ges_takes_the_moves_of_the_oracle(settings, seed):
    """Odd seeds start from a random chain of arcs, which the backward phase has to undo."""
    rng = np.random.default_rng(seed)
    data = naive.dependent_data(rng, rng.integers(2, 4, 7).tolist(), 300)
    options = parse_options({"search": "ges"} | settings)
    order = rng.permutation(7).tolist()
    start = tuple(tuple(order[: order.index(v)][-1:] * (seed % 2)) for v in range(7))
    found = search(replace(prepare(data, options), start=Structure(start)))
    assert (essential_graph(found.parents), found.steps) == oracle(data, options, start)


@pytest.mark.parametrize("budget", [40, 100, 400])
def test_the_budget_holds(budget):
    data = naive.dependent_data(np.random.default_rng(0), [2, 3] * 7, 5000)
    found = search(prepare(data, parse_options({"search": "ges", "max_size": budget})))
    assert 0.8 * budget < search_size(found.parents, data.cards) <= budget


def test_ges_finds_the_class_of_asia():
    asia = read_network("asia")
    learned = learn(forward_sample(asia, 100_000, 0), parse_options({"search": "ges"}))
    assert shd(learned.parents, asia.parents) <= 1


def test_ges_is_at_least_as_good_as_greedy_on_most_samples_of_alarm():
    alarm, wins = read_network("alarm"), 0
    for seed in range(10):
        data = forward_sample(alarm, 10_000, seed)
        ges, greedy = (
            learn(data, parse_options({"search": name, "score": "bic"}))
            for name in ("ges", "greedy")
        )
        wins += ges.learned["bic"] >= greedy.learned["bic"]
    assert wins >= 8
