"""Proving a claim for all values of its variables, with SymPy.

SymPy's expressions are built node by node, so no text ever reaches its parser.
"""

from collections.abc import Sequence
from math import comb
from typing import Any, NamedTuple

import sympy

from lemma_env.terms import Term
from lemma_env.terms import term as ops
from lemma_env.verifier.claims import Claim
from lemma_env.verifier.sampling import try_points

Expression = Any

_POINTS = 64
_MAX_DEGREE = 24
_MAX_MONOMIALS = 2_000
_FUNCTIONS = {
    ops.LN: sympy.log,
    ops.EXP: sympy.exp,
    ops.SIN: sympy.sin,
    ops.COS: sympy.cos,
    ops.SQRT: sympy.sqrt,
    ops.ABS: sympy.Abs,
}


class _Condition(NamedTuple):
    """What must hold for a node to be defined. `power` is about `value` to the `exponent`."""

    relation: str
    value: Expression
    exponent: Expression = None


def objection(claim: Claim) -> str | None:
    """None if `claim` is proved, and otherwise why not, with a counterexample if one is found."""
    counterexample = try_points(claim, _POINTS).counterexample
    if counterexample is not None:
        return f"is false: {counterexample}"
    terms = (claim.before, claim.after, *(fact.term for fact in claim.facts))
    if any(_too_hard(term) for term in terms):
        return "cannot be proved: it is too large to multiply out"
    proof = _Proof(claim)
    if proof.is_vacuous():
        return "cannot be proved: its left side or its guard never has a value"
    if not all(map(proof.follows, proof.needed)):
        return "cannot be proved: its right side may be undefined where its left side is defined"
    if claim.before.op == ops.EQ and claim.after.op == ops.EQ:
        return None if proof.same_solutions() else "cannot be proved to keep the same solutions"
    return None if _is_zero(proof.before - proof.after) else "cannot be proved to keep the value"


def _too_hard(term: Term) -> bool:
    """Whether multiplying out could take long, from bounds on the degree and the monomials."""

    def bounds(part: Term, operands: Sequence[tuple[int, int, int]]) -> tuple[int, int, int]:
        """Degree, monomials, and the largest constant that the part could put in an exponent."""
        if not operands:
            return 1, 1, part.value if part.op == ops.NUM else 1
        degree, monomials, constant = operands[0]
        if part.op == ops.POW:
            power = min(max(operands[1][2], 1), _MAX_DEGREE + 1)
            degree, monomials = degree * power, comb(monomials + power - 1, power)
            constant **= power
        elif len(operands) == 2:
            other_degree, other_monomials, other_constant = operands[1]
            if part.op in (ops.MUL, ops.DIV):
                degree, monomials = degree + other_degree, monomials * other_monomials
                constant = max(constant, 1) * max(other_constant, 1)
            else:
                degree, monomials = max(degree, other_degree), monomials + other_monomials
                constant += other_constant
        elif part.op in (ops.SIN, ops.COS, ops.TAN, ops.EXP):
            # sin(n * a) expands to degree n, and exp(n * ln(a)) is a^n.
            degree, monomials = max(degree, constant), 2 ** min(monomials, 20)
            constant = 3 ** min(constant, _MAX_DEGREE) if part.op == ops.EXP else 1
        if degree > _MAX_DEGREE or monomials > _MAX_MONOMIALS:
            raise OverflowError
        return degree, monomials, constant

    try:
        ops.fold(term, bounds)
    except OverflowError:
        return True
    return False


def _is_zero(expression: Expression) -> bool:
    return bool(
        sympy.expand(sympy.numer(sympy.together(expression))) == 0
        or sympy.simplify(sympy.expand_trig(expression)) == 0
    )


def _factors(expression: Expression) -> list[Expression]:
    """Expressions such that `expression`, where it is defined, is 0 exactly when one of them is."""
    factors = []
    for factor in sympy.Mul.make_args(sympy.factor(expression)):
        base, exponent = factor.as_base_exp()
        if factor.is_Pow and exponent.is_negative:
            continue
        factors.append(base if factor.is_Pow and exponent.is_positive else factor)
    return factors


