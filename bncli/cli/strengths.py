"""The strengths of `learn --bootstrap`, as text."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bncli.cli.probabilities import aligned
from bncli.errors import shown

if TYPE_CHECKING:
    from bncli.model.network import Network

_WEAKEST = 0.2
_MOST_LISTED = 60


def strength_lines(network: "Network") -> Iterator[str]:
    strength, arcs = network.learned.get("strength", []), set(network.arcs)
    listed = [row for row in strength if row[2] >= _WEAKEST][:_MOST_LISTED]
    rows = [["", "joined", "this way", ""]]
    for a, b, joined, ahead in listed:
        if (b, a) in arcs:
            a, b, ahead = b, a, 1 - ahead
        left_out = "" if (a, b) in arcs else "not in the model"
        rows.append([f"{shown(a)} -> {shown(b)}", f"{joined:6.1%}", f"{ahead:8.1%}", left_out])
    if listed:
        resamples = network.learned["resamples"]
        yield f"\nStrengths in {resamples:,} resamples; a direction left to a tie counts half"
        yield from aligned(rows)
    if len(listed) < len(strength):
        yield f"  and {len(strength) - len(listed):,} more, which --json lists"
