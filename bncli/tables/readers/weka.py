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
from bncli.tables.columns.labels import exact_number, label_of, tidy
from bncli.tables.layout.keywords import Layout, States
from bncli.tables.layout.records import read_lines
from bncli.tables.readers.source import Source, batches_of_rows

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_WORD = rf"""(?:{_QUOTED}|[^\s,{{}}'"%]++)"""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+(?P<name>{_WORD})\s*(?:\{{\s*(?P<states>{_WORD}(?:[\s,]++{_WORD})*+)\s*\}}"
    r"|(?P<number>numeric|real|integer)\b|(?:string|date)\b)",
    re.IGNORECASE,
)
_QUOTED_OR_COMMENT = re.compile(rf"({_QUOTED})|%.*")
_QUOTED_OR_GAP = re.compile(rf"({_QUOTED})|\s*,\s*|\s+")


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
            for row in content["data"]:
                cells = zip(row, lines.numeric, strict=True)
                yield [_shortest(cell or "") if numeric else cell or "" for cell, numeric in cells]

    return Source(batches_of_rows(lines.names, rows()), layout.get("decimal"), declared=declared)


def _shortest(cell: str) -> str:
    """In a numeric attribute, 0 and 0.0 are one value."""
    number = exact_number(cell)
    return label_of(number) if number == number else cell


def _with_commas(row: str) -> str:
    """Without its comment. Spaces and tabs separate values too, except in a sparse row."""
    row = _QUOTED_OR_COMMENT.sub(lambda found: found[1] or "", row).strip()
    if row.startswith("{"):
        return row
    return _QUOTED_OR_GAP.sub(lambda found: found[1] or ",", row)


class _Lines:
    """The file's lines, with each declaration in the one form that the library reads right.

    It knows no dates, cuts the fractions off an `integer`, and can take for ever over a faulty
    list of states. So it is told that whatever is not nominal is text.
    """

    def __init__(self, path: Path, encoding: str) -> None:
        self._path, self._encoding = path, encoding
        self._number, self._in_data = 0, False
        self.names: list[str] = []
        self.numeric: list[bool] = []

    def __iter__(self) -> Iterator[str]:
        for line in read_lines(self._path, self._encoding):
            self._number += 1
            keyword = "" if self._in_data else line.lstrip()[:10].lower()
            if keyword.startswith("@relation"):
                yield "@relation table"
            elif keyword == "@attribute":
                yield self._attribute(line.strip())
            elif self._in_data:
                yield _with_commas(line) if re.search(r"[ \t%]", line) else line.strip()
            else:
                self._in_data = keyword.startswith("@data")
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
        self.numeric.append(bool(found["number"]))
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
                cause = f"a row needs {len(self.names):,} values, and nothing more"
            else:
                cause = "ARFF has @relation, then each @attribute, and then @data"
            raise self._fault(cause) from None

    def _fault(self, cause: str) -> InputError:
        return InputError(f"{self._path}, line {max(self._number, 1)}: {cause}")
