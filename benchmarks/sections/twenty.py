from statistics import mean

from benchmarks.fits import fit
from benchmarks.inputs import density
from benchmarks.published import PUBLISHED
from benchmarks.rows import Row, cost

TITLE = "The twenty data sets, within 100,000 entries"
HEADINGS = [
    "Data",
    "bncli",
    "LearnSPN / ID-SPN / HCLT / EXPC",
    "Best published",
    "Our model",
    "Ahead",
]


def rows():
    found, megabytes = {}, 0
    for name, theirs in PUBLISHED.items():
        ours = fit(*density(name), 100_000, best_fit=True, time_limit=60)
        found[name], megabytes = ours.ll, max(megabytes, ours.timing.megabytes)
        best, model = f"{theirs.best:.2f} ({theirs.best_by})", f"{ours.model}; {cost(ours.timing)}"
        yield Row(name, f"{ours.ll:.3f}", _four(theirs), best, model, _is_record(ours.ll, theirs))
    *four, best = (mean(each[i] for each in PUBLISHED.values()) for i in range(5))
    ours, records = mean(found.values()), sum(map(_is_record, found.values(), PUBLISHED.values()))
    summary = f"{records} records of 20 (target: 14); at most {megabytes:,.0f} MB (target: 2,000)"
    met = ours > best and records >= 14 and megabytes <= 2000
    yield Row("**Mean**", f"**{ours:.3f}**", _four(four), f"{best:.2f}", summary, met)


def _four(figures):
    return " / ".join(f"{figure:.2f}" for figure in figures[:4])


def _is_record(ll, theirs):
    """Most are published to two decimals, so a tie at those is no record."""
    return round(ll, 2) > round(theirs.best, 2)
