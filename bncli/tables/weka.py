"""Reading ARFF, the format of Weka and OpenML."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import arff

from bncli.errors import InputError, TooLarge, located
from bncli.limits import MAX_VARIABLES
from bncli.model.variable import Variable, first_repeated
from bncli.tables.labels import tidy
from bncli.tables.layout import Layout
from bncli.tables.records import read_lines
from bncli.tables.source import Source, States, batches_of_rows

_WORD = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,{}'"]++)"""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+(?P<name>{_WORD})\s*"
    rf"(?:\{{\s*(?P<states>{_WORD}(?:\s*,\s*{_WORD})*+)\s*\}}|(?:numeric|real|integer|string|date)\b)",
    re.IGNORECASE,
)


def open_table(path: Path, layout: Layout, states: States) -> Source:
    lines = _Lines(path, layout.get("encoding") or "UTF-8")
    with lines.explaining():
        content = arff.load(lines, return_type=arff.DENSE_GEN)
    if (repeated := first_repeated(lines.names)) is not None:
        raise InputError(f"{path}: two attributes are named {repeated!r}; rename one")
    missing = {"", *map(tidy, layout.get("na_values") or ())}
    declared = {}
    for name, (_, kind) in zip(lines.names, content["attributes"], strict=True):
        labels = (tidy(label or "") for label in kind) if isinstance(kind, list) else ()
        if kept := tuple(label for label in dict.fromkeys(labels) if label not in missing):
            with located(str(path)):
                declared[name] = Variable(name, kept)

    def rows() -> Iterator[list[str]]:
        with lines.explaining():
            yield from ([cell or "" for cell in row] for row in content["data"])

    return Source(batches_of_rows(lines.names, rows()), layout.get("decimal"), declared=declared)


class _Lines:
    """The file's lines, with each declaration in the one form that the library reads right.

    It knows no dates, cuts the fractions off an `integer`, and can take for ever over a faulty
    list of states. So it is told that whatever is not nominal is text.
    """

    def __init__(self, path: Path, encoding: str) -> None:
        self._path, self._encoding = path, encoding
        self._number, self._in_data = 0, False
        self.names: list[str] = []

    def __iter__(self) -> Iterator[str]:
        for line in read_lines(self._path, self._encoding):
            self._number += 1
            keyword = "" if self._in_data else line.lstrip()[:10].lower()
            if keyword.startswith("@relation"):
                yield "@relation table"
            elif keyword == "@attribute":
                yield self._attribute(line.strip())
            else:
                self._in_data |= keyword.startswith("@data")
                yield line.strip()

    def _attribute(self, line: str) -> str:
        if not (found := _ATTRIBUTE.match(line)):
            raise self._fault(
                "an attribute needs a name and then numeric, string, date or a list such as {a, b}"
            )
        if len(self.names) == MAX_VARIABLES:
            raise TooLarge(
                f"{self._path}: there are more columns than the limit, {MAX_VARIABLES:,}"
            )
        name = found["name"]
        name = re.sub(r"\\(.)", r"\1", name[1:-1]) if name[0] in "'\"" else name
        self.names.append(tidy(name) or f"V{len(self.names) + 1}")
        states = ", ".join(re.findall(_WORD, found["states"] or ""))
        return f"@attribute a{len(self.names)} " + (f"{{{states}}}" if states else "string")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except arff.BadNominalValue:
            raise self._fault("a value is not among those that its attribute declares") from None
        except (arff.ArffException, ValueError, csv.Error):
            if self._in_data and self.names:
                cause = f"a row needs {len(self.names):,} values between commas, and nothing more"
            else:
                cause = "ARFF has @relation, then each @attribute, and then @data"
            raise self._fault(cause) from None

    def _fault(self, cause: str) -> InputError:
        return InputError(f"{self._path}, line {max(self._number, 1)}: {cause}")
