"""Looking for a point at which a claim fails."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple

from lemma_env.seeding import Draws
from lemma_env.terms import Term
from lemma_env.terms.term import EQ, NUM, variables, walk
from lemma_env.verifier.claims import RELATIONS, Claim
from lemma_env.verifier.evaluate import (
    OutOfRangeError,
    Point,
    Real,
    UndefinedError,
    close,
    inexact,
    value_at,
)

_SECANT_STEPS = 40
_SOLVED_VARIABLES = 4


class Trial(NamedTuple):
    agreed: int
    """Points at which the old term is defined and the new one agrees."""
    counterexample: str | None


def try_points(claim: Claim, count: int) -> Trial:
    """Test `claim` at up to `count` corner points and `count` seeded ones."""
    names = variables(claim.before, claim.after, *(fact.term for fact in claim.facts))
    equations = claim.before.op == EQ and claim.after.op == EQ
    unknowns = [name for name in names if name not in claim.naturals][:_SOLVED_VARIABLES]
    agreed = 0
    for start in _points(claim, names, count):
        if not _meets_facts(claim, start):
            continue
        points = [start]
        if equations:
            # A point drawn blindly solves neither equation, and so would show nothing.
            for equation, name in product((claim.before, claim.after), unknowns):
                with suppress(UndefinedError, OutOfRangeError):
                    points += _solution_near(equation, start, name)
        for point in points:
            try:
                fault = _fault_at(claim, point, equations)
            except (UndefinedError, OutOfRangeError):
                continue
            if fault:
                place = ", ".join(f"{name} = {_show(point[name])}" for name in names[:12])
                return Trial(agreed, f"at {place}, {fault}" if place else fault)
            agreed += 1
    return Trial(agreed, None)


def _points(claim: Claim, names: list[str], count: int) -> Iterator[Point]:
    if not names:
        yield {}
        return
    corners = [(0, 1, 2) if name in claim.naturals else (0, 1, -1, 2) for name in names]
    for values in islice(product(*corners), count):
        yield dict(zip(names, map(Fraction, values), strict=True))
    terms = (claim.before, claim.after, *(fact.term for fact in claim.facts))
    # Poles and the edges of a domain tend to lie at the literals.
    landmarks = [0, *sorted({n.value for term in terms for n in walk(term) if n.op == NUM})]
    draws = Draws("verifier")

    def draw(name: str) -> Fraction:
        kind = draws.below(6)
        centre = draws.choice(landmarks) if kind < 2 else 0
        if name in claim.naturals:
            return Fraction(centre + (kind > 0) * draws.below(7))
        offset = Fraction(draws.between(1, 40), draws.choice((1, 2, 7, 11))) if kind else 0
        return Fraction(centre + offset) * draws.choice((1, 1, -1))

    for _ in range(count):
        yield {name: draw(name) for name in names}


def _meets_facts(claim: Claim, point: Point) -> bool:
    try:
        values = [(relation, value_at(term, point)) for relation, term in claim.facts]
    except (UndefinedError, OutOfRangeError):
        return False
    return all(isinstance(v, Fraction) and RELATIONS[relation](v) for relation, v in values)


def _fault_at(claim: Claim, point: Point, equations: bool) -> str | None:
    old = value_at(claim.before, point)
    try:
        new = value_at(claim.after, point)
    except UndefinedError:
        return "the old term is defined and the new one is not"
    if not equations:
        return None if close(old, new) else f"the value changes from {_show(old)} to {_show(new)}"
    if (old == 0) == (new == 0):
        return None
    rest = old or new
    if not isinstance(rest, Fraction) and abs(rest) < 1e-20:
        raise OutOfRangeError  # as near a solution as rounding can tell
    return f"only the {'old' if old == 0 else 'new'} equation holds"


def _solution_near(equation: Term, start: Point, name: str) -> list[Point]:
    """Solve for `name` by the secant method. Its first step is exact, and solves a linear case."""
    last, here = start[name], start[name] + Fraction(1, 3)
    last_error = value_at(equation, start)
    for step in range(_SECANT_STEPS):
        point = {**start, name: here}
        error = value_at(equation, point)
        if error == 0:
            return [point]
        values = [last, here, last_error, error]
        if step or not all(isinstance(value, Fraction) for value in values):
            last, here, last_error, error = map(inexact, values)
        if close(error, last_error):
            break
        last, here, last_error = here, here - error * (here - last) / (error - last_error), error
    return []


def _show(value: Real) -> str:
    if isinstance(value, Fraction) and max(abs(value.numerator), value.denominator) < 10**12:
        return str(value)
    rounded = inexact(value)
    return str(rounded.context.nstr(rounded, 8))
