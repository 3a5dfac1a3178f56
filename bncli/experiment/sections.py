"""The keys of a config, and the checks of their values. Types are those of learning's options."""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, TypeVar

from bncli.errors import InputError, suggestion
from bncli.learning.options.types import OptionType, byte_count, name, names, real, switch, whole
from bncli.limits import MAX_REPLICATES, MAX_ROWS, MAX_STATES
from bncli.tables.layout.keywords import layout_keys

S = TypeVar("S")

_LEAST_MEMORY = 10**6


def _key(check: OptionType | type, default: Any = None) -> Any:
    """`check` is a type of option, or the class of a section."""
    return field(default=default, metadata={"check": check})


def _one_of(*words: str) -> OptionType:
    def check(value: Any) -> str:
        if value not in words:
            raise InputError(f"must be {' or '.join(words)}, not {value!r:.80}")
        return value

    return check


def _memory(value: Any) -> int:
    if (size := byte_count(value)) < _LEAST_MEMORY:
        raise InputError("must be at least 1MB; give it a unit, as in 2GB")
    return size


def _bins(value: Any) -> int | str:
    return value if value == "auto" else whole(2, MAX_STATES)(value)


def _runs(value: Any) -> list[dict[str, Any]]:
    if not (isinstance(value, list) and all(isinstance(run, dict) for run in value)):
        raise InputError(f"must be a list of keys with values, not {value!r:.80}")
    return value


@dataclass(frozen=True)
class Cases:
    train: int = _key(whole(1, MAX_ROWS), MISSING)
    test: int = _key(whole(1, MAX_ROWS), MISSING)


@dataclass(frozen=True)
class Split:
    train: int | None = _key(whole(1, MAX_ROWS))
    order: str | None = _key(_one_of("random", "time"))


@dataclass(frozen=True)
class DataFiles:
    file: str | None = _key(name)
    train: str | None = _key(name)
    test: str | None = _key(name)
    split: Split = _key(Split, Split())
    ignore: tuple[str, ...] = _key(names, ())
    bins: int | str | None = _key(_bins)
    layout: Any = field(default_factory=dict)  # its keys stand beside the others


@dataclass(frozen=True)
class Limits:
    jt_size: int = _key(whole(1), 50_000_000)
    seconds: float | None = _key(real("(0, inf)"))
    memory: int | None = _key(_memory)


@dataclass(frozen=True)
class Document:
    runs: list[dict[str, Any]] = _key(_runs, MISSING)
    network: str | None = _key(name)
    name: str | None = _key(name)
    cases: Cases | None = _key(Cases)
    dataset: DataFiles | None = _key(DataFiles)
    seed: int = _key(whole(0, float("inf")), 0)
    limits: Limits = _key(Limits, Limits())
    replicates: int = _key(whole(1, MAX_REPLICATES), 1)


def read_section(section: Callable[..., S], content: Any, place: str = "") -> S:
    """`place` is the path of the section's keys, as in `dataset.split.`."""
    if not isinstance(content, Mapping):
        raise InputError(
            f"{place[:-1] or 'a config'} must be keys with values, not {content!r:.80}"
        )
    declared = fields(section)  # type: ignore[arg-type]
    layout = _layout_checks() if section is DataFiles else {}
    checks = {each.name: each.metadata["check"] for each in declared if each.metadata} | layout
    for key in content.keys() - checks.keys():
        raise InputError(f"there is no key {place + key!r}; {suggestion(key, checks)}")
    for each in declared:
        if each.metadata and each.default is MISSING and each.name not in content:
            raise InputError(f"the key {place + each.name!r} is missing")
    values = {key: _checked(checks[key], value, place + key) for key, value in content.items()}
    if layout:
        values["layout"] = {key: values.pop(key) for key in layout if key in values}
    return section(**values)


def _checked(check: Any, value: Any, place: str) -> Any:
    if isinstance(check, type):
        return read_section(check, value, f"{place}.")
    try:
        return check(value)
    except InputError as error:
        raise InputError(f"{place} {error}") from None


def _layout_checks() -> dict[str, OptionType]:
    by_type: dict[Any, OptionType] = {bool: switch, int: whole(0), str: name}
    return {key: by_type.get(kind, names) for key, kind, _ in layout_keys()}
