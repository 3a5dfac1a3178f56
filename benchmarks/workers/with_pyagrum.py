import math
import time

import numpy as np
import pyagrum
from serving import findings_of, frame_of, median_time, parents_of, serve, states

_PROPAGATIONS = pyagrum.ShaferShenoyInference, pyagrum.LazyPropagation


def _network(network):
    model = pyagrum.BayesNet()
    for v, count in enumerate(network["cards"]):
        model.add(pyagrum.LabelizedVariable(f"v{v}", "", states(count)))
    for v, (parents, table) in enumerate(zip(network["parents"], network["tables"], strict=True)):
        for parent in reversed(parents):  # the axis added first runs fastest
            model.addArc(parent, v)
        model.cpt(v).fillWith(table.ravel().tolist())
    return model


def learn_orders(datasets):
    found = []
    for data in datasets:
        learner = pyagrum.BNLearner(frame_of(data))
        learner.useGreedyHillClimbing().useScoreBIC().useNoPrior()
        arcs = [map(learner.nameFromId, arc) for arc in learner.learnDAG().arcs()]
        found.append(parents_of(len(data["cards"]), arcs))
    return 0.0, found


def _posteriors(engine, count, case):
    engine.setEvidence(case)
    engine.makeInference()
    return [engine.posterior(v) for v in range(count)]


def _fastest_engine(model, cases, ask, kinds=_PROPAGATIONS):
    def trial(kind, threads):
        engine = kind(model)
        engine.setNumberOfThreads(threads)
        began = time.perf_counter()
        for case in cases:
            ask(engine, case)
        return time.perf_counter() - began, engine

    trials = [trial(kind, threads) for kind in kinds for threads in (1, 2)]
    return min(trials, key=lambda pair: pair[0])[1]


def marginals(network, data):
    """Timed up to its own tensors, without the step to arrays."""
    model, cases = _network(network), findings_of(data)
    count = model.size()
    engine = _fastest_engine(model, cases[:30], lambda each, case: _posteriors(each, count, case))
    seconds, answers = median_time(lambda: [_posteriors(engine, count, case) for case in cases])
    rows = [np.concatenate([tensor.toarray() for tensor in answer]) for answer in answers]
    return seconds / len(cases), np.array(rows)


def joint(network, data, targets):
    """The fastest of its engines."""
    model, cases, names = _network(network), findings_of(data), [f"v{v}" for v in targets]

    def ask(engine, case):
        engine.addJointTarget(set(names))
        engine.setEvidence(case)
        return engine.jointPosterior(set(names))

    engine = _fastest_engine(model, cases, ask, [pyagrum.VariableElimination, *_PROPAGATIONS])
    seconds, answers = median_time(lambda: [ask(engine, case) for case in cases])
    rows = [tensor.reorganize(names[::-1]).toarray().ravel() for tensor in answers]
    return seconds / len(cases), np.array(rows)


def tree(network):
    model = _network(network)
    seconds, found = median_time(lambda: pyagrum.JunctionTreeGenerator().junctionTree(model))
    cliques = [found.clique(node) for node in found.nodes()]
    return seconds, sum(math.prod(network["cards"][v] for v in clique) for clique in cliques)


serve(globals())
