"""Text as terms: the grammar of docs/grammar.md, read with two explicit stacks."""

import re
from fractions import Fraction

from lemma_env.errors import LimitError, ParseError, did_you_mean, quoted
from lemma_env.limits import MAX_CHARACTERS, MAX_DIGITS, MAX_NAME_LENGTH, MAX_NODES
from lemma_env.terms.printer import PRECEDENCE
from lemma_env.terms.term import (
    ADD,
    BRACES,
    DIV,
    EQ,
    FUNCTIONS,
    MUL,
    NEG,
    POW,
    SUB,
    Term,
    literal,
    node,
    number,
    variable,
)

_TOKEN = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+)|([A-Za-z][A-Za-z0-9_]*)|(\*\*|\S)")
_NUMBER, _NAME = 1, 2
_OPERATORS = {
    "=": EQ,
    "+": ADD,
    "-": SUB,
    "\N{MINUS SIGN}": SUB,
    "*": MUL,
    "\N{MULTIPLICATION SIGN}": MUL,
    "\N{MIDDLE DOT}": MUL,
    "\N{DOT OPERATOR}": MUL,
    "/": DIV,
    "\N{DIVISION SIGN}": DIV,
    "^": POW,
    "**": POW,
}
_GROUP = 0  # plain parentheses on the operator stack

_MENDS = {
    character: mend
    for characters, mend in {
        "\\$": "LaTeX is not read: write a / b, a * b and x^(n + 1)",
        "<>≤≥≠": "inequalities are not part of the grammar",
        "[]{}": "group with ( and )",
        ",": "write numbers as 1000 or 0.5; a function takes one operand",
        "⁰¹²³⁴⁵⁶⁷⁸⁹": "write a power as x^2",
        "\N{EN DASH}\N{EM DASH}\N{HYPHEN}": "write a minus as -",
        "|": "write abs(x)",
        "√": "write sqrt(x)",
    }.items()
    for character in characters
}


def parse(text: str) -> Term:
    """The term that `text` spells. Raises ParseError, or LimitError if it is too large."""
    return _Parser(text, braces=False, first_column=1).run()


def parse_pattern(text: str, first_column: int = 1) -> Term:
    """Like `parse`, for a part of a rule's line, which may hold `{computed}` numbers."""
    return _Parser(text, braces=True, first_column=first_column).run()


def as_term(value: Term | str) -> Term:
    return value if isinstance(value, Term) else parse(value)


