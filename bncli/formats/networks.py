"""Model files: the extension chooses the format, and `.gz` may follow it."""

import codecs
import gzip
import shlex
import zlib
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from bncli import bundled
from bncli.errors import InputError, TooLarge, listing, located
from bncli.files import PathLike, check_writable, protect, replacing
from bncli.limits import MAX_MODEL_BYTES
from bncli.model.network import Network, junction_tree
from bncli.spelling import flag, spelled, spelling_for, style

_BLOCK = 1 << 20


class Format(NamedTuple):
    """A module of this package with `loads`, and with `dumps` if the format is written."""

    module: str
    written: bool = True
    takes_bytes: bool = False  # XML declares its own encoding
    continuous: bool = False  # it holds continuous variables
    whole: bool = False  # and also their warps, and a series

    def load(self) -> ModuleType:
        return import_module(f"bncli.formats.{self.module}")


FORMATS = {
    ".json": Format("model_json", continuous=True, whole=True),
    ".bif": Format("bif"),
    ".net": Format("hugin", continuous=True),
    ".xml": Format("xmlbif", takes_bytes=True),
    ".bifxml": Format("xmlbif", takes_bytes=True),
    ".xmlbif": Format("xmlbif", takes_bytes=True),
    ".xdsl": Format("xdsl", written=False, takes_bytes=True),
    ".dsc": Format("dsc", written=False),
    ".uai": Format("uai", written=False),
}


def read_network(source: PathLike, encoding: str | None = None) -> Network:
    """Read a model file, or the bundled network of that name."""
    path = bundled.locate(source, "networks")
    if not path.exists():
        names = listing(bundled.names("networks"))
        raise InputError(f"{path}: there is no such file; the bundled networks are {names}")
    protect(path)
    with located(str(path)):
        chosen = _format_of(path, FORMATS, "reads")
        content = _read_bytes(path)
        try:
            as_is = chosen.takes_bytes and encoding is None
            return chosen.load().loads(content if as_is else _decode(content, encoding or "utf-8"))
        except UnicodeDecodeError as error:
            raise _undecodable(path, error, encoding) from None


def check_output(path: PathLike, dynamic: bool = False) -> None:
    """Refuse a path that `write_network` would refuse, before the work that would fill it."""
    if not _writer_of(Path(path)).whole and dynamic:
        how = f"bncli convert {flag('unroll')} N" if style() == "command" else "bncli.unroll(m, N)"
        raise InputError(
            f"{path}: only .json holds a model with a past; from that, `{how}` "
            "gives N rows of it for this format"
        )
    check_writable(path)


def needs_discrete(path: PathLike) -> bool:
    """Whether a network that is learned for this file must do without continuous variables."""
    return not _writer_of(Path(path)).continuous


def needs_unwarped(path: PathLike) -> bool:
    """Whether its continuous variables must be Gaussian in the data's own units."""
    return not _writer_of(Path(path)).whole


def write_network(network: Network, path: PathLike) -> None:
    path = Path(path)
    check_output(path, network.series is not None)
    if network.learned and network.order is None:  # keep the size that learning reported
        network = replace(network, order=junction_tree(network).order)
    content = _writer_of(path).load().dumps(network).encode()
    with located(str(path)):
        _check_length(content)
    with replacing(path) as scratch:
        scratch.write_bytes(gzip.compress(content, 6, mtime=0) if _packed(path) else content)


def _packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _format_of(path: Path, choices: dict[str, Format], verb: str) -> Format:
    extension = Path(path.name.lower().removesuffix(".gz")).suffix
    if extension not in choices:
        raise InputError(
            f"the extension chooses a model's format, and bncli {verb} {', '.join(choices)} "
            "(each also with .gz)"
        )
    return choices[extension]


def _writer_of(path: Path) -> Format:
    with located(str(path)):
        return _format_of(path, {key: f for key, f in FORMATS.items() if f.written}, "writes")


def _read_bytes(path: Path) -> bytes:
    try:
        with gzip.open(path) if _packed(path) else path.open("rb") as stream:
            content = bytearray()  # in blocks, as one read would reserve memory for the limit
            while block := stream.read(_BLOCK):
                content += block
                _check_length(content)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"this is not a whole gzip file ({error})") from None
    return bytes(content)


def _check_length(content: bytes | bytearray) -> None:
    if len(content) > MAX_MODEL_BYTES:
        raise TooLarge(f"a model file may hold at most {MAX_MODEL_BYTES:,} bytes, unpacked")


def _decode(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"{spelled('encoding', encoding)} names no text encoding") from None


def _undecodable(path: Path, error: UnicodeDecodeError, encoding: str | None) -> InputError:
    line = error.object.count(b"\n", 0, error.start) + 1
    fault = f"line {line}: this is not {encoding or 'UTF-8'} text"
    if encoding:
        return InputError(f"{fault}; name another encoding")
    marked = error.object.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    likely = "utf-16" if marked else "cp1252"
    if style() == "python":
        hint = f"bncli.read_network({str(path)!r}, {spelled('encoding', likely)})"
    else:  # only `convert` takes a model's encoding
        files = shlex.join(map(str, [path, path.with_name(f"{path.name}.json")]))
        with spelling_for("command"):
            hint = f"bncli convert {spelled('encoding', likely)} {files}"
    return InputError(f"{fault}. Name its encoding, which from Windows is often {likely}: {hint}")
