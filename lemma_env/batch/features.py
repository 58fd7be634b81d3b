"""The `features` observation: each slot's result, and how it relates to the target.

Every column levels off as terms and budgets grow, so what is learnt at one depth holds at others.
"""

import numpy as np
from numpy.typing import NDArray

from lemma_env.batch import layout as c
from lemma_env.batch.relations import describe_equation, describe_overlap, distance, squash
from lemma_env.kernels.compiling import inlined, kernel
from lemma_env.kernels.matching import DOES_NOT_FIT
from lemma_env.kernels.memory import Memory, View, view
from lemma_env.kernels.pointers import Pointer, at, clear
from lemma_env.kernels.rewriting import rewrite, towards
from lemma_env.kernels.tables import Tables


@kernel("the features")
def describe(
    tables: Tables,
    memory: Memory,
    layout: c.Layout,
    features: NDArray[np.float32],
    rows: NDArray[np.int64],
    working_space: NDArray[np.int64],
    first: int,
    last: int,
) -> None:
    """Write each episode's features to its row of `features`, unless that is negative."""
    space, width = at(working_space, 0), features.shape[1]
    for episode in range(first, last):
        if rows[episode] < 0:
            continue
        state, columns = memory.episodes[episode], at(features, rows[episode] * width)
        term, target = view(memory, episode, state["term"]), view(memory, episode, state["target"])
        clear(columns, width)
        apart = distance(term, target)
        columns[c.LAST_STEP] = state["steps_left"] <= 1
        columns[c.FEW_STEPS] = 1 - squash(state["steps_left"], 4)
        columns[c.SIZE_GAP] = squash(term.sizes[0] - target.sizes[0], 8)
        columns[c.DISTANCE] = squash(apart, 16)
        if layout.has_equations:
            describe_equation(term, target, at(columns, c.STATE_COLUMNS), space)
        for slot in range(state["move_count"]):
            move = memory.moves[episode, slot]
            own = at(columns, layout.state_width + slot * layout.slot_width)
            rule = tables.cases[move & 0xFFFF]["rule"]
            own[c.FILLED] = 1
            own[c.LEVEL] = squash(_level(term, move >> 16), 2)
            own[c.MOVE_COLUMNS + rule % c.RULE_BASE] = 1
            own[c.MOVE_COLUMNS + c.RULE_BASE + rule // c.RULE_BASE] = 1
            known_numbers = state["number_count"]
            offset = rewrite(tables, memory, episode, move, space)
            state["number_count"] = known_numbers  # looking ahead hands out no tokens
            if offset == DOES_NOT_FIT:
                own[c.OVERFLOWS] = 1
                continue
            result = view(memory, episode, offset)
            _describe_result(term, result, target, apart, own)
            if layout.has_equations:
                describe_equation(result, target, at(own, layout.relation), space)
            else:
                describe_overlap(term, result, move >> 16, target, at(own, layout.relation))


@inlined
def _describe_result(term: View, result: View, target: View, apart: int, columns: Pointer) -> None:
    apart_after = distance(result, target)
    columns[c.GROWTH] = squash(result.sizes[0] - term.sizes[0], 2)
    columns[c.SOLVES] = apart_after == 0
    columns[c.GAP_AFTER] = squash(result.sizes[0] - target.sizes[0], 8)
    columns[c.DISTANCE_AFTER] = squash(apart_after, 16)
    columns[c.DISTANCE_CHANGE] = squash(apart_after - apart, 4)


@inlined
def _level(term: View, index: int) -> int:
    level = ancestor = 0
    while ancestor != index:
        ancestor = towards(term.sizes, ancestor, index)
        level += 1
    return level
