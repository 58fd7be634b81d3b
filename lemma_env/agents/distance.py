"""Agents that steer by how much a term looks like the target."""

from collections import Counter
from collections.abc import Callable

from lemma_env.agents.agent import Attempt
from lemma_env.agents.players import play_out
from lemma_env.agents.search import search
from lemma_env.episode import Game, State
from lemma_env.errors import LimitError
from lemma_env.problems import Problem
from lemma_env.rules import Move
from lemma_env.terms import Term
from lemma_env.terms.term import EQ, walk

READER_EFFORT = 25
"""The successors that `reader` may generate for each step of the budget, unless it is told."""


def _features(term: Term) -> Counter[object]:
    """Each subterm, and each node's shape: its operator, with the operators or leaves below it."""
    parts = [term]
    features: list[object] = []
    for part in parts:
        parts += part.args
        shape = [operand.op if operand.args else operand.digest for operand in part.args]
        features += (part.digest, (part.op, *shape))
    return Counter(features)


def distance_to(target: Term) -> Callable[[Term], int]:
    """The number of subterms, and of two-level shapes, that one term has and the other lacks.

    Subterms reward a part that is finished. Shapes reward progress above an unfinished part.
    """
    wanted = _features(target)

    def distance(term: Term) -> int:
        features = _features(term)
        shared = sum(min(features[each], wanted[each]) for each in features.keys() & wanted.keys())
        return 2 * (term.size + target.size - shared)

    return distance


def closest(game: Game, problem: Problem, seed: int) -> Attempt:
    """The successor nearest to the target, of those not yet visited if there are any."""
    distance = distance_to(problem.target)
    visited = set()

    def rank(move: Move) -> tuple[bool, float]:
        try:
            return move.result in visited, distance(move.result)
        except LimitError:
            return True, float("inf")

    def choose(state: State) -> Move:
        visited.add(state.term)
        return min(state.moves, key=rank)

    return play_out(game, problem, choose)


def best_first(game: Game, problem: Problem, seed: int, *, max_successors: int) -> Attempt:
    """Always expand the state nearest to the target."""
    distance = distance_to(problem.target)
    return search(game, problem, max_successors, lambda state: distance(state.term))


def reader(
    game: Game, problem: Problem, seed: int, *, max_successors: int | None = None
) -> Attempt:
    """Keep only equations whose right side is part of the target's, and extend the longest."""
    effort = max_successors or READER_EFFORT * game.budget.of(problem)
    target = problem.target
    parts = set(walk(target.args[1])) if target.op == EQ else set()

    def rank(state: State) -> int | None:
        term = state.term
        return -term.args[1].size if term.op == EQ and term.args[1] in parts else None

    return search(game, problem, effort, rank)
