"""The lines of a benchmark table."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.jobs import Timing

_HEADINGS = ["Work", "bncli", "Against", "Result", "Target", "Met"]
_NUMBER = re.compile(r"([-+]?\d[\d,]*\d(?:\.\d+)?|[-+]?\d(?:\.\d+)?)")


class Row(NamedTuple):
    work: str
    ours: str
    against: str = ""
    result: str = ""
    target: str = ""
    met: bool | None = None


def cells_of(runs: Sequence[Row]) -> list[str]:
    """One row as several runs gave it, with the range of each figure."""
    *columns, met = zip(*runs, strict=True)
    verdict = "yes" if all(met) else f"**in {sum(met)} of {len(met)}**" if any(met) else "**no**"
    cells = [*map(_ranged, columns), "" if met[0] is None else verdict]
    return [re.sub(r"(?<![\w-])-(?=\d)", "−", cell) for cell in cells]


def _ranged(texts: Sequence[str]) -> str:
    for large, small in [("s", "ms"), ("ms", "µs")]:  # a time may have another unit in each run
        if not _alike(texts):
            texts = [_in_smaller_unit(text, large, small) for text in texts]
    if not _alike(texts):
        return " / ".join(texts)
    pieces = [_NUMBER.split(text) for text in texts]
    for place in range(1, len(pieces[0]), 2):
        numbers = sorted({each[place] for each in pieces}, key=lambda n: float(n.replace(",", "")))
        between = " to " if numbers[0][0] in "+-" else "–"
        pieces[0][place] = between.join(dict.fromkeys([numbers[0], numbers[-1]]))
    return "".join(pieces[0])


def _alike(texts: Sequence[str]) -> bool:
    return len({_NUMBER.sub("", text) for text in texts}) == 1


def _in_smaller_unit(text: str, large: str, small: str) -> str:
    return re.sub(rf"([\d.]+) {large}\b", lambda m: f"{1000 * float(m[1]):,.0f} {small}", text)


def table_of(runs: Sequence[Sequence[Row]], headings: Sequence[str] | None = None) -> str:
    columns = zip(headings or _HEADINGS, *map(cells_of, zip(*runs, strict=True)), strict=True)
    heading, *lines = zip(*(column for column in columns if any(column[1:])), strict=True)
    return "\n".join(
        f"| {' | '.join(line)} |" for line in [heading, ["---"] * len(heading), *lines]
    )


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 0.5 else ("ms", 1e3) if seconds >= 5e-4 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def cost(timing: Timing) -> str:
    return f"{duration(timing.seconds)}, {timing.megabytes:,.0f} MB"


def race(
    work: str, ours: Timing, peer: str, theirs: Timing, target: float, alone: Timing | None = None
) -> Row:
    """Met if bncli is at least `target` times as fast. `alone` is bncli on one thread."""
    ratio = theirs.seconds / ours.seconds
    result = f"{ratio:,.1f}× as fast"
    if alone:
        result += f"; on one thread {theirs.seconds / alone.seconds:,.1f}×"
    against = f"{peer}: {cost(theirs)}"
    return Row(work, cost(ours), against, result, f"at least {target:g}×", ratio >= target)


def limit(work: str, timing: Timing, seconds: float, megabytes: float | None = None) -> Row:
    target = f"at most {duration(seconds)}" + (f", {megabytes:,.0f} MB" if megabytes else "")
    met = timing.seconds <= seconds and timing.megabytes <= (megabytes or timing.megabytes)
    return Row(work, cost(timing), target=target, met=met)
