"""The reference's next action in an env, or in every env of a batch, to imitate or to time."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lemma_env.errors import ProblemError, located
from lemma_env.problems.validation import replay
from lemma_env.rules import find_move

if TYPE_CHECKING:
    from lemma_env.envs.single import LemmaEnv
    from lemma_env.envs.vector import LemmaVectorEnv


def reference_action(env: "LemmaEnv") -> int:
    """The action of a single env, if every step so far was the reference's."""
    state, _, problem = env.get_state()
    if state.steps_taken >= len(problem.reference_rules or ()):
        raise ProblemError(f"{problem.id} has no reference for step {state.steps_taken + 1}")
    written = (problem.reference_rules or ())[state.steps_taken]
    return state.moves.index(find_move(state.moves, written))


class ReferenceActions:
    """Call it for the actions. It holds only while every step so far was the reference's."""

    def __init__(self, envs: "LemmaVectorEnv") -> None:
        self._envs = envs
        for problem in envs.problems:
            if not problem.reference_rules:
                raise ProblemError(f"{problem.id} has no reference_rules to follow")
        # Each route has one entry more, which stands for the step after the episode's end.
        lengths = [len(problem.reference_rules or ()) + 1 for problem in envs.problems]
        self._starts = np.cumsum([0, *lengths])
        self._routes = np.zeros((self._starts[-1], 2), np.int32)
        self._known = np.zeros(len(lengths), np.bool_)

    def __call__(self) -> NDArray[np.intp]:
        batch = self._envs.batch
        problems, steps = batch.memory.episodes["problem"], batch.memory.episodes["steps_taken"]
        for index in np.unique(problems[~self._known[problems]]).tolist():
            self._learn(index)
        wanted = self._routes[self._starts[problems] + steps]
        rules, positions = batch.slots()
        actions: NDArray[np.intp] = (
            (rules == wanted[:, :1]) & (positions == wanted[:, 1:])
        ).argmax(1)
        return actions

    def _learn(self, index: int) -> None:
        problem = self._envs.problems[index]
        with located(f"the reference of {problem.id}"):
            moves = [move for move, _ in replay(problem, problem.reference_rules or ())]
            if moves[-1].result != problem.target:
                raise ProblemError("it does not end at the target")
        route = [(move.case.rule_number, move.index) for move in moves]
        self._routes[self._starts[index] : self._starts[index + 1] - 1] = route
        self._known[index] = True
