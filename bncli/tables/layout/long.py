"""From a long table, with a line for each tag and time, to one with a column for each tag."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from bncli.errors import InputError, TooLarge, listing, suggestion
from bncli.limits import MAX_VARIABLES
from bncli.model.dataset import MISSING, Dataset
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.columns.column import Column
from bncli.tables.columns.kinds import TIMESTAMP

_MOST_CELLS = 500_000_000
_TAG_NAME = re.compile(r"tag|field|variable|parameter|metric|sensor|signal|channel", re.IGNORECASE)
_VALUE_NAME = re.compile(r"_?(value|val|reading)s?", re.IGNORECASE)
_EXPLAINED = 0.9  # of the variance: tags that account for more measure different things


def widened(columns: list[Column], long: Sequence[str], ignore: Collection[str]) -> list[Column]:
    """Lines of one time make a row. Columns of labels go in, and come out."""
    tags, values = (columns[i] for i in positions([column.name for column in columns], long))
    if (blank := (tags.codes == MISSING) & values.filled()).any():
        raise InputError(f"row {blank.argmax() + 1}: {tags.name!r} is blank")
    others = [c for c in columns if c.name not in (*long, *ignore)]
    if clash := [c.name for c in others if c.name in tags.values]:
        raise InputError(f"{listing(clash)} is both a column and a tag; rename the column")
    rows, firsts = _numbered(_row_keys(others, tags.codes))
    if len(tags.values) > MAX_VARIABLES or len(tags.values) * len(firsts) > _MOST_CELLS:
        raise TooLarge(
            f"{spelled('long')}: {len(tags.values):,} tags at {len(firsts):,} times are too many; "
            f"the limits are {MAX_VARIABLES:,} tags and {_MOST_CELLS:,} cells"
        )
    kept = [c for c in others if _follows(c, rows) and not _describes(c, tags)]
    if lost := [c.name for c in others if all(c is not each for each in kept)]:
        note(f"left out, since they differ from tag to tag: {listing(lost)}")
    codes = np.full((len(tags.values) + 1, len(firsts)), MISSING, values.codes.dtype)
    codes[tags.codes, rows] = values.codes
    ignored = [c for c in columns if c.name in ignore and c.name not in long]
    wide = [Column(tag, values.values, codes[k]) for k, tag in enumerate(tags.values)]
    return [c.take(firsts) for c in [*kept, *ignored]] + [_with_own_labels(c) for c in wide]


def positions(names: Sequence[str], long: Sequence[str]) -> list[int]:
    """Of the columns of tags and of values."""
    for name in long:
        if name not in names:
            hint = suggestion(name, names)
            raise InputError(f"{spelled('long')}: there is no column {name!r}; {hint}")
    return [names.index(name) for name in long]


def tag_and_value(names: Sequence[str]) -> tuple[str, str]:
    """The likely ones among these columns, or else placeholders."""
    tag = next(filter(_TAG_NAME.search, names), None)
    value = next(filter(_VALUE_NAME.fullmatch, names), None)
    if len(names) == 2:
        return (
            (names[1], names[0]) if tag == names[1] or value == names[0] else (names[0], names[1])
        )
    return tag or "TAG", value or "VALUE"


def _with_own_labels(column: Column) -> Column:
    used, codes = np.unique(np.append(column.codes, MISSING), return_inverse=True)
    return Column(column.name, [column.values[i] for i in used[1:]], codes[:-1] - 1)


def _row_keys(others: list[Column], tags: np.ndarray) -> np.ndarray:
    """The times, and whatever else it takes to tell the lines of one tag apart."""
    keys = np.zeros(len(tags), np.intp)
    for column in sorted(others, key=lambda c: (not _holds_times(c), -len(c.values))):
        finer = _paired(keys, column.codes)
        tells_more = _paired(finer, tags).max(initial=0) > _paired(keys, tags).max(initial=0)
        if _holds_times(column) or (tells_more and len(column.values) < len(tags)):
            keys = finer
    # A tag that still comes twice, as in the hour when clocks go back, starts another row.
    pairs = _paired(keys, tags)
    order = pairs.argsort(kind="stable")
    repeats = np.empty_like(keys)
    repeats[order] = np.arange(len(order)) - np.searchsorted(pairs[order], pairs[order])
    return _paired(keys, repeats)


def _holds_times(column: Column) -> bool:
    return any(map(TIMESTAMP.fullmatch, column.values[:1]))


def _paired(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number from 0 for each different pair."""
    second = second.astype(np.int64) + 1
    pairs = first.astype(np.int64) * (second.max(initial=0) + 1) + second
    return np.unique(pairs, return_inverse=True)[1]


