from benchmarks.fits import fit
from benchmarks.inputs import density, plain_data
from benchmarks.jobs import run
from benchmarks.rows import Row, duration

TITLE = "Beside deeprob-kit's circuits"
_SETS = ["nltcs", "plants", "baudio", "jester", "bnetflix", "dna"]
_SHARE, _MOST_SECONDS = 0.75, 10  # of the peer's time, as our time limit


def rows():
    for name in _SETS:
        train, test = density(name)
        for peer, job in {"EXPC": "expc", "LearnSPN": "learnspn"}.items():
            theirs = run("deeprob", job, train=plain_data(train), test=plain_data(test))
            seconds = min(_SHARE * theirs.seconds, _MOST_SECONDS)
            ours = fit(train, test, 100_000, best_fit=True, time_limit=seconds)
            (ll, parameters), took = theirs.answer, ours.timing.seconds
            size = f"{ours.timing.answer.parameters:,} parameters, {ours.model}"
            yield Row(
                name,
                f"{ours.ll:.3f} in {duration(took)}; {size}",
                f"{peer}: {ll:.3f} in {duration(theirs.seconds)}; {parameters:,} parameters",
                f"{ours.ll - ll:+.3f}",
                "better, in no more time",
                ours.ll > ll and took <= theirs.seconds,
            )
