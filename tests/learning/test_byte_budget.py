import json
import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli.exporting.c_memory import float_bytes
from bncli.learning.budgets.bytes import learn_within_bytes
from bncli.learning.constraints import BudgetTooSmall
from bncli.learning.deadline import Deadline
from bncli.learning.options.settings import parse_options
from tests.exporting.models import latent

QUICK = "--iterations", 200_000


@pytest.fixture
def table(cli):
    cli("sample", "alarm", "-n", 3000, "-o", "alarm.csv")
    return "alarm.csv"


def exported_bytes(cli, model):
    made = json.loads(cli("export", model, "-o", "m.c", "--float", "--json").out)
    return made["rom_bytes"] + made["ram_bytes"]


@pytest.mark.parametrize(
    ("size", "limit", "flags", "model"),
    [
        ("3.5kB", 3500, QUICK, "m.json"),
        ("3KiB", 3072, ["--search", "greedy", "--score", "bic"], "m.bif"),
        ("32kB", 32_000, [*QUICK, "--score", "ll"], "m.net"),
    ],
)
def test_the_export_of_the_saved_model_fits_and_fills_the_budget(
    cli, table, size, limit, flags, model
):
    outcome = cli("learn", table, "--max-bytes", size, *flags, "-o", model)
    used = exported_bytes(cli, model)
    assert 0.85 * limit <= used <= limit
    assert f"{used:,} of {limit:,} bytes" in outcome.out


@pytest.mark.parametrize(
    "flags", [[], ["--hidden", 3], ["--require", "HR", "BP", "--require", "VENTLUNG", "BP"]]
)
def test_a_budget_too_small_is_refused_with_one_that_works(cli, table, flags):
    learn = "learn", table, *QUICK, *flags, "-o", "m.json", "--max-bytes"
    status, _, err = cli(*learn, "1kB")
    found = re.search(r"no network fits --max-bytes 1000; the smallest takes ([\d,]+) bytes", err)
    assert ("bytes with --hidden 3" in err) == ("--hidden" in flags)
    assert (status, cli(*learn, found[1]).status) == (2, 0)
    assert exported_bytes(cli, "m.json") <= int(found[1].replace(",", ""))


@pytest.mark.parametrize("flags", [[], ["--require", "smoke", "dysp", "--require", "tub", "dysp"]])
def test_it_serves_a_target(cli, flags):
    cli("sample", "asia", "-n", 500, "-o", "asia.csv")
    learn = "learn", "asia.csv", "--target", "lung", *flags, "-o", "m.json", "--max-bytes"
    smallest = re.search(r"the smallest takes (\d+) bytes", cli(*learn, 100).err)[1]
    for limit in (int(smallest), 600):
        assert cli(*learn, limit).status == 0
        assert exported_bytes(cli, "m.json") <= limit
    assert "max_size" not in bncli.read_network("m.json").learned["options"]


def test_both_budgets_hold_and_notes_come_once(caplog):
    data = bncli.sample(bncli.read_network("asia"), 500, missing=0.1)
    model = bncli.learn(data, max_bytes="1MB", max_size=24, time_limit=0.2)
    assert model.jt_size <= 24
    assert caplog.text.count("by EM") == 1
    recorded = {"search": "anneal", "max_bytes": 10**6, "max_size": 24, "time_limit": 0.2}
    assert recorded.items() <= model.learned["options"].items()
    with pytest.raises(bncli.InputError, match="no network fits max_size=3;"):
        bncli.learn(data, max_bytes="1MB", max_size=3)


@pytest.mark.parametrize("size", ["32 cats", "-1", "0", "0.1", "1e3", "32,5kB", "nan", True])
def test_a_bad_size_is_refused(size):
    with pytest.raises(bncli.InputError, match="max_bytes= must be"):
        parse_options({"max_bytes": size})


class Mixtures:
    """A learner that spends its entries on hidden states, and all of its time."""

    def __init__(self, width, interrupt_round=None):
        self.width, self.interrupt_round, self.calls = width, interrupt_round, []
        self.step = latent(30, 1, width).jt_size

    def __call__(self, budget, deadline):
        if budget < self.step:
            raise BudgetTooSmall("too small", self.step)
        self.calls.append(deadline.left())
        with deadline.interruptible():
            if len(self.calls) == self.interrupt_round:
                raise KeyboardInterrupt
        return replace(latent(30, budget // self.step, self.width), order=range(31))

    def clock(self):
        return sum(self.calls)

    def within(self, **settings):
        return within_bytes(self, **settings)


def within_bytes(learner, **settings):
    options = parse_options(settings)
    return learn_within_bytes(
        learner, latent(30).variables[:30], options, Deadline(options.time_limit)
    )


@pytest.mark.parametrize("width", [0, 1, 3])
@pytest.mark.parametrize("limit", [20_000, 200_000])
def test_any_learner_fills_the_budget_in_few_rounds(width, limit):
    learner = Mixtures(width)
    assert 0.85 * limit <= float_bytes(learner.within(max_bytes=limit)) <= limit
    assert len(learner.calls) <= 2


def test_rounds_share_the_time_limit(monkeypatch):
    learner = Mixtures(1)
    monkeypatch.setattr("bncli.learning.deadline.work_clock", learner.clock)
    learner.within(max_bytes="50kB", time_limit=100)
    pilot, *rest = learner.calls
    assert pilot < 20 < 50 < rest[0]
    assert all(a > b for a, b in pairwise(rest))
    assert learner.clock() <= 100


def test_a_later_round_that_fills_less_is_not_taken():
    states = iter([40, 30, 30, 30])

    limit = int(1.2 * float_bytes(latent(30, 40)))
    learned = within_bytes(lambda budget, deadline: latent(30, next(states)), max_bytes=limit)
    assert learned.cards[-1] == 40
    assert len(list(states)) < 3


def test_an_interrupted_round_is_the_last():
    learner = Mixtures(1, interrupt_round=1)
    learned = learner.within(max_bytes="50kB", time_limit=100)
    assert (learned.learned.get("interrupted"), len(learner.calls)) == (True, 1)
    assert float_bytes(learned) <= 50_000


def test_a_label_from_measurements_fits_a_small_budget():
    numbers = np.random.default_rng(0).normal(size=(600, 4)).round(3)
    table = pd.DataFrame(numbers, columns=list("abcd")).assign(y=numbers[:, 0] > 0.5)
    network = bncli.learn(table, target="y", max_bytes=1500)
    assert network.arcs and float_bytes(network) <= 1500
