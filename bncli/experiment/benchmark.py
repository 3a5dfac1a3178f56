"""The paper's inference and classification benchmarks, for any network over a trial's data."""

import math
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import Any

from bncli.errors import TooLarge
from bncli.evaluation.likelihood import held_out_ll
from bncli.experiment import metrics
from bncli.experiment.alignment import visible_marginals, visible_parents, with_hidden
from bncli.experiment.trials import Trial
from bncli.graph.atoms import search_size, search_tree
from bncli.graph.essential import shd
from bncli.inference.propagator import Propagator, batches
from bncli.model.dataset import Dataset
from bncli.model.network import Network, count_text
from bncli.model.sampling import WITHHELD_SHARE, hide
from bncli.native.clock import timed_steadily
from bncli.native.intrinsics import LANES
from bncli.scoring.criteria import textbook_scores

Row = dict[str, Any]  # some columns of results.csv

# Propagation over whole tables is timed on as many cases as visit this many tree entries.
_WHOLE_ENTRIES = 10_000_000
_LEAST_WHOLE_CASES = 2


def describe(network: Network, train: Dataset) -> Row:
    """For a network that was given, the columns that learning would have filled."""
    if train.complete and _is_counted(network):
        ll, bic = textbook_scores(train, network.parents)
    else:
        ll = held_out_ll(network, train) * train.total_weight
        bic = ll - network.parameters * math.log(train.total_weight) / 2
    return {"ll": ll, "bic": bic, "jt_size_search": search_size(network.parents, network.cards)}


def _is_counted(network: Network) -> bool:
    """Whether the counts of its graph stand for its tables, as far as its record tells."""
    options = network.learned.get("options")
    asked = options if isinstance(options, dict) else {}
    otherwise = asked.get("tables") == "loglinear" or asked.keys() & {"best_fit", "target"}
    return not (network.hidden or otherwise)


def sizes(network: Network) -> Row:
    return {key: getattr(network, key) for key in ("cpt_size", "parameters", "jt_size")}


class Benchmark:
    """Puts the same questions to every network. Trees above `limit` entries are not built.

    A network's visible variables are the trial's, in their order. Its hidden ones are summed out.
    """

    def __init__(self, trial: Trial, limit: int) -> None:
        self._trial, self._limit = trial, limit
        self._cases = hide(trial.train, WITHHELD_SHARE, trial.seed)
        self._batches = [self._cases.take_rows(rows) for rows in batches(self._cases)]
        self._classified = {"acc_train": metrics.classification_cases(trial.train, trial.seed + 1)}
        if trial.test is not None:
            self._classified["acc_test"] = metrics.classification_cases(trial.test, trial.seed + 2)
        # Most trials are one batch, whose reference then serves every network.
        self._reference = lru_cache(maxsize=1)(self._gold_reference)

    def measure(self, network: Network) -> Row:
        gold, test = self._trial.gold, self._trial.test
        row: Row = {}
        if gold is not None:
            row["shd"] = shd(visible_parents(network), visible_parents(gold))
        if test is not None:
            with suppress(TooLarge):  # cases with blanks need slices of the tree
                row["test_ll"] = held_out_ll(network, test)
        if network.jt_size > self._limit:
            return row | {"status": "too_large", "note": self._over("the tree", network.jt_size)}
        notes: list[str] = []
        row |= self._whole_tables(network, notes)
        propagator = Propagator(network)
        row |= self._inference(propagator, notes)
        row |= {key: metrics.accuracy(propagator, cases) for key, cases in self._classified.items()}
        return row | {"status": "ok", "note": "; ".join(notes)}

    def _inference(self, propagator: Propagator, notes: list[str]) -> Row:
        gold = self._trial.gold
        compared = gold is not None and gold.jt_size <= self._limit
        if gold is not None and not compared:
            notes.append("no kl_bits: " + self._over("the gold standard's tree", gold.jt_size))
        network = propagator.network
        first = with_hidden(self._cases.take_rows(slice(LANES)), network)
        propagator.marginals(first.codes)  # compiles the network, untimed
        seconds, divergence, cases = 0.0, 0.0, 0
        for batch in self._batches:
            codes = with_hidden(batch, network).codes
            (marginals, _), spent = timed_steadily(partial(propagator.marginals, codes))
            seconds += spent
            if compared:
                reference = self._reference(batch)
                divergence += reference.total_divergence(visible_marginals(marginals, network))
                cases += reference.cases
        # Two trees round differently, which must not make a divergence negative.
        return {"infer_s": seconds, "kl_bits": max(divergence / cases, 0.0) if cases else None}

    def _whole_tables(self, network: Network, notes: list[str]) -> Row:
        """Time propagation as the paper did: on the search's tree, with no table sliced."""
        tree = search_tree(network.parents, network.cards)
        if tree.size > self._limit:
            notes.append("no infer_full_s: " + self._over("the search's tree", tree.size))
            return {}
        count = max(_WHOLE_ENTRIES // tree.size, _LEAST_WHOLE_CASES)
        sample = with_hidden(self._batches[0].take_rows(slice(count)), network)
        propagator = Propagator(network, tree)
        seconds = timed_steadily(partial(propagator.marginals_whole, sample.codes))[1]
        scale = self._cases.rows / sample.rows
        return {"infer_full_s": seconds * scale, "infer_full_cases": sample.rows}

    @cached_property
    def _gold(self) -> Propagator:
        assert self._trial.gold is not None
        return Propagator(self._trial.gold)

    def _gold_reference(self, batch: Dataset) -> metrics.Reference:
        gold = self._gold.network
        marginals = self._gold.marginals(with_hidden(batch, gold).codes)[0]
        return metrics.reference(visible_marginals(marginals, gold), batch)

    def _over(self, what: str, size: int) -> str:
        return f"{what} has {count_text(size)} entries, above the limit of {self._limit:,}"
