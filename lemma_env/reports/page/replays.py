"""Playing an episode again, for how it really ended and for the data of the page's stepper.

The terms along an episode would take a hundred times the room of its moves. So the page gets
each successor as a case and a place, and fills the case's pattern in. It matches nothing itself.
"""

import base64
import json
import zlib
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from lemma_env.agents.derivations import Playout, play_claim
from lemma_env.agents.scores import GAVE_UP
from lemma_env.envs.focus import positioned
from lemma_env.episode import ENDINGS, SOLVED, TOO_LARGE
from lemma_env.errors import LemmaError, LimitError
from lemma_env.reports.page.episodes import Episode
from lemma_env.rules import Move, RuleSet, find_move
from lemma_env.terms import Position, Term, to_text
from lemma_env.terms.printer import needs_parentheses
from lemma_env.terms.term import BINARY, BRACES, FUNCTIONS, NEG, node, subterm, variable, walk

WRONG = "wrong"
"""The ending of an episode that claims a solution which does not hold."""

_COMPUTED = "{}"


class Replay(NamedTuple):
    ending: str
    steps: int
    departure: int | None
    """The moves played before it first left the reference. None if it didn't, or has none."""
    data: str
    """JSON, compressed and in Base64, which the page unpacks when the episode is opened."""


def replay(episode: Episode) -> Replay:
    problem, game = episode.problem, episode.game
    playout = play_claim(problem, episode.steps, game.budget)
    ending, reason = _outcome(episode, playout)
    cases = {id(case): index for index, case in enumerate(problem.rules.cases)}
    computed = _computed_places(problem.rules)
    start = state = game.start(problem, episode.seed)
    reference = problem.reference_rules or ()
    offers: list[list[Any]] = []
    taken: list[int] = []
    advised: list[int] = []
    departure = None
    for step, played in enumerate([*playout.moves, None]):
        moves = state.moves
        offers.append([_offer(move, cases[id(move.case)], computed) for move in moves])
        move = None
        if played is not None:
            places = [(each.index, each.rule) for each in moves]
            taken.append(places.index((played.index, played.rule)))
            move = moves[taken[-1]]
        if departure is None and step == len(advised) and step < len(reference):
            try:
                advice = find_move(moves, reference[step])
                if move is None or (advice is not move and advice.result != move.result):
                    departure = step
                advised.append(next(i for i, each in enumerate(moves) if each is advice))
            except LemmaError:
                pass  # the episode is over, or the reference is faulty
        if move is not None:
            state = game.play(state, move)
    data = {
        "start": _tokens(start.term),
        "target": _tokens(start.target),
        "budget": start.steps_left,
        "offers": offers,
        "taken": taken,
        "reference": advised,
        "referenceLength": len(reference),
        "replies": episode.replies or (),
        "reason": reason,
    }
    packed = zlib.compress(json.dumps(data, separators=(",", ":")).encode())
    return Replay(ending, len(taken), departure, base64.b64encode(packed).decode())


def _outcome(episode: Episode, playout: Playout) -> tuple[str, str]:
    """The ending and its reason. A recorded `solved` counts only if the moves bear it out."""
    moves, state, fault = playout
    reason = f"step {len(moves) + 1}: {fault}" if fault else episode.reason
    is_solved = state.ending == SOLVED and fault is None
    if episode.replies is not None and episode.ending != SOLVED:
        return episode.ending, reason  # traces are graded afresh as they are read
    if is_solved:
        return SOLVED, ""
    if episode.ending in ("", SOLVED):
        return WRONG, reason or "its moves do not reach the target"
    if fault:
        return TOO_LARGE if isinstance(fault, LimitError) else WRONG, reason
    # Steps spent on empty slots leave no move, so only the record tells of them.
    return state.ending or (episode.ending if episode.ending in ENDINGS else GAVE_UP), reason


def _offer(move: Move, case: int, computed: Sequence[Sequence[Position]]) -> list[Any]:
    """The case, the node's index, and each number that is computed, or None if one is too large."""
    try:
        numbers = [_tokens(subterm(move.replacement, place)) for place in computed[case]]
    except LimitError:
        return [case, move.index, None]
    return [case, move.index, *numbers]


@cache
def _computed_places(rules: RuleSet) -> list[list[Position]]:
    return [
        [path for path, part in positioned(case.right) if part.op == BRACES] for case in rules.cases
    ]


def _tokens(term: Term) -> list[int | str]:
    """In prefix order: an operator's code, or a leaf's text."""
    return [part.op if part.args else str(part.value) for part in walk(term)]


def cases_data(rules: RuleSet) -> list[dict[str, Any]]:
    def pattern(term: Term) -> list[int | str]:
        return [
            _COMPUTED if part.op == BRACES else part.op if part.args else str(part.value)
            for _, part in positioned(term)
        ]

    return [
        {
            "rule": case.rule,
            "text": case.text,
            "left": pattern(case.left),
            "right": pattern(case.right),
            "literals": sorted(case.literals),
        }
        for case in rules.cases
    ]


def syntax_data() -> dict[int, dict[str, Any]]:
    """How the printer writes each operator, so that the page needs no grammar of its own.

    `texts` go around and between the operands. `brackets` has, for each operand, the operators
    that are put in parentheses there.
    """
    operators = sorted({*BINARY, NEG, *FUNCTIONS.values()})
    syntax = {}
    for op in operators:
        operands = (1, 2) if op in BINARY else (1,)
        syntax[op] = {
            "texts": to_text(node(op, *(variable("_") for _ in operands))).split("_"),
            "brackets": [[c for c in operators if needs_parentheses(op, n, c)] for n in operands],
        }
    return syntax
