"""What a column is: labels, a measurement, dates, codes or an ID. The whole column decides."""

import re
from enum import Enum, auto
from functools import cached_property
from itertools import compress

import numpy as np

from bncli.tables.columns.column import MANY_VALUES, Column, are_many
from bncli.tables.columns.labels import (
    GROUPED_NUMBER,
    STARTS_AS_NUMBER,
    is_number,
    label_of,
    numbers_of,
)
from bncli.tables.columns.readings import Readings

_ID_SHARE = 0.9  # an ID has at least this many different values for each filled cell
_NAMED_ID_SHARE = 0.2  # or this many, if it is called one
_RATINGS = 11  # different whole numbers, as from 0 to 10
_TAIL_SHARE = 0.05  # of the rows, which the largest quarter of a count's values do not reach
# Labels recur. A few whole numbers are none if this share of the cases has a value of its own,
_NEW_SHARE = 0.25
_NEW_SHARE_IF_MEASURED = 0.02  # or this share, beside a measurement,
_GAPS = 1.2  # and if their range has so many whole numbers for each; numbered classes fill theirs
_WIDE_GAPS = 2.0  # numbers that recur, and yet leave such gaps, are rather codes
_CLOSE_SHARE = 0.7  # of the steps of a counter, so many are 1 or 2
_FEWEST_READINGS = 6  # different numbers, which show a measurement if they hardly repeat
_READING_DIGITS = 5  # nobody names a level with so many
_CODE_DIGITS = 4
_FIRST_ROWS, _SAMPLE = 1000, 200

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY, _YEAR = r"\d\d?(st|nd|rd|th)?", r"(1[6-9]|2[01])\d\d"
_DATES = [
    r"\d{1,4}(?P<mark>[-/.])\d\d?(?P=mark)\d{1,4}",
    rf"{_DAY}\.?[-/ ]?{_MONTH}[-/ ,]*\d\d(\d\d)?",
    rf"{_MONTH}[-/ ]*({_DAY}[-/ ,]+)?\d\d(\d\d)?",
    rf"{_YEAR}[-/ ]{_MONTH}([-/ ]\d\d?)?",
    rf"{_YEAR}([-/M](0?[1-9]|1[0-2])|[- ]?[QW]\d\d?)",
    rf"\d\d?/{_YEAR}",
    rf"{_YEAR}[01]\d[0-3]\d(?=[T :_])",
]
_DATE = rf"([a-z]{{3,9}},? )?({'|'.join(_DATES)})([T ,:_].*)?"
TIMESTAMP = re.compile(rf"{_DATE}|\d\d?[:.]\d\d[:.]\d\d.*|\d\d?:\d\d( ?[ap]m)?", re.IGNORECASE)
_WITH_YEAR = rf"(?i)(?=.*(?<!\d){_YEAR}(?!\d)){_DATE}"  # compiled only for tables that need it

# The last word of a name that says what its whole numbers are.
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")
_CODE_WORDS = {"id", "code", "zip", "zipcode", "postcode", "plz", "sku"}
_NUMBERING_WORDS = {"no", "nr", "num", "number", "#", "key", "account", "phone"}
_DATE_WORDS = {"date", "datetime", "timestamp"}
_TIME_WORDS = _DATE_WORDS | {"time", "ts", "epoch", "day", "start", "end"}
DIGIT_DATE = re.compile(rf"{_YEAR}(0[1-9]|1[0-2])[0-3]\d(\d\d){{0,3}}")
EPOCH = re.compile(r"1\d{9}(\d{3}){0,3}(\.\d+)?")  # seconds to nanoseconds, from 2001 to 2033
_SERIAL_DAY = re.compile(r"[2-5]\d{4}")  # as spreadsheets count them, from 1954 to 2064
_RECENT_DAYS = 32_874, 54_789  # from 1990 to 2050, for a column whose name says nothing
_CLOCK_STEPS = [
    *(count / per_day for per_day in (86_400, 1440) for count in (1, 2, 5, 10, 15, 20, 30)),
    *(hours / 24 for hours in (1, 2, 3, 4, 6, 8, 12, 24, 7 * 24, 14 * 24)),
]
_DAY_ROUNDING = 1.1e-4  # of a step between days that are written with four decimals
_FEWEST_STEPS = 10
PADDED_CODE = re.compile(r"0\d{4,}")


