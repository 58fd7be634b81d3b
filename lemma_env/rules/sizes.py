"""How much room an environment needs, from the rule set and the greatest depth alone."""

from itertools import product
from typing import NamedTuple

from lemma_env.rules.loading import BUILT_IN, load_rules
from lemma_env.rules.ruleset import RuleSet
from lemma_env.terms.term import ABS, EQ, NUM, VAR
from lemma_env.terms.tokens import MAX_TOKEN_NODES

MOST_DEFAULT_MOVES = 256


class Sizes(NamedTuple):
    max_moves: int
    max_nodes: int


def default_sizes(rules: RuleSet, depth: int, largest_term: int = 0) -> Sizes:
    """`largest_term` is given for a user's own problems, whose sizes no depth foretells."""
    name = next((n for n in BUILT_IN if n == rules.name and load_rules(n) == rules), None)
    moves = _most_moves(rules)
    nodes = 4 * depth + 32
    if name == "lemma":
        nodes = 2 * depth + 32
    elif name == "fork":
        # A block has at most two nodes a step. One cancel applies, and three rules on each side.
        moves, nodes = 7, 2 * depth + 8
    elif name == "scramble":
        # Measured: random play outgrows these in under 1% of episodes.
        wanted = min(4 * depth + 16, max(4 * depth, 128))
        moves, nodes = min(max(wanted, 2 * largest_term + 16), moves), 6 * depth + 24
    if largest_term:
        nodes = max(nodes, 2 * largest_term + 32)
    return Sizes(moves, min(nodes, MAX_TOKEN_NODES))


def _most_moves(rules: RuleSet) -> int:
    """A bound on the successors of any term, or MOST_DEFAULT_MOVES if that is less."""
    if rules.reach is None:
        return MOST_DEFAULT_MOVES
    operators = range(EQ, ABS + 1)
    operands = (*operators, VAR, NUM)
    below = at_root = 0
    for signature in product({case.left.op for case in rules.cases}, operands, operands):
        count = len({case.rule for case in rules.candidates(signature)})
        at_root = max(at_root, count)
        below = below if signature[0] == EQ else max(below, count)
    positions = 2 ** (min(rules.reach, 16) + 1) - 2
    return int(min(at_root + positions * below, MOST_DEFAULT_MOVES))
