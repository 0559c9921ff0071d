"""From the text of an expression to the steps that compute it, operands first.

Precedence is R's (R Language Definition, section 10.4.2), parsed by precedence climbing.
"""

import re
from typing import NamedTuple

from engine.data.unicode import normalized
from engine.errors import OptionError, shorten

LONGEST = 2000
DEEPEST = 50
WIDEST_RANGE = 100_000

_LEXEME = re.compile(
    r"""\s*+(?:
      (?P<number>(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?L?)
    | (?P<name>(?:[^\W\d_]|\.)[\w.]*+)
    | `(?P<column>(?:[^`\\]|\\.)*+)`
    | (?P<text>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|“[^”]*+”|‘[^’]*+’)
    | (?P<sign>%in%|%/%|%%|[=!<>]=|<-|&&|\|\||.)
    | (?P<end>\Z))""",
    re.VERBOSE | re.DOTALL,
)
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_BINDING = {
    "|": 1, "&": 2, **dict.fromkeys(COMPARISONS, 4), "+": 5, "-": 5, "*": 6, "/": 6,
    "%in%": 7, "%%": 7, "%/%": 7, ":": 8, "^": 10,
}  # fmt: skip
_PREFIX_BINDING = {"!": 3, "-": 9, "+": 9}
_HINTS = {
    "=": "Write == to compare.",
    "<-": "Nothing can be assigned. For less than a negative number, put a space after the <.",
    "&&": "Write & for and.",
    "||": "Write | for or.",
    "and": "Write & for and.",
    "or": "Write | for or.",
    '"': "The quote is never closed.",
    "'": "The quote is never closed.",
    "`": "The backtick is never closed.",
}
_ESCAPES = {"n": "\n", "t": "\t"}


class Lexeme(NamedTuple):
    kind: str
    text: str
    at: int


class Step(NamedTuple):
    """A lexeme that is a value; or an "operator" or "call" of the last `takes` values.

    `names` has the name given to each argument of a call, or "".
    """

    kind: str
    text: str
    at: int
    takes: int = 0
    names: tuple[str, ...] = ()


class ExpressionError(OptionError):
    """An error in an expression. Its cause starts with the position."""


def fault(at: int, cause: str) -> ExpressionError:
    return ExpressionError(f"At character {at + 1}: {cause}")


def tokens_of(text: str) -> list[Lexeme]:
    if len(text) > LONGEST:
        raise fault(LONGEST, f"The limit is {LONGEST:,} characters.")
    lexemes: list[Lexeme] = []
    for match in _LEXEME.finditer(text):
        kind = str(match.lastgroup)
        content = match[kind][1:-1] if kind == "text" else match[kind]
        if kind in ("text", "column"):
            content = re.sub(r"(?s)\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), content)
        at = match.start(kind) - (kind == "column")
        lexemes.append(Lexeme(kind, normalized(content), at))
    return lexemes


def token_end(text: str, at: int) -> int:
    """The offset just past the lexeme that starts at `at`."""
    match = _LEXEME.match(text, at)
    assert match, "any character is a lexeme"
    return match.end()


def parse(text: str) -> list[Step]:
    parser = _Parser(tokens_of(text))
    parser.expression(0, 0)
    parser.expect("")
    return parser.steps


class _Parser:
    def __init__(self, lexemes: list[Lexeme]) -> None:
        self._ahead = [lexemes[-1], *reversed(lexemes)]  # a stack, with a spare end to peek at
        self.steps: list[Step] = []

    def expression(self, least: int, depth: int) -> None:
        """Parse up to the next operator that binds no tighter than `least`."""
        if depth > DEEPEST:
            raise fault(self._ahead[-1].at, f"The limit is {DEEPEST} levels of nesting.")
        first = len(self.steps)
        self._operand(depth)
        while (binding := _BINDING.get(self._sign(), 0)) > least:
            _, sign, at = self._ahead.pop()
            middle = len(self.steps)
            self.expression(binding - (sign == "^"), depth + 1)
            if sign == ":":
                _check_range(at, self.steps[first:middle], self.steps[middle:])
            if sign in COMPARISONS and self._sign() in COMPARISONS:
                raise fault(self._ahead[-1].at, "Join two comparisons with &, as in 1 < x & x < 5.")
            self.steps.append(Step("operator", sign, at, 2))

    def expect(self, sign: str) -> None:
        lexeme = self._ahead.pop()
        if (lexeme.kind, lexeme.text) != ("sign" if sign else "end", sign):
            wanted = f"an operator or {sign}" if sign else "an operator"
            hint = " A name with spaces goes in backticks." if lexeme.kind == "name" else ""
            raise _unexpected(lexeme, wanted, hint)

    def _sign(self, ahead: int = 1) -> str:
        kind, text, _ = self._ahead[-ahead]
        return text if kind == "sign" else ""

    def _operand(self, depth: int) -> None:
        sign, lexeme = self._sign(), self._ahead.pop()
        if sign in _PREFIX_BINDING:
            self.expression(_PREFIX_BINDING[sign], depth + 1)
            self.steps.append(Step("operator", sign, lexeme.at, 1))
        elif sign == "(":
            self.expression(0, depth + 1)
            self.expect(")")
        elif lexeme.kind in ("sign", "end"):
            raise _unexpected(lexeme, "a name or a value")
        elif lexeme.kind == "name" and self._sign() == "(":
            names = self._arguments(depth)
            self.steps.append(Step("call", lexeme.text, lexeme.at, len(names), names))
        else:
            self.steps.append(Step(*lexeme))

    def _arguments(self, depth: int) -> tuple[str, ...]:
        names: list[str] = []
        while self._sign() == ("," if names else "("):
            self._ahead.pop()
            if not names and self._sign() == ")":
                break
            named = self._ahead[-1].kind == "name" and self._sign(2) == "="
            names.append(self._ahead[-1].text if named else "")
            if named:
                del self._ahead[-2:]
            self.expression(0, depth + 1)
        self.expect(")")
        return tuple(names)


def _unexpected(lexeme: Lexeme, wanted: str, hint: str = "") -> ExpressionError:
    if lexeme.kind in ("sign", "name") and lexeme.text in _HINTS:
        return fault(lexeme.at, _HINTS[lexeme.text])
    found = "the end" if lexeme.kind == "end" else f'"{shorten(lexeme.text)}"'
    return fault(lexeme.at, f"Expected {wanted}, but found {found}.{hint}")


def _check_range(at: int, *ends: list[Step]) -> None:
    values = []
    for first, *rest in ends:
        value = float(first.text.rstrip("L")) if first.kind == "number" else 0.5
        signs = [(step.kind, step.text) for step in rest]
        if not value.is_integer() or signs not in ([], [("operator", "-")]):
            raise fault(at, "A range needs a whole number on each side, as in 1:5.")
        values.append(-value if rest else value)
    if abs(values[0] - values[1]) >= WIDEST_RANGE or max(map(abs, values)) > 2**52:
        raise fault(at, f"A range can have at most {WIDEST_RANGE:,} values.")


def quoted(name: str) -> str:
    """A column's name as an expression has it: in backticks, unless it is plain."""
    is_plain = re.fullmatch(r"[^\W\d_][\w.]*", name) and name not in ("TRUE", "FALSE", "NA", "Inf")
    return name if is_plain else "`" + re.sub(r"([`\\])", r"\\\1", name) + "`"
