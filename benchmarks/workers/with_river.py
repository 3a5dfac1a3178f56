"""river's HalfSpaceTrees, with its defaults. It takes numbers from 0 to 1."""

from river.anomaly import HalfSpaceTrees
from serving import median_time, serve


def watch(normal, rows, learning):
    """The rows are scaled and made dicts before the clock starts."""
    low, span = normal.min(0), normal.max(0) - normal.min(0)
    normal, rows = (
        [dict(enumerate(row)) for row in ((x - low) / span).tolist()] for x in (normal, rows)
    )
    trees = HalfSpaceTrees(seed=0)
    for row in normal:
        trees.learn_one(row)

    def score_all():
        for row in rows:
            trees.score_one(row)
            if learning:
                trees.learn_one(row)

    return median_time(score_all)


serve(globals())
