from dataclasses import replace

import numpy as np
import pandas as pd

import bncli
from benchmarks.jobs import run
from benchmarks.logs import normal_logs
from benchmarks.rows import Row
from bncli.progress import muted

TITLE = "Forecasts: each sensor's RMSE over its deviation, averaged over the sensors"
_ORIGINS, _PAST, _STEPS = 200, 20, (1, 10)


def rows():
    with muted():
        for name, (normal, later) in normal_logs().items():
            yield from _compared(name, normal, later)


def _compared(name, normal, later):
    model, ahead = bncli.learn(normal, time="t"), max(_STEPS)
    sensors = [model.names[v] for v in model.continuous]
    origins = np.linspace(_PAST, len(later) - ahead, _ORIGINS).astype(int)
    truth = np.array([later[sensors].to_numpy()[t : t + ahead] for t in origins])
    ours, low, high = _forecasts(model, later, origins, sensors)
    known, filled = (log[sensors].ffill().bfill().to_numpy() for log in (normal, later))
    pasts = np.array([filled[t - _PAST : t] for t in origins])
    peers = {
        "persistence": pasts[:, [-1] * ahead],
        "VAR": run("statsmodels", "forecasts", normal=known, pasts=pasts, steps=ahead).answer,
    }
    for step in _STEPS:
        own, *others = (
            np.mean(np.sqrt(np.nanmean((x - truth)[:, step - 1] ** 2, 0)) / known.std(0))
            for x in (ours, *peers.values())
        )
        against = "; ".join(
            f"{peer}: {error:.3f}" for peer, error in zip(peers, others, strict=True)
        )
        work, ratio = f"{name}, {step} ahead", own / min(others)
        yield Row(work, f"{own:.3f}", against, f"{ratio:.3f}×", "≤ 1×", ratio <= 1)
        within = ((low <= truth) & (truth <= high))[:, step - 1][
            ~np.isnan(truth[:, step - 1])
        ].mean()
        yield Row(
            "… in the 90% interval", f"{within:.1%}", "", "", "85–95%", 0.85 <= within <= 0.95
        )


def _forecasts(model, later, origins, sensors):
    """Means, lows and highs, each `[origin, step, sensor]`. Each origin's past is a group."""
    timeline = replace(model.series.timeline, group="origin")
    grouped = replace(model, series=replace(model.series, timeline=timeline))
    pasts = pd.concat([later[t - _PAST : t].assign(origin=t) for t in origins])
    result = bncli.predict(grouped, pasts, sensors, ahead=max(_STEPS), unknown="missing")
    result = result.iloc[result["origin"].astype(int).argsort(kind="stable")]
    return (
        result[[f"{name}_{end}" for name in sensors]]
        .to_numpy()
        .reshape(len(origins), -1, len(sensors))
        for end in ("predicted", "low", "high")
    )
