"""How long a pass of EM will take, so that none begins that would end too late."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from bncli.errors import TooLarge
from bncli.learning.fit.expectation import EStep, Graph
from bncli.learning.fit.rows import TrainingRows
from bncli.model.network import table_shape
from bncli.native.clock import timed

_PROBED_EVERY, _PROBED_COLUMNS = 40, 500  # the part that is timed: one row in so many
_LEAST_PROBED = 20  # rows; in fewer, the cost of a call would pass for theirs
_MOST_PROBED_STATES = 8  # of a hidden variable; the time grows in step with them


def pass_timer(rows: TrainingRows) -> Callable[[Graph], float]:
    """Gives the seconds to set EM up and pass over the rows with blanks, judging by a few."""
    columns = min(len(rows.data.cards), _PROBED_COLUMNS)
    step = min(_PROBED_EVERY, 1 + rows.partial.rows // _LEAST_PROBED)
    part = rows.partial.take_rows(slice(None, None, step)).take_variables([*range(columns)])
    probe, wider = TrainingRows(part), len(rows.data.cards) / columns
    longer = rows.partial.rows / max(part.rows, 1)

    @cache
    def probed(graph: Graph) -> float:
        try:
            expectation, setting_up = timed(lambda: EStep(probe, graph).partial)
        except TooLarge:
            return 0.0  # which fitting all the rows will report
        variables, parents = graph.with_hidden(part.variables)
        shapes = (table_shape(variables, others, v) for v, others in enumerate(parents))
        tables = [np.full(shape, 1 / shape[-1]) for shape in shapes]
        return wider * (setting_up + longer * timed(lambda: expectation.counts(tables))[1])

    def seconds(graph: Graph) -> float:
        if wider > 1:
            families = (tuple(u for u in f if u < columns) for f in graph.parents[:columns])
            graph = Graph(tuple(families), None, graph.states)
        states = min(graph.states, _MOST_PROBED_STATES)
        return probed(graph._replace(states=states)) * math.ceil(graph.states / states)

    return seconds
