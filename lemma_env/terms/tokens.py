"""Terms as int16 tokens in prefix order, one a node, from a fixed vocabulary."""

from array import array
from string import ascii_letters
from typing import NamedTuple, TypeVar

from lemma_env.errors import LimitError
from lemma_env.terms.term import NUM, VAR, Term

T = TypeVar("T")

# 0 is padding, and 1 to 31 are the operators' own codes.
FIRST_LETTER = 32  # a to z, then A to Z
FIRST_NAME = FIRST_LETTER + len(ascii_letters)  # longer names, in order of appearance
FIRST_LITERAL = 256  # 0 to 1,023
SMALL_LITERALS = 1024
FIRST_LARGE = FIRST_LITERAL + SMALL_LITERALS  # larger literals, in order of appearance
VOCABULARY_SIZE = 2048
LARGE_SLOTS = VOCABULARY_SIZE - FIRST_LARGE

MAX_TOKEN_NUMBER = 2**31 - 1
"""The largest number in an environment: the product of two still fits in 64 bits."""
MAX_TOKEN_NODES = 2**15 - 1
"""The longest term in an environment, whose positions are int16."""

_LETTERS = {letter: FIRST_LETTER + index for index, letter in enumerate(ascii_letters)}


class Legend(NamedTuple):
    """What the tokens that are handed out within one episode stand for."""

    names: tuple[str, ...] = ()
    numbers: tuple[int, ...] = ()


def encode(term: Term, legend: Legend) -> tuple["array[int]", Legend]:
    """The tokens of `term`, and `legend` with any new names and large numbers added."""
    tokens = array("h")
    stack = [term]
    while stack:
        term = stack.pop()
        if term.args:
            tokens.append(term.op)
            stack += term.args[::-1]
        else:
            token, legend = encode_leaf(term, legend)
            tokens.append(token)
    return tokens, legend


def encode_leaf(leaf: Term, legend: Legend) -> tuple[int, Legend]:
    value = leaf.value
    if leaf.op == NUM and value < SMALL_LITERALS:
        return FIRST_LITERAL + value, legend
    if leaf.op == VAR:
        if value in _LETTERS:
            return _LETTERS[value], legend
        names = _including(legend.names, value, FIRST_LITERAL - FIRST_NAME, "long names")
        return FIRST_NAME + names.index(value), Legend(names, legend.numbers)
    if value > MAX_TOKEN_NUMBER:
        raise LimitError(f"an environment holds no number above {MAX_TOKEN_NUMBER:,}")
    numbers = _including(legend.numbers, value, LARGE_SLOTS, "large numbers")
    return FIRST_LARGE + numbers.index(value), Legend(legend.names, numbers)


def _including(known: tuple[T, ...], value: T, slots: int, what: str) -> tuple[T, ...]:
    if value in known:
        return known
    if len(known) == slots:
        raise LimitError(f"an episode holds at most {slots} different {what}")
    return (*known, value)
