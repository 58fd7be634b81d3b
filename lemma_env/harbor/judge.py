"""The verifier, `verify.pyz`: 1 for a submission that solves the task, and 0 for any other.

Only what the submission causes is a 0. Any other failure leaves no reward, which Harbor reports
as an error.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lemma_env.episode import SOLVED, Budget, Game, State
from lemma_env.errors import LemmaError, located
from lemma_env.harbor.task import Task, read_submission, read_task
from lemma_env.problems import Problem
from lemma_env.problems.validation import verified
from lemma_env.rules import find_move


class Judgement(NamedTuple):
    reward: int
    reason: str


def judge(task: Task, submission: Path) -> Judgement:
    """Play the submission through the game, and put each step through the step check."""
    game = Game(Budget(steps=task.budget), order="rules")
    start = game.start(Problem(input=task.start, expected=task.target, loaded_rules=task.rules))
    try:
        end = _play(game, start, read_submission(submission))
    except LemmaError as error:
        return Judgement(0, str(error))
    if end.ending == SOLVED:
        return Judgement(1, f"solved at step {end.steps_taken}")
    return Judgement(
        0, f"not at the target after step {end.steps_taken}: {end.ending or 'stopped'}"
    )


def _play(game: Game, state: State, written: Sequence[str]) -> State:
    for step, text in enumerate(written, 1):
        with located(f"step {step}"):
            # After the ending no move is on offer, and the game's own refusal says why.
            state = game.play(state, None if state.ending else find_move(state.moves, text))
            if state.last_move is not None:
                verified(state.last_move)
    return state


def main(folder: Path, arguments: Sequence[str]) -> int:
    submission, reward_file = map(Path, arguments)
    reward_file.unlink(missing_ok=True)
    reward, reason = judge(read_task(folder), submission)
    print(f"reward {reward}: {ascii(reason)[1:-1]}")
    reward_file.write_text(json.dumps({"reward": reward}) + "\n")
    return 0
