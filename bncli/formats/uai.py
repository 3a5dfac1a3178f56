"""The format of the UAI inference competitions. Variables and states are named 0, 1, ..."""

import re

from bncli.errors import InputError, TooLarge
from bncli.formats.draft import Draft, listed
from bncli.limits import MAX_CELLS, MAX_STATES, MAX_VARIABLES
from bncli.model.network import Network
from bncli.model.variable import Variable
from bncli.progress import note

_NAMED_SCOPE = re.compile(r"^[0-9]++(?: [0-9]++)++ ++# ", re.MULTILINE)


class _Words:
    def __init__(self, text: str) -> None:
        self._words = re.sub("#.*", "", text).split()  # aGrUM adds comments
        self._position = 0

    @property
    def left(self) -> int:
        return len(self._words) - self._position

    def take(self, count: int, what: str) -> list[str]:
        if count > self.left:
            raise InputError(f"the file ends before the end of {what}")
        self._position += count
        return self._words[self._position - count : self._position]

    def integer(self, what: str, limit: int) -> int:
        [word] = self.take(1, what)
        if not re.fullmatch("[0-9]{1,100}", word):
            raise InputError(f"{what} must be a whole number, not {word[:40]!r}")
        if int(word) > limit:
            raise TooLarge(f"{what} is {int(word):,}; the limit is {limit:,}")
        return int(word)


def loads(text: str) -> Network:
    words, draft = _Words(text), Draft()
    [kind] = words.take(1, "the preamble")
    if kind.upper() != "BAYES":
        raise InputError(f"a Bayesian network starts with 'BAYES', but this with {kind[:40]!r}")
    count = words.integer("the number of variables", MAX_VARIABLES)
    cards = [words.integer(f"the state count of variable {v}", MAX_STATES) for v in range(count)]
    if sum(cards) > words.left:
        raise InputError("the file is too short to hold the tables of its variables")
    for v, card in enumerate(cards):
        draft.declare(Variable(str(v), tuple(map(str, range(card)))))
    factors = words.integer("the number of tables", MAX_VARIABLES)
    for *parents, child in [_scope(words, factor) for factor in range(factors)]:
        what = f"the table of variable {child}"
        cells = words.integer(f"the size of {what}", MAX_CELLS)
        draft.define(child, parents, listed(words.take(cells, what)))
    network = draft.network()
    if words.left:
        note(f"the {words.left:,} values after the last table of the UAI file were left unread")
    if len(_NAMED_SCOPE.findall(text)) >= factors:
        note(
            "the '# name' comments suggest that aGrUM wrote this UAI file. It lists parents in "
            "reverse, so any table with two or more is wrong here; "
            "save the model from pyAgrum as BIF or NET"
        )
    return network


def _scope(words: _Words, factor: int) -> list[str]:
    what = f"scope {factor + 1}"
    scope = words.take(words.integer(f"the length of {what}", MAX_VARIABLES), what)
    if not scope:
        raise InputError(f"{what} is empty")
    return scope
