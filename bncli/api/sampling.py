"""Drawing cases from a network."""

from numbers import Integral

import pandas as pd

from bncli.errors import InputError
from bncli.model.network import Network, check_network
from bncli.model.sampling import forward_sample, hide
from bncli.tables.frames import decode


def sample(network: Network, rows: int, *, seed: int = 0, missing: float = 0.0) -> pd.DataFrame:
    """Independent cases, as a DataFrame of categoricals.

    Each cell is blank with probability `missing`. The same seed gives the same cases.

    >>> import bncli
    >>> cases = bncli.sample(bncli.read_network("asia"), 10_000, seed=0)
    >>> cases.shape, float(round((cases["smoke"] == "yes").mean(), 1))
    ((10000, 8), 0.5)
    """
    check_network(network)
    for name, number in (("rows", rows), ("seed", seed)):
        if not isinstance(number, Integral) or number < 0:
            raise InputError(f"{name} must be a whole number of at least 0, not {number!r}")
    data = forward_sample(network, int(rows), int(seed))
    return decode(hide(data, missing, int(seed)) if missing else data)