class _Proof:
    """A claim in SymPy's terms, with what may be assumed and what must be shown."""

    def __init__(self, claim: Claim) -> None:
        self.symbols = self._symbols(claim)
        self._use_equalities(claim)
        self.known: list[_Condition] = []
        self.needed: list[_Condition] = []
        for relation, term in claim.facts:
            self.known.append(_Condition(relation, self._translate(term, self.known)))
        self.before = self._translate(claim.before, self.known)
        self.after = self._translate(claim.after, self.needed)
        self.claim = claim

    @staticmethod
    def _symbols(claim: Claim) -> dict[str, Expression]:
        names = ops.variables(claim.before, claim.after, *(fact.term for fact in claim.facts))
        symbols = {name: sympy.Symbol(name, real=True) for name in names}
        for name in claim.naturals:
            symbols[name] = sympy.Symbol(name, integer=True, nonnegative=True)
        return symbols

    def _use_equalities(self, claim: Claim) -> None:
        """Build what the facts say of single variables into the symbols, where SymPy can use it."""
        for relation, term in claim.facts:
            value = self._translate(term, [])
            if relation in ("nonzero", "positive") and value.is_Symbol and value.is_nonnegative:
                self._replace(value, sympy.Symbol(value.name, integer=True, positive=True))
            elif relation == "whole":
                share, symbol = value.as_coeff_Mul()
                if symbol.is_Symbol and symbol.is_integer and share.is_Rational:
                    self._replace(symbol, share.q * symbol)  # whole(n / 2): n is twice a natural
            elif relation == "zero":
                for symbol in sorted(value.free_symbols, key=str):
                    slope = sympy.diff(value, symbol)
                    if slope.is_Rational and slope != 0:
                        self._replace(symbol, sympy.expand(symbol - value / slope))
                        break

    def _replace(self, symbol: Expression, value: Expression) -> None:
        self.symbols = {name: old.subs(symbol, value) for name, old in self.symbols.items()}

    def _translate(self, term: Term, conditions: list[_Condition]) -> Expression:
        def combine(part: Term, operands: Sequence[Expression]) -> Expression:
            if not operands:
                return sympy.Integer(part.value) if part.op == ops.NUM else self.symbols[part.value]
            op, left, right = part.op, operands[0], operands[-1]
            if op in (ops.LN, ops.SQRT):
                conditions.append(_Condition("positive" if op == ops.LN else "nonnegative", left))
            if op in _FUNCTIONS:
                return _FUNCTIONS[op](left)
            if op == ops.TAN:
                op, left, right = ops.DIV, sympy.sin(left), sympy.cos(left)
            if op == ops.DIV:
                conditions.append(_Condition("nonzero", right))
                return left / right
            if op == ops.POW:
                if right.is_integer and right.is_negative:
                    conditions.append(_Condition("nonzero", left))
                conditions.append(_Condition("power", left, right))
                return left**right
            if op == ops.MUL:
                return left * right
            return -left if op == ops.NEG else left + right if op == ops.ADD else left - right

        return ops.fold(term, combine)

    def is_vacuous(self) -> bool:
        values = (self.before, self.after, *(condition.value for condition in self.known))
        return any(value.has(sympy.nan, sympy.zoo, sympy.I) for value in values)

    def follows(self, condition: _Condition) -> bool:
        if condition in self.known:
            return True
        relation, value, exponent = condition
        if relation == "nonzero":
            return self._is_nonzero(value)
        if relation != "power":
            return self._has_sign(value, strictly=relation == "positive")
        if exponent.is_integer or _Condition("whole", exponent) in self.known:
            return self._has_sign(exponent, strictly=False) or self._is_nonzero(value)
        return self._has_sign(value, strictly=True)

    def _is_nonzero(self, value: Expression) -> bool:
        known = [
            factor
            for relation, given, _ in self.known
            if relation in ("nonzero", "positive")
            for factor in _factors(given)
        ]

        def holds(factor: Expression) -> bool:
            if factor.is_zero is False or factor in known or -factor in known:
                return True
            return bool(factor.is_Pow and factor.base in known)

        return all(map(holds, _factors(value)))

    def _has_sign(self, value: Expression, strictly: bool) -> bool:
        """Whether `value` is positive, or if not `strictly`, at least 0."""
        enough = ("positive",) if strictly else ("positive", "nonnegative")
        known = [given for relation, given, _ in self.known if relation in enough]

        def holds(part: Expression) -> bool:
            if part in known or (part.is_positive if strictly else part.is_nonnegative):
                return True
            if any((part - given).is_nonnegative for given in known):
                return True
            return bool(part.is_Pow and part.base in known)

        return holds(value) or all(map(holds, sympy.Mul.make_args(value)))

    def same_solutions(self) -> bool:
        olds, news = self._forms(self.claim.before), self._forms(self.claim.after)
        for old, new in ((olds[0], news[0]), (olds[1], news[0]), (olds[0], news[1])):
            if _is_zero(old - new):
                return True
            if old != 0:
                ratio = sympy.fraction(sympy.cancel(new / old))
                if all(map(self._is_nonzero, ratio)):
                    return True
        return False

    def _forms(self, equation: Term) -> tuple[Expression, Expression]:
        """Two expressions that are 0 just where `equation` holds, since exp is one-to-one."""
        left, right = (self._translate(side, []) for side in equation.args)
        return left - right, sympy.exp(left) - sympy.exp(right)
