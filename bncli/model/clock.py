"""How a table tells the time of its rows."""

from dataclasses import dataclass

MONTH = 365.25 / 12 * 86_400  # its mean length, in seconds


@dataclass(frozen=True)
class Clock:
    """`columns` has one name, or those of the date and of the time of day.

    A `counter` is a plain number. Any other time is in seconds since 1970, and in `utc` if the
    table names a zone. `order` says how 01/02/03 is read: "dmy", "mdy", "ymd", or None if no date
    was written so. With `every`, the rows within so many seconds, or counts, merge into one.
    """

    columns: tuple[str, ...]
    counter: bool = False
    order: str | None = None
    utc: bool = False
    every: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(self.columns))
