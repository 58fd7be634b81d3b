"""A rule set as tables of integers."""

from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lemma_env.rules import RuleSet
from lemma_env.rules.arithmetic import Formula
from lemma_env.rules.cases import SHAPES, Case
from lemma_env.terms import Term
from lemma_env.terms.term import ABS, BINARY, BRACES, NUM, VAR
from lemma_env.terms.tokens import FIRST_LETTER, FIRST_LITERAL, MAX_TOKEN_NUMBER, VOCABULARY_SIZE
from lemma_env.verifier.claims import RELATIONS

# What a check asks of a node, other than to be one operator.
ANY_TERM, ANY_LITERAL, THIS_LITERAL = -1, -2, -3
# A guard's kind. Those on shapes come first.
GUARD_KINDS = (*SHAPES, *RELATIONS)
IS_LITERAL, IS_VARIABLE, IS_NATURAL, IS_SCALED = map(
    GUARD_KINDS.index, ("literal", "variable", "natural", "scaled")
)
ZERO, NONZERO, POSITIVE, NONNEGATIVE, WHOLE, FRACTIONAL = map(
    GUARD_KINDS.index, ("zero", "nonzero", "positive", "nonnegative", "whole", "fractional")
)
SHAPE_KINDS = len(SHAPES)

# The index of cases tells tokens apart by class: each operator, variables, 0, 1, 2, other literals.
VARIABLE_CLASS = ABS + 1
ZERO_CLASS = VARIABLE_CLASS + 1
LITERAL_CLASS = ZERO_CLASS + 3
CLASSES = LITERAL_CLASS + 1
TOKEN_CLASS = np.full(VOCABULARY_SIZE, LITERAL_CLASS, np.uint8)
TOKEN_CLASS[: ABS + 1] = range(ABS + 1)
TOKEN_CLASS[FIRST_LETTER:FIRST_LITERAL] = VARIABLE_CLASS
TOKEN_CLASS[FIRST_LITERAL : FIRST_LITERAL + 3] = range(ZERO_CLASS, LITERAL_CLASS)

_CASE = np.dtype(
    [(name, np.int32) for name in ("rule", "checks", "guards", "pieces", "end", "may_keep_term")]
)
_ROW = np.dtype([("kind", np.int32), ("place", np.int32), ("value", np.int64), ("end", np.int64)])


class Tables(NamedTuple):
    cases: NDArray[Any]
    """Each case's rule number, and where its checks, guards and pieces lie in `rows`."""
    rows: NDArray[Any]
    """A check has the `place` of its twin. A formula is the rows from `value` to `end`."""
    runs: NDArray[np.int32]
    """For the classes of a node and its operands, where their run of `candidates` begins."""
    candidates: NDArray[np.int32]
    """Runs of cases, each closed by -1."""
    reach: int
    """-1 for anywhere."""


@lru_cache(maxsize=8)
def tables_of(rules: RuleSet) -> Tables:
    rows: list[tuple[int, int, int, int]] = []
    cases = [_add_case(case, rows) for case in rules.cases]
    index = np.zeros(CLASSES**3, np.int32)
    candidates = [-1]
    numbers = {id(case): number for number, case in enumerate(rules.cases)}
    for root in {case.left.op for case in rules.cases}:
        seconds = range(1, CLASSES) if root in BINARY else (0,)
        for classes in product(range(1, CLASSES), seconds):
            run = [
                numbers[id(case)]
                for case in rules.candidates((root, _operator(classes[0]), _operator(classes[1])))
                if all(map(_literal_fits, case.left.args, classes))
            ]
            if run:
                index[(root * CLASSES + classes[0]) * CLASSES + classes[1]] = len(candidates)
                candidates += (*run, -1)
    return Tables(
        np.array(cases, _CASE),
        np.array(rows, _ROW),
        index,
        np.array(candidates, np.int32),
        -1 if rules.reach is None else rules.reach,
    )


def _operator(token_class: int) -> int:
    return token_class if token_class <= ABS else VAR if token_class == VARIABLE_CLASS else NUM


def _literal_fits(pattern: Term, token_class: int) -> bool:
    return pattern.op != NUM or min(ZERO_CLASS + pattern.value, LITERAL_CLASS) == token_class


def _held(value: int) -> int:
    """Any number that is too large for an environment stands as the first that is."""
    return min(value, MAX_TOKEN_NUMBER + 1)


def _add_case(case: Case, rows: list[tuple[int, int, int, int]]) -> tuple[int, ...]:
    def add_formula(formula: Formula) -> tuple[int, int]:
        start = len(rows)
        rows.extend((op, 0, _held(content), 0) for op, content in formula)
        return start, len(rows)

    checks = []
    for check in case.checks:
        kind = check.op or ANY_TERM
        if kind == NUM:
            kind = ANY_LITERAL if check.value is None else THIS_LITERAL
        checks.append((kind, check.twin, _held(check.value or 0), 0))
    guards = [
        (GUARD_KINDS.index(shape), place, int(wanted), 0)
        for shape, place, wanted in case.shape_guards
    ]
    for relation, formula in case.number_guards:
        guards.append((GUARD_KINDS.index(relation), 0, *add_formula(formula)))
    pieces = []
    for op, content, formula in case.pieces:
        if op == BRACES:
            pieces.append((op, 0, *add_formula(formula)))
        else:
            pieces.append((op, content if op == VAR else 0, _held(content), 0))
    bounds = []
    for part in (checks, guards, pieces):
        bounds.append(len(rows))
        rows += part
    return (case.rule_number, *bounds, len(rows), case.may_keep_term)
