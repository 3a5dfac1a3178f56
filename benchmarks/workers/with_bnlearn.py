"""R bnlearn, whose Rscript is on the PATH or named by BNCLI_RSCRIPT. R times itself."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

from serving import frame_of, serve


def strength(data, bootstrap):
    """The answer is the share of the resamples that join each pair."""
    if not (rscript := shutil.which(os.environ.get("BNCLI_RSCRIPT", "Rscript"))):
        raise SystemExit("R bnlearn is needed: put Rscript on the PATH, or set BNCLI_RSCRIPT")
    script, cores = Path(__file__).with_name("boot_strength.R"), len(os.sched_getaffinity(0))
    words, table = [rscript, script, str(bootstrap), str(cores)], frame_of(data).to_csv(index=False)
    seconds, *lines = subprocess.check_output(words, input=table, text=True).splitlines()
    shares = {frozenset((a, b)): float(share) for a, b, share in map(str.split, lines)}
    return float(seconds), shares, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000


serve(globals())