class _Parser:
    def __init__(self, text: str, braces: bool, first_column: int) -> None:
        self.text = text
        self.braces = braces
        self.first_column = first_column
        self.operands: list[Term] = []
        self.operators: list[tuple[int, int]] = []  # each with its offset in the text
        self.leaves: dict[str, Term] = {}
        self.nodes = 0

    def refuse(self, offset: int, cause: str) -> ParseError:
        error = ParseError(f"column {offset + self.first_column}: {cause}")
        error.column = offset + self.first_column
        return error

    def too_large(self, offset: int, what: str) -> LimitError:
        return LimitError(f"column {offset + self.first_column}: {what}")

    def run(self) -> Term:
        if not isinstance(self.text, str):
            raise self.refuse(0, f"an expression is text, not {quoted(self.text)}")
        if len(self.text) > MAX_CHARACTERS:
            raise LimitError(f"an expression may have at most {MAX_CHARACTERS:,} characters")
        wants_operand = True
        previous = None
        tokens = _TOKEN.finditer(self.text)
        for token in tokens:
            if not wants_operand:
                assert previous is not None
                wants_operand = self.read_operator(token, previous)
            elif token[0] in FUNCTIONS:
                bracket = next(tokens, None)
                if bracket is None or bracket[0] != "(":
                    raise self.refuse(
                        token.start(), f"{token[0]} is a function: write {token[0]}(x)"
                    )
                self.operators.append((FUNCTIONS[token[0]], bracket.start()))
                self.nodes += 1
            else:
                wants_operand = self.read_operand(token)
            if self.nodes > MAX_NODES or len(self.operators) > MAX_NODES:
                raise self.too_large(
                    token.start(), f"an expression may have at most {MAX_NODES:,} nodes or levels"
                )
            previous = token
        if previous is None:
            raise self.refuse(0, "the expression is empty")
        if wants_operand:
            raise self.refuse(
                len(self.text.rstrip()), "the expression ends where an operand is due"
            )
        self.reduce(0)
        if self.operators:
            offset = self.operators[-1][1]
            raise self.refuse(offset, f"this {self.text[offset]} is never closed")
        return self.operands[0]

    def read_operand(self, token: re.Match[str]) -> bool:
        """Take a token where an operand is due. Returns whether one is still due."""
        word = token[0]
        if token.lastindex in (_NUMBER, _NAME):
            leaf = self.leaves.get(word)
            if leaf is None:
                leaf = self.leaves[word] = self.read_leaf(token)
            self.operands.append(leaf)
            self.nodes += leaf.size
            return False
        if word == "(":
            self.operators.append((_GROUP, token.start()))
        elif word == "{" and self.braces:
            self.operators.append((BRACES, token.start()))
        elif _OPERATORS.get(word) == SUB:
            self.operators.append((NEG, token.start()))
            self.nodes += 1
        elif word in _OPERATORS or word == ")":
            mend = {
                "+": ": there is no unary plus",
                "=": ": an equation has one = between its sides",
            }
            raise self.refuse(token.start(), f"an operand is due before {word}{mend.get(word, '')}")
        else:
            raise self.unknown(token)
        return True

    def read_leaf(self, token: re.Match[str]) -> Term:
        word = token[0]
        if token.lastindex == _NAME:
            if len(word) > MAX_NAME_LENGTH:
                raise self.too_large(
                    token.start(), f"a name may have at most {MAX_NAME_LENGTH} characters"
                )
            return variable(word)
        # The point counts, as 0.1 has one digit more in its denominator than after its point.
        if len(word) > MAX_DIGITS:
            raise self.too_large(token.start(), f"a number may have at most {MAX_DIGITS:,} digits")
        return number(Fraction(word)) if "." in word else literal(int(word))

    def read_operator(self, token: re.Match[str], previous: re.Match[str]) -> bool:
        """Take a token that follows an operand. Returns whether another operand is due."""
        word = token[0]
        op = _OPERATORS.get(word)
        if op is not None:
            # `^` groups to the right, and `=` not at all.
            self.reduce(PRECEDENCE[op] + (op in (POW, EQ)))
            if op == EQ and self.operators and self.operators[-1][0] == EQ:
                raise self.refuse(token.start(), "a second =: put one equation in parentheses")
            self.operators.append((op, token.start()))
            self.nodes += 1
            return True
        if word == ")" or (word == "}" and self.braces):
            self.reduce(0)
            if not self.operators or (self.operators[-1][0] == BRACES) != (word == "}"):
                raise self.refuse(token.start(), f"this {word} closes nothing")
            opened, _ = self.operators.pop()
            if opened != _GROUP:
                self.operands[-1] = node(opened, self.operands[-1])
            return False
        if word == "(" or token.lastindex in (_NUMBER, _NAME):
            raise self.missing_operator(token, previous)
        raise self.unknown(token)

    def reduce(self, loosest: int) -> None:
        """Apply waiting operators that bind at least as tightly as `loosest`, up to a bracket."""
        operators, operands = self.operators, self.operands
        while operators and PRECEDENCE.get(operators[-1][0], -1) >= loosest:
            op, _ = operators.pop()
            if op == NEG:
                operands[-1] = node(NEG, operands[-1])
            else:
                right = operands.pop()
                operands[-1] = node(op, operands[-1], right)

    def missing_operator(self, token: re.Match[str], previous: re.Match[str]) -> ParseError:
        before, word = previous[0][:20], token[0][:20]
        if previous.lastindex == _NAME and word == "(":
            if before == "log":
                mend = "; write ln for the natural logarithm"
            else:
                mend = did_you_mean(before.lower(), FUNCTIONS) if len(before) > 1 else ""
            mend = (
                mend
                or f"; the functions are {', '.join(FUNCTIONS)}, and a product is {before} * (...)"
            )
            return self.refuse(previous.start(), f"unknown function {before}{mend}")
        if previous.lastindex == _NUMBER:
            if token.lastindex == _NUMBER:
                return self.refuse(token.start(), f"the number {word} follows the number {before}")
            if re.match(r"[eE][+-]?[0-9]", self.text[previous.end() : previous.end() + 3]):
                return self.refuse(token.start(), f"no exponent notation: write {before} * 10^n")
        return self.refuse(token.start(), f"no implicit multiplication: write {before} * {word}")

    def unknown(self, token: re.Match[str]) -> ParseError:
        word = token[0]
        mend = _MENDS.get(word, "names are ASCII letters, digits and _" if word.isalpha() else "")
        return self.refuse(token.start(), f"unexpected {word!r}{': ' if mend else ''}{mend}")
