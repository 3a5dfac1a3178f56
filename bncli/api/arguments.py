"""Checks of arguments that the command line leaves to click."""

from numbers import Integral

from bncli.errors import InputError


def check_count(name: str, number: object) -> None:
    if not isinstance(number, Integral) or int(number) < 0:
        raise InputError(f"{name} must be a whole number of at least 0, not {number!r}")
