"""`fork`: solve a nested equation by the one route that its unsimplified target records."""

from collections.abc import Sequence
from typing import NamedTuple

from lemma_env.problems.families import fork_blocks
from lemma_env.problems.families.family import Derivation, Family
from lemma_env.seeding import Draws
from lemma_env.terms import Term
from lemma_env.terms.parser import parse_pattern
from lemma_env.terms.term import EQ, literal, node, substitute, variable

_UNKNOWNS = "tuvwxyz"
_CONSTANTS = range(2, 20)
_INNER, _RIGHT = variable("a"), variable("c")
_NUMBERS = tuple(map(parse_pattern, ("n", "m", "k", "{n + m}", "{n * m}")))


class Route(NamedTuple):
    result: Term
    moves: tuple[str, ...]


class Block(NamedTuple):
    left: Term
    routes: tuple[Route, ...]
    steps: int


def _blocks(table: fork_blocks.Table) -> tuple[Block, ...]:
    def moves(rules: str) -> tuple[str, ...]:
        return tuple(rule if rule.startswith("cancel_") else f"{rule}@1" for rule in rules.split())

    blocks = []
    for left, listed in table.items():
        routes = [Route(parse_pattern(result), moves(rules)) for result, rules in listed.items()]
        blocks.append(Block(parse_pattern(left), tuple(routes), len(routes[0].moves)))
    return tuple(blocks)


SEEN = _blocks(fork_blocks.SEEN)
UNSEEN = _blocks(fork_blocks.UNSEEN)


def _fit(draws: Draws, depth: int, blocks: Sequence[Block]) -> list[Block]:
    """Blocks whose steps add up to `depth`, the outermost first."""
    chosen = []
    while depth:
        block = draws.choice(blocks)
        # No block has one step, so one step must never be left over.
        if block.steps == depth or block.steps <= depth - 2:
            chosen.append(block)
            depth -= block.steps
    return chosen


def nest(draws: Draws, blocks: Sequence[Block]) -> Derivation:
    """The problem of these blocks, the outermost first, with drawn constants and routes."""
    unknown = left = variable(draws.choice(_UNKNOWNS))
    value = right = literal(draws.between(2, 199))
    moves: list[str] = []
    layers = []
    for block in blocks:
        n, m, k = draws.sample(_CONSTANTS, 3)
        numbers = dict(zip(_NUMBERS, map(literal, (n, m, k, n + m, n * m)), strict=True))
        route = draws.choice(block.routes)
        right = substitute(route.result, numbers | {_RIGHT: right})
        moves += route.moves
        layers.append((block.left, numbers))
    for pattern, numbers in reversed(layers):
        left = substitute(pattern, numbers | {_INNER: left})
    start, target = node(EQ, left, value), node(EQ, unknown, right)
    return Derivation("fork", str(start), str(target), tuple(moves))


def _draw(draws: Draws, depth: int) -> Derivation:
    return nest(draws, _fit(draws, depth, SEEN))


def _draw_unseen(draws: Draws, depth: int) -> Derivation:
    """About half the blocks are unseen, and at least one. The depth must be 3 or more."""
    while True:
        blocks = _fit(draws, depth, SEEN + UNSEEN * (len(SEEN) // len(UNSEEN)))
        if any(block in UNSEEN for block in blocks):
            return nest(draws, blocks)


FAMILY = Family(
    name="fork",
    depths=range(2, 1_281),
    ladder=(2, 4, 8, 16, 32, 64, 128),
    draw=_draw,
    tiers=("fork",),
    split="seen",
    draw_unseen=_draw_unseen,
)