class Kind(Enum):
    LABELS = auto()  # words, or a few numbers
    MEASUREMENT = auto()
    DATES = auto()
    CODES = auto()  # many numbers that name things, as postal codes do
    ID = auto()
    COUNTER = auto()  # an ID by its values alone: nearly consecutive numbers


class Census:
    """What the filled cells of a column of distinct labels hold.

    In a table that is `measured`, having many numbers in some column, a few dates or counts are no
    labels either. With `weights`, a row may stand for several cases. In a frequency table of this
    column alone, `tallied`, each value has one row however often it occurs.
    """

    def __init__(
        self,
        column: Column,
        measured: bool = False,
        weights: np.ndarray | None = None,
        tallied: bool = False,
    ) -> None:
        self._tallied = tallied
        self.column, self._measured, self._weights = column, measured, weights
        counts, spelt = column.counts(), numbers_of(column.values)
        self.labels = list(compress(column.values, counts.tolist()))
        self._spelt = spelt[(counts > 0) & ~np.isnan(spelt)]
        self.has_words = len(self._spelt) < len(self.labels)

    @cached_property
    def numbers(self) -> np.ndarray:
        """One for each different cell that is a number."""
        return np.append(self.column.distinct_numbers(), self._spelt)

    @cached_property
    def distinct(self) -> int:
        return len(self.numbers) + len(self.labels) - len(self._spelt)

    @cached_property
    def filled(self) -> int:
        return int(self.column.filled().sum())

    @cached_property
    def whole(self) -> bool:
        return bool((self.numbers == np.floor(self.numbers)).all())

    @property
    def numeric(self) -> bool:
        """Whether most different cells are numbers, and none only looks like one, as `3+` does."""
        return 2 * len(self.numbers) >= self.distinct and not any(map(_is_code, self.labels))

    @cached_property
    def kind(self) -> Kind:
        kind = self._kind_of_values()
        return Kind.DATES if kind is Kind.MEASUREMENT and self._step_as_serial_days() else kind

    def _kind_of_values(self) -> Kind:
        if self._starts_with_many_fractions():
            return Kind.MEASUREMENT
        if self._measured and self.mostly(_WITH_YEAR):
            return Kind.DATES
        if self.distinct <= MANY_VALUES:
            if self._are_readings() or self._are_counts() or self._are_scattered():
                return Kind.MEASUREMENT
            if not (self.distinct > _RATINGS and self._bring_new_values(_ID_SHARE)):
                return Kind.LABELS
        if self.mostly(TIMESTAMP) or self._are_dates_in_digits():
            return Kind.DATES
        share = _NAMED_ID_SHARE if self._last_word == "id" else _ID_SHARE
        unique = self.distinct >= share * self.filled and not self._tallied
        if self.are_codes():
            return Kind.ID if unique else Kind.CODES
        if 2 * len(self.numbers) < self.distinct and not self.mostly(GROUPED_NUMBER):
            return Kind.ID if unique else Kind.LABELS
        # A short run of numbers may well be the settings of an experiment.
        counter = unique and self.distinct > MANY_VALUES and self._are_consecutive()
        return Kind.COUNTER if counter else Kind.MEASUREMENT

    def mostly(self, pattern: re.Pattern[str] | str) -> bool:
        """Whether most different cells are labels of this form."""
        if 2 * len(self.labels) <= self.distinct:
            return False
        sample = self.labels[:: 1 + len(self.labels) // _SAMPLE]
        return 2 * sum(bool(re.fullmatch(pattern, label)) for label in sample) > len(sample)

    @cached_property
    def _last_word(self) -> str:
        return "".join(_WORDS.findall(self.column.name)[-1:]).lower()

    def _sample(self) -> list[str]:
        return list(map(label_of, self.numbers[:: 1 + len(self.numbers) // _SAMPLE]))

    def _starts_with_many_fractions(self) -> bool:
        """This saves sorting all the rows."""
        if self.labels or self.column.numbers is None or self._last_word in _TIME_WORDS:
            return False
        first = self.column.numbers[:_FIRST_ROWS]
        first = first[~np.isnan(first)]
        return are_many(first) and bool((first != np.floor(first)).any())

    def _are_readings(self) -> bool:
        """Whether a few fractions are too varied, or too precise, to be levels."""
        if self.whole or len(self.numbers) < 3 or not self.numeric:
            return False
        digits = [len(label.replace(".", "").strip("-0")) for label in self._sample()]
        varied = len(self.numbers) >= max(_FEWEST_READINGS, self.filled * 2 / 3)
        return (varied and not self._tallied) or bool(np.median(digits) >= _READING_DIGITS)

    def _are_counts(self) -> bool:
        """Whether a few whole numbers thin out into a tail, where new rows will bring new ones."""
        if not (self._measured and len(self.numbers) > _RATINGS and self.numeric):
            return False
        readings = Readings(np.asarray(self.column.as_numbers().numbers))
        tail = slice(-len(readings.values) // 4, None)
        thin = readings.totals[tail].sum() < _TAIL_SHARE * self.filled
        return bool(
            thin and readings.totals[tail].min() == 1 and np.diff(readings.values[tail]).max() > 1
        )

    def _are_scattered(self) -> bool:
        """Whether a few whole numbers leave gaps that new rows will fall into."""
        count = len(self.numbers)
        if count < _FEWEST_READINGS or np.ptp(self.numbers) + 1 < _GAPS * count:
            return False
        if not (self.whole and self.numeric) or self.are_codes() or self._are_dates_in_digits():
            return False
        dense = np.ptp(self.numbers) + 1 <= _WIDE_GAPS * count
        beside = self._measured and count > _RATINGS and dense
        return self._bring_new_values(_NEW_SHARE_IF_MEASURED if beside else _NEW_SHARE)

    def _bring_new_values(self, share: float) -> bool:
        """Whether this share of new rows will: by Good and Turing, that of the values seen once."""
        if self._tallied or self.distinct < share * self.filled:
            return False
        column = self.column.as_labels()
        cases = column.counts()
        if self._weights is not None:
            totals = np.bincount(column.codes + 1, self._weights, len(cases) + 1)[1:]
            cases = np.maximum(cases, totals.round())
        return bool((cases == 1).sum() >= share * cases.sum())

    def _are_dates_in_digits(self) -> bool:
        """As 20250301 is; or under a name like `time`, as 1740787200 is, or 45717 under `date`."""
        forms = [DIGIT_DATE, EPOCH] if self._last_word in _TIME_WORDS else [DIGIT_DATE]
        forms += [_SERIAL_DAY] * (self._last_word in _DATE_WORDS)
        sample = [f"{float(label):.0f}" for label in self._sample()]
        mostly = 2 * len(self.numbers) > self.distinct
        return mostly and any(all(map(f.fullmatch, sample)) for f in forms)

    def _step_as_serial_days(self) -> bool:
        """Whether the rows go through a spreadsheet's days by a step of the clock or calendar.

        Even steps alone would not do: the settings of a sweep have those too.
        """
        days = np.asarray(self.column.as_numbers().numbers)
        if not _RECENT_DAYS[0] <= np.fmin.reduce(days) <= np.fmax.reduce(days) < _RECENT_DAYS[1]:
            return False
        steps = np.diff(days[~np.isnan(days)])
        steps = steps[steps != 0]  # rows may share a time
        if len(steps) < _FEWEST_STEPS:
            return False
        steps *= np.sign(np.median(steps))  # the newest may come first
        if 30 in steps and 31 in steps and np.isin(steps, range(28, 32)).mean() >= _CLOSE_SHARE:
            return True
        return any(
            (abs(steps - step) <= min(_DAY_ROUNDING, step / 5)).mean() >= _CLOSE_SHARE
            for step in _CLOCK_STEPS
        )

    def are_codes(self) -> bool:
        if not (self.whole and len(self.numbers) and self.numbers.min() >= 0):
            return False
        if self._last_word in _CODE_WORDS:
            return True
        widths = set(map(len, self.labels))
        if len(widths) == 1 and any(map(PADDED_CODE.fullmatch, self.labels)):
            return True
        widths = set(map(len, self._sample()))
        return self._last_word in _NUMBERING_WORDS and min(widths) == max(widths) >= _CODE_DIGITS

    def _are_consecutive(self) -> bool:
        if not self.whole or len(self.numbers) < self.distinct:
            return False
        return bool((np.diff(np.sort(self.numbers)) <= 2).mean() >= _CLOSE_SHARE)


def _is_code(label: str) -> bool:
    """Whether a label only looks like a number, as `007` and `3+` do."""
    return bool(re.match(r"0\d", label) if is_number(label) else STARTS_AS_NUMBER.match(label))
