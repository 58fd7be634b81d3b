"""What a rule's case asserts, in the verifier's own words."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from lemma_env.terms import Term

RELATIONS: dict[str, Callable[[int | Fraction], bool]] = {
    "zero": lambda value: value == 0,
    "nonzero": lambda value: value != 0,
    "positive": lambda value: value > 0,
    "nonnegative": lambda value: value >= 0,
    "whole": lambda value: value.denominator == 1,
    "fractional": lambda value: value.denominator != 1,
}


class Fact(NamedTuple):
    """`term` is defined, and its value is as `relation`, a key of RELATIONS, says."""

    relation: str
    term: Term


class Claim(NamedTuple):
    """Rewriting `before` to `after` is true for all values of the variables that meet `facts`."""

    before: Term
    after: Term
    naturals: frozenset[str] = frozenset()
    """Variables that stand for non-negative integers. The others stand for any real."""
    facts: tuple[Fact, ...] = ()
