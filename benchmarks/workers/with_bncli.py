"""bncli, through its public functions. Each job first loads its kernels, untimed."""

import logging
import time
from dataclasses import replace

import numpy as np
from serving import findings_of, frame_of, median_time, serve, states

import bncli

logging.getLogger("bncli").setLevel(logging.ERROR)


def _network(network):
    variables = [bncli.Variable(f"v{v}", tuple(states(r))) for v, r in enumerate(network["cards"])]
    return bncli.Network(variables, network["parents"], network["tables"])


def _warm_up(frame, options):
    small = {"time_limit": None, "iterations": 1000} if "max_size" in options else {}
    bncli.learn(frame.iloc[:2000, -12:], **(options | small | {"states": None}))
    bncli.optimize(bncli.read_network("alarm"), 0)


def learn(data, least=3, **options):
    frame = frame_of(data)
    binned = zip(frame, data["cards"], data.get("edges", ()), strict=False)
    if declared := {n: bncli.Variable(n, states(r), edges) for n, r, edges in binned if edges}:
        options["states"] = declared
    _warm_up(frame, options)
    seconds, model = median_time(lambda: bncli.learn(frame, **options), least)
    return seconds, model


def learn_orders(datasets):
    return 0.0, [bncli.learn(frame_of(data), score="bic").parents for data in datasets]


def marginals(network, data):
    """The answer also has the time to build an engine and put a first small batch to it."""
    model, frame = _network(network), frame_of(data)
    bncli.Engine(model).marginals(frame)
    began = time.perf_counter()
    engine = bncli.Engine(replace(model))  # a copy, which must find its tree again
    engine.marginals(frame.head(16))
    building = time.perf_counter() - began
    seconds, posteriors = median_time(lambda: engine.marginals(frame))
    return seconds / len(frame), (np.array(posteriors[:1000]), building)


def query(network, data):
    engine, cases = bncli.Engine(_network(network)), findings_of(data)
    engine.query(cases[0])
    seconds, answers = median_time(lambda: [engine.query(case) for case in cases])
    rows = [[p for each in answer.marginals.values() for p in each.values()] for answer in answers]
    return seconds / len(cases), np.array(rows)


def joint(network, data, targets):
    engine, cases = bncli.Engine(_network(network)), findings_of(data)
    names = [f"v{v}" for v in targets]
    engine.joint(names, cases[0])
    seconds, answers = median_time(lambda: [engine.joint(names, case) for case in cases])
    return seconds / len(cases), np.array([list(answer.values()) for answer in answers])


def explain(network, data, target):
    model, (case,) = _network(network), findings_of(data)
    bncli.explain(model, f"v{target}", case)
    return median_time(lambda: bncli.explain(model, f"v{target}", case))


def sample(network, rows):
    model = _network(network)
    bncli.sample(model, 10)
    seconds, frame = median_time(lambda: bncli.sample(model, rows))
    return seconds, np.concatenate([np.bincount(frame[name].cat.codes) for name in frame])


def tree(network, optimize=None):
    model = _network(network)
    bncli.optimize(bncli.read_network("alarm"), 0)
    if optimize:
        return optimize, bncli.optimize(model, optimize).jt_size
    return median_time(lambda: replace(model).jt_size)


serve(globals())
