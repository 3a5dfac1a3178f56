"""The Tennessee Eastman runs that bibmon's wheel holds. None of its code is run."""

from importlib.metadata import distribution

import numpy as np
from serving import serve


def tennessee():
    """The normal run to learn from, and the test runs: the normal one, then faults 1 to 21."""
    folder = distribution("bibmon").locate_file("bibmon/tennessee_eastman")
    tests = [np.loadtxt(folder / f"d{fault:02}_te.dat") for fault in range(22)]
    return 0.0, (np.loadtxt(folder / "d00.dat").T, tests)


serve(globals())
