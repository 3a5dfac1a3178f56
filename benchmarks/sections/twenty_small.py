import os

from benchmarks.fits import fit
from benchmarks.inputs import density
from benchmarks.published import PUBLISHED
from benchmarks.rows import Row

_SECONDS = float(os.environ.get("SECONDS_EACH", 60))
TITLE = f"The twenty data sets, within 10,000 entries and {_SECONDS:g} s"
HEADINGS = ["Data", "`--best-fit`", "Without it", "Gain", "Model", "Ahead"]


def rows():
    for name in PUBLISHED:
        job = *density(name), 10_000
        ours, plain = (fit(*job, best_fit=flag, time_limit=_SECONDS) for flag in (True, False))
        gain = ours.ll - plain.ll
        yield Row(name, f"{ours.ll:.3f}", f"{plain.ll:.3f}", f"{gain:+.3f}", ours.model, gain > 0)
