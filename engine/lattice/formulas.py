"""Models as formulas in the columns' names, such as death ~ qsmk + age*sex.

The notation is that of Wilkinson and Rogers (1973, Applied Statistics 22). Models are hierarchical,
so a:b and a*b are the same.
"""

import re
from collections import deque

from engine.data.expressions import syntax
from engine.data.table import Table
from engine.errors import OptionError, TooLargeError, listing, shorten
from engine.lattice.sets import maximal, members, singles, union
from engine.lattice.system import Structure, System

SHIFT = r"(?:lag|lead)\((?:`[^`]*`|[^()`])*\)"
_TOKEN = re.compile(rf"\s*({SHIFT}|`(?:[^`\\]|\\.)*`|[-+*:^()~]|[^-+*:^()~`]+|`)")
_MOST_TERMS, _DEEPEST = 20_000, 20
_ADVICE = "A formula is like y ~ a + b*c. A name with such signs goes in `backticks`."


def is_formula(text: str) -> bool:
    return "~" in re.sub(r"\{[^{}]*\}", "", text)


def outcome_named(text: str, table: Table) -> str | None:
    """The column on the left of a formula."""
    tokens = _tokens(text) if is_formula(text) else []
    return table.lookup(_unquoted(tokens[0])) if tokens[1:2] == ["~"] else None


def formula_of(system: System, model: Structure) -> str:
    def term(variables: int) -> str:
        return "*".join(quoted(system.variables[place].name) for place in members(variables))

    shown = [
        part
        for part in model
        if system.directed or (part.bit_count() > 1 and part != system.inputs)
    ]
    terms = " + ".join(map(term, sorted(filter(None, shown), key=members))) or "1"
    return f"{term(system.outcome)} ~ {terms}".strip()


def quoted(name: str) -> str:
    return name if re.fullmatch(SHIFT, name) else syntax.quoted(name)


def parse_formula(system: System, text: str) -> Structure:
    """In a neutral system, each variable that the formula doesn't name stands alone."""
    reader = _Reader(system, text)
    left = 0 if reader.next_is("~") else reader.variable()
    if left and system.inputs:
        raise OptionError("With several outcomes, write each in its terms: ~ a*y + b*z + y*z.")
    if left and not reader.next_is("~"):
        raise OptionError(f"Only the outcome goes before the ~. {_ADVICE}")
    if left not in (0, system.outcome):
        name = shorten(system.variables[members(left)[0]].name)
        raise OptionError(f"The formula is for {name}, so make that the data's outcome.")
    parts = reader.sum(0)
    if reader.tokens:
        raise OptionError(f'"{shorten(reader.tokens[0])}" is out of place. {_ADVICE}')
    if union(parts) & system.outcome:
        raise OptionError("The outcome can't be among its own predictors.")
    return maximal([*parts, *system.bottom])


def _tokens(text: str) -> list[str]:
    return [token.strip() for token in _TOKEN.findall(text) if token.strip()]


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token.startswith("`") else token


def _folded(name: str) -> str:
    return "".join(name.split()).casefold()


class _Reader:
    """Reads by recursive descent. An expression's value is its terms, each a set of variables."""

    def __init__(self, system: System, text: str) -> None:
        self.system, self.tokens = system, deque(_tokens(text))
        names = [variable.name for variable in system.variables]
        self._places = {_folded(name): place for place, name in enumerate(names)}
        self._places |= {name: place for place, name in enumerate(names)}

    def next_is(self, *signs: str) -> str:
        """Take the next token, if it is one of these."""
        return self.tokens.popleft() if self.tokens and self.tokens[0] in signs else ""

    def variable(self) -> int:
        if not self.tokens or self.tokens[0] in "-+*:^()~`":
            raise OptionError(f"A name is missing from the formula. {_ADVICE}")
        name = _unquoted(self.tokens.popleft())
        if (place := self._places.get(name, self._places.get(_folded(name)))) is None:
            known = listing([variable.name for variable in self.system.variables], 30)
            raise OptionError(f'No variable in use is called "{shorten(name)}". They are {known}.')
        return 1 << place

    def sum(self, depth: int) -> list[int]:
        terms = self._product(depth)
        while sign := self.next_is("+", "-"):
            more = self._product(depth)
            terms = [*terms, *more] if sign == "+" else _without(terms, more)
            _check_size(len(terms))
        return terms

    def _product(self, depth: int) -> list[int]:
        terms = self._power(depth)
        while self.next_is("*", ":"):
            terms = _crossed(terms, self._power(depth))
        return terms

    def _power(self, depth: int) -> list[int]:
        terms = crossed = self._operand(depth)
        if self.next_is("^"):
            if not self.tokens or not re.fullmatch("[1-9]", order := self.tokens.popleft()):
                raise OptionError("A ^ needs a number from 1 to 9, as in (a + b + c)^2.")
            for _ in range(int(order) - 1):
                crossed = _crossed(crossed, terms)
        return crossed

    def _operand(self, depth: int) -> list[int]:
        if sign := self.next_is("1", "."):
            return [0] if sign == "1" else singles(self.system.free)
        if not self.next_is("("):
            return [self.variable()]
        if depth > _DEEPEST:
            raise OptionError("The formula has too many brackets within each other.")
        terms = self.sum(depth + 1)
        if not self.next_is(")"):
            raise OptionError("A bracket of the formula is never closed.")
        return terms


def _crossed(left: list[int], right: list[int]) -> list[int]:
    _check_size(len(left) * len(right))
    return list(dict.fromkeys(a | b for a in left for b in right))


def _without(terms: list[int], dropped: list[int]) -> list[int]:
    """The terms less these and all that hold them. What lay below those stays."""
    for gone in filter(None, dropped):
        holding = [term for term in terms if term & gone == gone]
        below = (term & ~each for term in holding for each in singles(gone))
        terms = list(dict.fromkeys([*(term for term in terms if term & gone != gone), *below]))
        _check_size(len(terms))
    return terms


def _check_size(terms: int) -> None:
    if terms > _MOST_TERMS:
        raise TooLargeError(f"The formula has over {_MOST_TERMS:,} terms.")
