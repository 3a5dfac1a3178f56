"""The plot of a frontier: fit against tree size, and against the time of a query."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from bncli.report.measures import TEST_LL, Measure
from bncli.report.plotting import BLUE, ORANGE, Panel, Picture, draw_panels, label_axis

_SIZE = Measure("jt_size", "Fit by size", "Junction tree size (entries)", log=True)
_TIME = Measure("us_per_case", "Fit by query time", "All marginals (µs per case)", log=True)
_LOG_LOSS = Measure("log_loss", "Log-loss", "Test log-loss of the target (nats)")
_RMSE = Measure("rmse", "RMSE", "Test RMSE of the target")


def draw_frontier(table: pd.DataFrame) -> Picture:
    panels = [Panel(x.heading, partial(_draw, table, x)) for x in (_SIZE, _TIME)]
    return draw_panels(panels, height=3.2)


def _draw(table: pd.DataFrame, x: Measure, axes: Axes) -> None:
    y = next(measure for measure in (_LOG_LOSS, _RMSE, TEST_LL) if measure.key in table)
    # Times are measured, so they need not rise with size; a line would zigzag.
    style = "o-" if x == _SIZE else "o"
    axes.plot(table[x.key], table[y.key], style, color=BLUE, label="Best of its size")
    knee = table[table["knee"]].iloc[0]
    ring = {"markersize": 12, "markerfacecolor": "none", "markeredgewidth": 1.8}
    label = f"Knee: {knee['jt_size']:,} entries"
    axes.plot(knee[x.key], knee[y.key], "o", color=ORANGE, label=label)[0].set(**ring)
    axes.margins(0.08)
    label_axis(axes.xaxis, x)
    label_axis(axes.yaxis, y)
