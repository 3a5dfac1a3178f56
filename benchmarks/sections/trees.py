from benchmarks.inputs import network, plain_network
from benchmarks.jobs import run
from benchmarks.rows import Row, duration

TITLE = "Junction tree size"
HEADINGS = ["Network", "bncli", "pyAgrum", "With `--optimize`", "Smallest known", "Met"]

# Published with Korhonen's Triangulator.
_OPTIMA = {
    "child": 642,
    "alarm": 996,
    "hepar2": 2_617,
    "win95pts": 2_684,
    "hailfinder": 9_406,
    "insurance": 23_880,
    "pathfinder": 182_641,
    "water": 3_028_305,
    "mildew": 3_400_464,
    "barley": 17_140_796,
}
# Recorded from a C++ prototype of the same method.
_BEST_SEEN = {
    "andes": 215_102,
    "pigs": 464_886,
    "diabetes": 9_825_960,
    "link": 24_000_346,
    "munin1": 65_497_886,
}


def rows():
    for name, best in (_OPTIMA | _BEST_SEEN).items():
        model = plain_network(network(name))
        ours, theirs = run("bncli", "tree", network=model), run("pyagrum", "tree", network=model)
        seconds, kind, most = (2, "optimum", 1) if name in _OPTIMA else (20, "best seen", 1.02)
        size = run("bncli", "tree", network=model, optimize=seconds).answer
        yield Row(
            name,
            f"{ours.answer:,} in {duration(ours.seconds)}",
            f"{theirs.answer:,}",
            f"{size:,} in {seconds} s",
            f"{best:,} ({kind})",
            ours.answer <= theirs.answer and ours.seconds < 1 and size <= most * best,
        )
