"""The value of a term at a point: exact while that is cheap, and to 80 digits beyond."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from lemma_env.terms import Term
from lemma_env.terms import term as ops

Real = Any
"""A Fraction, or an mpmath float."""
Point = Mapping[str, Real]

_EXACT_BITS = 8_000
_LARGEST_EXPONENT = 10**6
_DIGITS = 80
_TOLERANCE = Fraction(1, 10**50)


class UndefinedError(Exception):
    """The term has no real value at this point."""


class OutOfRangeError(Exception):
    """The value is too large, or too near a singularity, to be told reliably."""


@cache
def _context() -> Any:
    import mpmath

    context = mpmath.mp.clone()
    context.dps = _DIGITS
    return context


def inexact(value: Real) -> Real:
    if isinstance(value, Fraction):
        return _context().mpf(value.numerator) / value.denominator
    return value


def close(first: Real, second: Real) -> bool:
    """Equality for exact values, and agreement to 50 digits otherwise."""
    if isinstance(first, Fraction) and isinstance(second, Fraction):
        return first == second
    first, second = inexact(first), inexact(second)
    return bool(abs(first - second) <= inexact(_TOLERANCE) * max(abs(first), abs(second)))


def value_at(term: Term, point: Point) -> Real:
    def combine(part: Term, operands: Sequence[Real]) -> Real:
        if part.op == ops.NUM:
            return Fraction(part.value)
        if part.op == ops.VAR:
            return point[part.value]
        if len(operands) == 1:
            return _unary(part.op, operands[0])
        value = _binary(part.op, *operands)
        return (
            inexact(value) if isinstance(value, Fraction) and _bits(value) > _EXACT_BITS else value
        )

    return ops.fold(term, combine)


def _bits(value: Fraction) -> int:
    return value.numerator.bit_length() + value.denominator.bit_length()


def _binary(op: int, left: Real, right: Real) -> Real:
    if op == ops.POW:
        return _power(left, right)
    if not (isinstance(left, Fraction) and isinstance(right, Fraction)):
        left, right = inexact(left), inexact(right)
    if op == ops.MUL:
        return left * right
    if op == ops.DIV:
        if right == 0:
            raise UndefinedError
        return left / right
    if op != ops.ADD:
        right = -right
    # What is left of a cancellation is rounding noise, which must not pass for a divisor.
    return Fraction(0) if close(left, -right) else left + right


def _power(base: Real, exponent: Real) -> Real:
    if exponent == 0 or base == 1:
        return Fraction(1)
    if base == 0:
        if exponent < 0:
            raise UndefinedError
        return Fraction(0)
    if abs(exponent) > _LARGEST_EXPONENT:
        raise OutOfRangeError
    whole = round(exponent)
    if not close(exponent, Fraction(whole)):
        if base < 0:
            raise UndefinedError
        return _unary(ops.EXP, inexact(exponent) * _context().ln(inexact(base)))
    if isinstance(base, Fraction) and _bits(base) * abs(whole) <= _EXACT_BITS:
        return base**whole
    if abs(_context().mag(inexact(base)) * whole) > 100 * _LARGEST_EXPONENT:
        raise OutOfRangeError
    return inexact(base) ** whole


def _unary(op: int, value: Real) -> Real:
    if op == ops.NEG:
        return -value
    if op == ops.ABS:
        return abs(value)
    if (op == ops.LN and value <= 0) or (op == ops.SQRT and value < 0):
        raise UndefinedError
    if op == ops.LN:
        return Fraction(0) if close(value, Fraction(1)) else _context().ln(inexact(value))
    if op == ops.SQRT:
        return _context().sqrt(inexact(value))
    if abs(value) > _LARGEST_EXPONENT:
        raise OutOfRangeError
    name = {ops.EXP: "exp", ops.SIN: "sin", ops.COS: "cos", ops.TAN: "tan"}[op]
    return getattr(_context(), name)(inexact(value))