def _numbered(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row of each line, in the order of first appearance, and the first line of each row."""
    firsts = np.unique(keys, return_index=True)[1]
    return firsts.argsort().argsort()[keys], np.sort(firsts)


def _follows(column: Column, keys: np.ndarray) -> bool:
    return bool(len(np.unique(keys)) == len(np.unique(_paired(keys, column.codes))))


def _describes(column: Column, tags: Column) -> bool:
    """As a unit does."""
    return len(column.values) > 1 and not _holds_times(column) and _follows(column, tags.codes)


class Widener:
    """As `widened`, for lines as they come. Only the `tags` are kept.

    A row ends when it has every tag, or when a tag repeats or the time changes.
    """

    def __init__(self, names: list[str], long: Sequence[str], tags: Iterable[str]) -> None:
        self._tag, self._value = positions(names, long)
        self._others = [i for i, name in enumerate(names) if name not in long]
        self._tags = [tag for tag in tags if tag not in names]
        self.names = [*(names[i] for i in self._others), *self._tags]
        self._first: Sequence[str] = ()
        self._values: dict[str, str] = {}

    def rows(self, lines: Iterable[Sequence[str]]) -> Iterator[list[str]]:
        for line in lines:
            if (tag := line[self._tag].strip()) not in self._tags:
                continue
            if self._values and (tag in self._values or self._is_later(line)):
                yield from self.rest()
            self._first = self._first if self._values else line
            self._values[tag] = line[self._value]
            if len(self._values) == len(self._tags):
                yield from self.rest()

    def _is_later(self, line: Sequence[str]) -> bool:
        times = [i for i in self._others if TIMESTAMP.fullmatch(line[i].strip())]
        return any(line[i] != self._first[i] for i in times or self._others[:1])

    def rest(self) -> Iterator[list[str]]:
        """The row that is still open."""
        if values := self._values:
            self._values = {}
            yield [self._first[i] for i in self._others] + [values.get(t, "") for t in self._tags]


def check_not_long(data: Dataset, in_file: bool) -> None:
    """Refuse a log whose one measurement is plainly that of many sensors. Note if it may be."""
    explained = _explained_by_labels(data)
    if not explained:
        return
    tag = max(explained, key=lambda name: (bool(_TAG_NAME.search(name)), explained[name]))
    value = data.variables[min(data.numbers)].name
    fault = f"{value!r} seems to hold the readings of a different sensor for each {tag!r}"
    remedy = f"add: {spelled('long', (tag, value))}" if in_file else "pivot the table"
    if _VALUE_NAME.fullmatch(value) and (explained[tag] > _EXPLAINED or _TAG_NAME.search(tag)):
        raise InputError(
            f"{fault}. If it is one quantity, say {spelled('group', tag)}. "
            f"For a column each, {remedy}"
        )
    if explained[tag] > _EXPLAINED:
        note(f"{fault}, yet is one variable. For a column each, {remedy}")


def _explained_by_labels(data: Dataset) -> dict[str, float]:
    """If there is just one measurement, the share of its variance that each other variable has."""
    if len(data.numbers) != 1:
        return {}
    (numbers,) = data.numbers.values()
    seen = ~np.isnan(numbers)
    if not seen.any() or not (total := numbers[seen].var() * seen.sum()):
        return {}
    numbers = numbers[seen] - numbers[seen].mean()
    return {
        variable.name: (np.bincount(codes, numbers) ** 2 / np.bincount(codes).clip(1)).sum() / total
        for variable, codes in zip(data.variables, data.codes[:, seen] + 1, strict=True)
        if len(variable.states) > 1 and not variable.measurement
    }
