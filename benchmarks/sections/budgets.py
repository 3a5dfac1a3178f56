from benchmarks.inputs import bic, cases, density, network, plain_data
from benchmarks.jobs import agree, run
from benchmarks.rows import Row, duration
from bncli.evaluation.likelihood import held_out_ll

TITLE = "Fit within a budget: BIC / test log-likelihood per row"
_SECONDS = 30

# Recorded runs of two learners that bound the treewidth, and install from no registry. The budget
# is the size of the peer's own result. Last comes the BIC to reach.
_RECORDED = [
    ("nltcs", 112, "hc-ET", -103_992, -6.416, -101_200),
    ("nltcs", 384, "k-MAX", -98_787, -6.059, -98_680),
    ("nltcs", 576, "hc-ET", -99_024, -6.068, -98_560),
    ("plants", 530, "hc-ET", -259_963, -15.088, -249_000),
    ("plants", 3_234, "hc-ET", -238_079, -13.757, -233_100),
    ("plants", 15_842, "hc-ET", -233_375, -13.415, -229_500),
    ("baudio", 5_088, "hc-ET", -625_382, -41.346, -619_400),
    ("dna", 852, "k-MAX", -130_434, -80.696, -130_400),
    ("dna", 3_800, "hc-ET", -129_994, -80.532, -129_990),
]


def rows():
    for name, budget, peer, their_bic, their_ll, target in _RECORDED:
        train, test = density(name)
        model = _anneal(train, budget).answer
        score, ll = bic(train, model.parents), held_out_ll(model, test)
        yield Row(
            f"{name}, {budget:,}",
            f"{score:,.0f} / {ll:.3f}",
            f"{peer}, recorded: {their_bic:,} / {their_ll:.3f}",
            f"{score - their_bic:+,.0f} / {ll - their_ll:+.3f}",
            f"BIC of {target:,}; test fit as the peer's",
            score >= target and ll >= their_ll,
        )
    yield _against("andes", 18_000, "the gold structure", network("andes"))
    greedy = run("bncli", "learn", data=plain_data(cases("alarm", 10_000)), score="bic").answer
    yield _against("alarm", 800, "unbounded greedy search", greedy)
    yield from map(_wide, ["bbc", "ad"])


def _anneal(data, budget):
    job = {"data": plain_data(data), "max_size": budget, "time_limit": _SECONDS}
    timing = run("bncli", "learn", least=1, **job)
    agree(timing.answer.jt_size <= budget, f"a tree is over its budget of {budget:,}")
    return timing


def _against(name, budget, rival, model):
    data = cases(name, 10_000)
    ours, theirs = bic(data, _anneal(data, budget).answer.parents), bic(data, model.parents)
    against = f"{rival}, of size {model.jt_size:,}: {theirs:,.0f}"
    work = f"{name}, 10,000 rows, {budget:,}"
    return Row(work, f"{ours:,.0f}", against, f"{ours - theirs:+,.0f}", "no lower", ours >= theirs)


def _wide(name, budget=20_000):
    train, test = density(name)
    ours, tree = (
        _anneal(train, budget),
        run("bncli", "learn", data=plain_data(train), search="chow-liu"),
    )
    ll, their_ll = held_out_ll(ours.answer, test), held_out_ll(tree.answer, test)
    lead = 1 - ll / their_ll
    return Row(
        f"{name}, {budget:,}",
        f"{bic(train, ours.answer.parents):,.0f} / {ll:.2f} in {duration(ours.seconds)}",
        f"Chow-Liu: {bic(train, tree.answer.parents):,.0f} / {their_ll:.2f}",
        f"{lead:+.2%}",
        f"2% better, within {_SECONDS + 10} s",
        lead >= 0.02 and ours.seconds <= _SECONDS + 10,
    )
