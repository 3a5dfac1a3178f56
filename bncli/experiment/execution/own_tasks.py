"""The steps that get a network from the user's own file or function, in place of a search."""

from collections.abc import Iterator
from typing import Any

from bncli.errors import InputError, located
from bncli.experiment.alignment import aligned
from bncli.experiment.benchmark import describe
from bncli.experiment.execution.tasks import model_result, warm_up_learning
from bncli.experiment.learners import LearnerFile
from bncli.learning.options.declarations import Options
from bncli.learning.options.structure import as_structure
from bncli.learning.pipeline import learn
from bncli.model.arcs import Arcs
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.native.clock import timed
from bncli.spelling import spelled
from bncli.tables.frames import decode


def structure_step(train: Dataset, options: Options, given: Network | Arcs) -> dict[str, Any]:
    """The row has no learning time, since the search was made elsewhere."""
    network = learn(train, options, structure=given)
    return model_result(network, describe(network, train))


def learner_step(train: Dataset, options: Options, file: LearnerFile, name: str) -> dict[str, Any]:
    function, data = file.function(name), decode(train)

    def learned() -> Network:
        with file.blamed():
            result = function(data, options.seed)
            result = list(result) if isinstance(result, Iterator) else result
        with located(f"what {name} returned"):
            found = as_structure(result)
            if isinstance(found, Network):
                return _as_returned(found, train, options)
            return learn(train, options, structure=found)

    network, seconds = timed(learned)
    return model_result(network, describe(network, train) | {"learn_s": seconds})


def warm_up_learner(options: Options, complete: bool, file: LearnerFile, name: str) -> None:
    file.function(name)  # its imports
    warm_up_learning(options, complete)


def _as_returned(network: Network, train: Dataset, options: Options) -> Network:
    if unused := sorted(options.changed().keys() - {"search", "seed"}):
        raise InputError(f"a Network has its own tables, so {spelled(unused[0])} cannot apply")
    remedy = "give it all of the column's categories, or return its arcs"
    return aligned(network, train.variables, "the network and the data", remedy)
