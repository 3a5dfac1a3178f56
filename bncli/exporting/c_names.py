"""Names and labels as C identifiers, strings and comments, in which they stay text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from bncli.model.variable import Variable

_LONGEST = 40
_SPOKEN = {"<=": "LE", ">=": "GE", "<": "LT", ">": "GT", "+": "PLUS"}
_SIGNS = re.compile(r"[<>]=?|\+|(?<!\w)-(?=[\d.]|$)|(?<=\w)-$")
# Standard C's, and those that they or most programs include, in glibc, newlib and avr-libc.
_SYSTEM_HEADERS = re.compile(
    "assert|complex|ctype|errno|fenv|float|inttypes|iso646|limits|locale|math|setjmp|signal"
    "|std(align|arg|atomic|bit|bool|ckdint|def|int|io|lib|noreturn|c-predef|int-gcc)|string|tgmath"
    "|threads|time|uchar|wchar|wctype|_ansi|_newlib_version|alloca|arduino|dirent|dlfcn|endian"
    "|fcntl|features(-time64)?|getopt|libintl|malloc|memory|newlib|poll|pthread|reent|sched"
    "|semaphore|strings|syslimits|termios|unistd|windows|xlocale",
    re.IGNORECASE,  # as the file systems of macOS and Windows are
)


def is_system_header(stem: str) -> bool:
    return bool(_SYSTEM_HEADERS.fullmatch(stem))


def prefix_of(stem: str) -> str:
    """What the names of functions and types begin with."""
    prefix = _joined(stem)
    return prefix if prefix[:1].isalpha() else f"model_{prefix}".rstrip("_")


def variable_words(variables: Sequence[Variable]) -> list[str]:
    return _distinct([_word(variable.name) for variable in variables])


def state_words(variables: Sequence[Variable]) -> list[str]:
    """`VARIABLE_STATE` for the states of all variables, one after another."""
    words = []
    for variable, name in zip(variables, variable_words(variables), strict=True):
        bins = 0 if variable.edges is None else len(variable.edges) + 1
        for k, state in enumerate(variable.states):
            words.append(f"{name}_BIN_{k}" if k < bins else f"{name}_{_word(state) or f's{k}'}")
    return _distinct(words)


def string_literal(text: str) -> str:
    """UTF-8 in a source that is pure ASCII."""
    return '"' + "".join(c if " " <= c <= "~" else _octal(c) for c in _defused(text)) + '"'


def commented(text: str) -> str:
    """The same for a comment, where letters of any script stay legible."""
    return '"' + "".join(c if c.isprintable() else _octal(c) for c in _defused(text)) + '"'


def _defused(text: str) -> str:
    """With nothing that ends a string, begins or ends a comment, or makes a trigraph."""
    text = re.sub(r'["\\]|(?<=\?)\?', lambda found: "\\" + found[0], text)
    return re.sub(r"(?<=\*)/|/(?=\*)", lambda found: _octal(found[0]), text)


def _octal(character: str) -> str:
    return "".join(f"\\{byte:03o}" for byte in character.encode("utf-8", "surrogatepass"))


def _word(label: str) -> str:
    spoken = _SIGNS.sub(lambda sign: f" {_SPOKEN.get(sign[0], 'MINUS')} ", label)
    return _joined(spoken.upper()).upper()[:_LONGEST].rstrip("_")


def _joined(text: str) -> str:
    unaccented = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "_".join(re.findall("[A-Za-z0-9]+", "".join(unaccented)))


def _distinct(words: list[str]) -> list[str]:
    """Words that clash all get their position, so that none passes for another.

    The small letter keeps those apart from every word, since words are in capitals.
    """
    counts = Counter(words)
    return [
        word if word and counts[word] == 1 else f"{word}_n{k}".lstrip("_")
        for k, word in enumerate(words)
    ]
