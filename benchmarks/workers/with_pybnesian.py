import numpy as np
import pandas as pd
import pybnesian
from serving import frame_of, median_time, parents_of, serve, states


def _climb(frame):
    model = pybnesian.hc(frame, pybnesian.DiscreteBNType(), score="bic", operators=["arcs"])
    return parents_of(frame.shape[1], model.arcs())


def learn(data):
    frame = frame_of(data)
    return median_time(lambda: _climb(frame))


def learn_orders(datasets):
    return 0.0, [_climb(frame_of(data)) for data in datasets]


def learn_gaussian(columns):
    frame, kind = pd.DataFrame(columns), pybnesian.GaussianNetworkType()
    return median_time(lambda: pybnesian.hc(frame, kind, score="bic", operators=["arcs"]).arcs())


def score_gaussian(columns, graphs):
    frame = pd.DataFrame(columns)
    models = (pybnesian.GaussianNetwork(list(frame), arcs) for arcs in graphs)
    return 0.0, list(map(pybnesian.BIC(frame).score, models))


def fit_hybrid(columns, arcs):
    """The log-likelihood of the rows under a conditional Gaussian network fitted to them."""
    frame = pd.DataFrame(columns)
    for name in frame.select_dtypes(exclude="number"):  # it refuses pandas' own large strings
        frame[name] = pd.Categorical(frame[name], pd.Index(set(columns[name]), dtype=object))
    model = pybnesian.CLGNetwork(list(frame), arcs)
    model.fit(frame)
    return 0.0, model.slogl(frame)


def _model(network):
    """A factor takes given numbers only through its pickled state, the child running fastest."""
    cards, factors, arcs = network["cards"], [], []
    for v, (parents, table) in enumerate(zip(network["parents"], network["tables"], strict=True)):
        given = parents[::-1]
        with np.errstate(divide="ignore"):
            numbers = states(cards[v]), [states(cards[u]) for u in given], np.log(table).ravel()
        factors.append(pybnesian.DiscreteFactor.__new__(pybnesian.DiscreteFactor))
        factors[-1].__setstate__((f"v{v}", [f"v{u}" for u in given], True, *numbers))
        arcs += [(f"v{u}", f"v{v}") for u in given]
    model = pybnesian.DiscreteBN([f"v{v}" for v in range(len(cards))], arcs)
    model.add_cpds(factors)
    return model


def sample(network, rows):
    """Timed up to its Arrow batch, without the step to a DataFrame."""
    model = _model(network)
    seconds, batch = median_time(lambda: model.sample(rows, 0, ordered=True))
    return seconds, np.concatenate([np.bincount(column.indices) for column in batch.columns])


serve(globals())
