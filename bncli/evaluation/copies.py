"""What repeated rows and weights are evidence of. A weight of 3 is three equal rows.

Repeats that a simple model of the table expects, as in a frequency table, are separate cases.
Repeats that it does not expect, as survey weights, class weights and a doubled export make them,
are one case. So is a row whose weight is a fraction.
"""

from dataclasses import replace

import numpy as np

from bncli.model.dataset import Dataset

_SURPRISE = 30  # a repeat is unexpected if it is this many times more than the model expects
_LEAST_ROWS = 10  # with unexpected repeats
_COPIED_SHARE, _NEARLY_ALL = 0.2, 0.95
_LEAST_SURVEY_WEIGHT = 10  # where true counts hold rare rows, some are below this
_SCREENED_ROWS, _MODELLED_ROWS, _MOST_REPEATS = 400, 2000, 20  # the last bounds a sample's rows
_MODELLED_COLUMNS, _MOST_JOINED_STATES = 48, 32


def case_weights(data: Dataset) -> np.ndarray | None:
    """Weights that are in proportion to the given ones, and that add up to the number of cases.

    None if the given ones do. Copies have moved their weight to the first of them. A whole weight
    in the result counts separate cases; if any is a fraction, each row is one case.
    """
    given, whole = data.row_weights(), counts_cases(data)
    if not _has_copies(data if whole else replace(data, weights=(given > 0).astype(float))):
        return None if whole else _with_mean_one(given)
    rows, weights = np.flatnonzero(given), np.zeros(data.rows)
    _, first, kinds = np.unique(row_keys(data)[rows], return_index=True, return_inverse=True)
    weights[rows[first]] = np.bincount(kinds, given[rows])
    if whole and (times := np.gcd.reduce(weights.astype(np.int64))) > 1:
        once = case_weights(replace(data, weights=weights / times))
        return weights / times if once is None else once
    return _with_mean_one(weights)


def counts_cases(data: Dataset) -> bool:
    return data.weights is None or not (data.weights % 1).any()


def weighted(data: Dataset, weights: np.ndarray) -> Dataset:
    """The rows that count under these weights."""
    counting = weights > 0
    plain = (weights[counting] == 1).all()
    return replace(data, weights=None if plain else weights).take_rows(counting)


def _with_mean_one(weights: np.ndarray) -> np.ndarray:
    scaled = weights / weights[weights > 0].mean()
    return scaled.round() if np.allclose(scaled[weights > 0], 1) else scaled


def row_keys(data: Dataset) -> np.ndarray:
    """A hash of each row, which equal rows share, and which puts rows in no meaningful order."""
    keys = np.zeros(data.rows, np.uint64)
    for column in (*data.codes, *map(_bits, data.numbers.values())):
        keys += column.astype(np.uint64) + np.uint64(1)
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(32)
    return keys


def _bits(numbers: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(numbers), 0.0, numbers + 0.0).view(np.uint64)


def _has_copies(data: Dataset) -> bool:
    """A small sample spares most tables all further work."""
    keys = _quick_keys(data)
    rising = np.sort(keys, kind="stable")  # a radix sort
    if not _is_suspect(*_different_rows(data, keys, rising, _SCREENED_ROWS)):
        return False
    states, counts = _different_rows(data, keys, rising, _MODELLED_ROWS)
    expected = data.total_weight * _probabilities(states, counts)
    return _were_multiplied(states, counts, np.maximum(counts - 1, 1) > _SURPRISE * expected)


def _were_multiplied(states: np.ndarray, counts: np.ndarray, rare: np.ndarray) -> bool:
    """`rare` marks the rows that should occur once. Some of them repeat in any real table, since
    the model is simple; but only a few, and most still occur once."""
    unexpected = rare & (counts > 1)
    if unexpected.sum() < _LEAST_ROWS:
        return False
    if rare.mean() > 1 / 2 and unexpected.sum() > _COPIED_SHARE * rare.sum():
        return True  # part of a sparse table is there twice
    if counts.min() >= _LEAST_SURVEY_WEIGHT:
        return True
    rows, repeated, surprising = _by_state(_cells(states), counts > 1, unexpected)
    enough = surprising >= np.maximum(2 * _LEAST_ROWS, rows / 2)
    return bool((enough & (repeated >= _NEARLY_ALL * rows)).any())  # a class, or all of them


