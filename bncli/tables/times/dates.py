"""Between dates and seconds since 1970. pandas parses, once what it would guess is settled."""

import re
import warnings
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from bncli.tables.columns.kinds import DIGIT_DATE, TIMESTAMP

DAY = 86_400
_THREE_NUMBERS = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d),?")
_TIME_OF_DAY = re.compile(r"(\d\d?)(?:[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?)?\s*([ap]m)?", re.I)
_ZONE = re.compile(r":\d\d(\.\d+)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)$")
_FIRST_YEAR = 69  # of the last century, among years of two digits
# Spellings that pandas lacks, each with one that it has.
_RESPELLINGS = [
    (re.compile(r"^(\d{8})[:_ ](\d{4})"), r"\1T\2"),
    (re.compile(r"^(\d{4})M"), r"\1-"),
    (re.compile(r"[ T_](\d\d?)\.(\d\d)\.(\d\d)$"), r" \1:\2:\3"),
    (re.compile(r"(:\d\d),(\d+)"), r"\1.\2"),
    (re.compile(r" (?!UTC|GMT)[A-Z]{2,3}T$"), ""),  # CET or PST, which several zones share
]


def has_zone(labels: Sequence[str]) -> bool:
    return any(map(_ZONE.search, labels[:1]))


def possible_orders(labels: Sequence[str]) -> list[str]:
    """The orders in which most dates like 01/02/03 can be read. Empty if there is none such."""
    found = filter(None, map(_THREE_NUMBERS.match, {label[:11] for label in labels}))
    dates = {match.groups() for match in found}
    if not dates:
        return []
    firsts, marks, _, lasts = map(set, zip(*dates, strict=True))
    orders = ["dmy"] if marks == {"."} else ["dmy", "mdy"]
    if all(len(last) == 2 for last in lasts) and len(firsts) < len(lasts):  # years change slowest
        orders.append("ymd")
    texts = [f"{a}{mark}{b}{mark}{c}" for a, mark, b, c in dates]
    read = {order: np.isfinite(seconds_of(texts, order)).sum() for order in orders}
    return [order for order in orders if read[order] == max(read.values())]


def seconds_of(labels: Sequence[str], order: str | None) -> np.ndarray:
    """NaN for a label that is no date. Without an `order`, 01/02/03 is none."""
    seconds = _parsed(labels, "ISO8601")
    rest = [i for i in np.flatnonzero(np.isnan(seconds)).tolist() if _is_date(labels[i])]
    texts = [_respelt(labels[i], order) for i in rest]
    for form in ("ISO8601", "%Y-%m-%d %H:%M", "%Y-%m-%d %I:%M:%S %p", "mixed"):  # the last is slow
        if not rest:
            break
        seconds[rest] = found = _parsed(texts, form)
        left = np.flatnonzero(np.isnan(found)).tolist()
        if form != "mixed":
            left = [k for k in left if _may_be_guessed(texts[k])]
        rest, texts = [rest[k] for k in left], [texts[k] for k in left]
    return seconds


def _is_date(label: str) -> bool:
    return bool(TIMESTAMP.fullmatch(label) or DIGIT_DATE.fullmatch(label)) and not is_time(label)


def _may_be_guessed(text: str) -> bool:
    """pandas would swap the month and the day of 2025-13-01."""
    month = re.match(r"\d{4}\D(\d\d)\D", text)
    return bool(text) and not (month and int(month[1]) > 12)


def _respelt(label: str, order: str | None) -> str:
    if found := _THREE_NUMBERS.match(label):
        if order is None:
            return ""
        part = dict(zip(order, map(int, found.group(1, 3, 4)), strict=True))
        century = 0 if part["y"] > 99 else 1900 if part["y"] >= _FIRST_YEAR else 2000
        label = f"{century + part['y']}-{part['m']:02}-{part['d']:02}{label[found.end() :]}"
    for pattern, replacement in _RESPELLINGS:
        label = pattern.sub(replacement, label)
    return label


def _parsed(texts: Sequence[str], form: str) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):
        times = pd.to_datetime(pd.Index(texts, object), format=form, utc=True, errors="coerce")
    return (times.tz_localize(None).to_numpy("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(
        1, "s"
    )


def is_time(label: str) -> bool:
    """Whether this is a time of day without a date."""
    return ":" in label and _TIME_OF_DAY.fullmatch(label) is not None


def seconds_of_day(label: str) -> float:
    """Of a time such as 13:30, 1:30 PM or 24:00, or of a plain hour. NaN for anything else."""
    if not (found := _TIME_OF_DAY.fullmatch(label)):
        return np.nan
    hour, minute, second = (float((part or "0").replace(",", ".")) for part in found.groups()[:3])
    if half := found[4]:
        hour = hour % 12 + 12 * (half.lower() == "pm")
    return hour * 3600 + minute * 60 + second if hour <= 24 and minute < 60 else np.nan


def duration(text: str) -> float:
    """The seconds in a text such as 10min, or NaN."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about the case of a unit
            return float(pd.Timedelta(text).total_seconds())
    except (ValueError, OverflowError):
        return np.nan


def date_labels(seconds: np.ndarray, utc: bool) -> list[str]:
    """As 2025-03-01 13:30:00, with a fraction only if some time has one."""
    unit: Literal["ms", "s"] = "ms" if (seconds % 1 > 0).any() else "s"
    times = pd.to_datetime(np.round(seconds * 1000), unit="ms").to_numpy()
    zone: Literal["UTC", "naive"] = "UTC" if utc else "naive"
    texts = np.datetime_as_string(times, unit, zone).tolist()
    return ["" if text == "NaT" else text.replace("T", " ") for text in texts]
