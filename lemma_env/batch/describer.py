"""The features of a single state, by the same kernel as those of a batch."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lemma_env.batch import features, stepping
from lemma_env.batch.layout import layout_of
from lemma_env.episode import State
from lemma_env.kernels.memory import StoredProblem, allocate, working_space
from lemma_env.kernels.tables import tables_of
from lemma_env.rules import RuleSet


class Describer:
    """A batch of one episode, into which each state is loaded."""

    def __init__(self, rules: RuleSet, max_moves: int, max_nodes: int) -> None:
        self.layout = layout_of(rules)
        self._tables = tables_of(rules)
        self._cases = {(case.rule, case.text): n for n, case in reversed([*enumerate(rules.cases)])}
        room = bytes(2 * max_nodes)
        self._memory = allocate([StoredProblem(room, room, (), 0, 0)], 1, max_moves, max_nodes)
        self._space = working_space(max_nodes)
        self._rows = np.zeros(1, np.int64)

    def describe(
        self, state: State, term: bytes, target: bytes, numbers: Sequence[int], slots: int
    ) -> NDArray[np.float32]:
        """`term` and `target` are the state's tokens, and `numbers` what the large ones mean."""
        memory = self._memory
        episode = memory.episodes[0]
        start = 2 * memory.max_nodes
        end = start + (len(term) + len(target)) // 2
        memory.tokens[start:end] = np.frombuffer(term + target, np.int16)
        stepping.measure_terms(memory.tokens, memory.sizes, start, end)
        episode["term"], episode["target"] = start, start + len(term) // 2
        episode["steps_left"], episode["move_count"] = state.steps_left, len(state.moves)
        episode["number_count"] = len(numbers)
        memory.numbers[0, : len(numbers)] = numbers
        memory.moves[0, : len(state.moves)] = [
            move.index << 16 | self._cases[move.rule, move.case.text] for move in state.moves
        ]
        vector = np.empty((1, self.layout.width(slots)), np.float32)
        features.describe(self._tables, memory, self.layout, vector, self._rows, self._space, 0, 1)
        return vector.reshape(-1)