def _is_suspect(states: np.ndarray, counts: np.ndarray) -> bool:
    if (repeats := counts > 1).sum() < _LEAST_ROWS / 2:
        return False
    cells = _cells(states)
    rows, repeated = _by_state(cells, repeats)
    if ((rows >= _LEAST_ROWS / 2) & (repeated >= _NEARLY_ALL * rows)).any():
        return True
    usualness = np.log(rows.clip(1))[cells].sum(0)
    return bool(repeats[usualness <= usualness.mean()].mean() > _COPIED_SHARE / 2)


def _quick_keys(data: Dataset) -> np.ndarray:
    """A hash of 16 bits: enough to draw a sample in which a row's copies come with it."""
    keys, factor = np.zeros(data.rows, np.uint16), np.uint16(40503)
    # These are digits in which 0 and -0 agree, and so do all blanks.
    digits = (np.ascontiguousarray(each).view(np.uint16)[2::4] for each in data.numbers.values())
    for column in (*data.codes.view(np.uint16), *digits):
        keys += column
        keys *= factor
    return keys


def _different_rows(
    data: Dataset, keys: np.ndarray, rising: np.ndarray, wanted: int
) -> tuple[np.ndarray, np.ndarray]:
    """About so many different rows, as `_as_states` gives them, and the weight of each."""
    lowest = rising[: _MOST_REPEATS * wanted]
    last = lowest[np.append(True, lowest[1:] > lowest[:-1])][:wanted][-1]
    rows = np.flatnonzero(keys <= last)
    states = np.ascontiguousarray(_as_states(data, rows).T)
    whole_rows = states.view(f"V{2 * states.shape[1]}").ravel()
    _, first, ids = np.unique(whole_rows, return_index=True, return_inverse=True)
    counts = np.bincount(ids, None if data.weights is None else data.weights[rows])
    kept = np.flatnonzero(counts)
    kept = kept[:: 1 + len(kept) // (2 * wanted)]
    return states[first[kept]].T, counts[kept]


def _cells(states: np.ndarray) -> np.ndarray:
    """The states of all columns, numbered through."""
    widths = states.max(1).astype(np.intp) + 1
    return states + (widths.cumsum() - widths)[:, None]


def _by_state(cells: np.ndarray, *masks: np.ndarray) -> list[np.ndarray]:
    """For the states of all columns, how many rows have each, and how many within each mask."""
    rows = np.bincount(cells.ravel("K"))
    return [rows, *(np.bincount(cells[:, mask].ravel("K"), None, len(rows)) for mask in masks)]


def _as_states(data: Dataset, rows: np.ndarray) -> np.ndarray:
    """`[column, row]`, in which a blank and each different number is a state."""
    states = data.codes.take(rows, axis=1) + np.int16(1)
    for v, column in data.numbers.items():
        numbers = column[rows]
        ranks = np.unique(numbers, return_inverse=True)[1]
        states[v] = np.where(np.isnan(numbers), states[v], (data.cards[v] + 1 + ranks) % 2**15)
    return states


def _probabilities(states: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each of these different rows, under a forest over the columns that vary most."""
    shares = weights / weights.sum()
    columns = [(np.cumsum(np.bincount(column) > 0) - 1)[column] for column in states]
    alone = np.array([np.log(np.bincount(column, shares))[column] for column in columns])
    chosen = np.argsort(alone @ shares, kind="stable")[:_MODELLED_COLUMNS]
    logs, own = alone[chosen].sum(0), (alone @ shares).tolist()
    highest = [int(column.max()) for column in columns]

    def pairs(a: int, b: int) -> np.ndarray:
        return columns[a] * (highest[b] + 1) + columns[b]

    def gain(a: int, b: int) -> float:
        """The mutual information of two columns, beyond chance."""
        joint = np.bincount(pairs(a, b), shares)
        together = joint @ np.log(joint + 1e-300)
        return together - own[a] - own[b] - highest[a] * highest[b] / len(shares)

    # Prim's algorithm: each column waits with its best gain from one of those already placed.
    waiting = {v: (0.0, -1) for v in chosen.tolist() if highest[v] < _MOST_JOINED_STATES}
    while waiting:
        placed = max(waiting, key=lambda v: waiting[v][0])
        if (parent := waiting.pop(placed)[1]) >= 0:
            cells = pairs(parent, placed)
            logs += np.log(np.bincount(cells, shares)[cells]) - alone[parent] - alone[placed]
        for v, best in waiting.items():
            waiting[v] = max(best, (gain(placed, v), placed), key=lambda found: found[0])
    return np.exp(logs)
