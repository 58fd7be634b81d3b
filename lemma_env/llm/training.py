"""What TRL's trainers take: a dataset of prompts, a reward function and an environment."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from lemma_env.errors import MoveError, OptionError
from lemma_env.llm.dialogue import Dialogue, Message, grade
from lemma_env.llm.prompts import STEP_FORMAT
from lemma_env.llm.replies import read_move
from lemma_env.llm.tasks import Task, load_tasks
from lemma_env.llm.transcripts import reference_chats
from lemma_env.problems import ProblemsLike
from lemma_env.rules import find_move

if TYPE_CHECKING:
    from datasets import Dataset

Completion = str | Sequence[Mapping[str, Any]]


def prompt_dataset(
    problems: ProblemsLike = "lemma:train",
    *,
    mode: str | None = None,
    tools: bool = False,
    **options: Any,
) -> "Dataset":
    """Chat prompts, with the columns `prompt`, `id`, `game` and `step`.

    In plan mode, the default, a row is an episode. In step mode it is one turn, `step` moves along
    the reference. Both are for `solved_reward`. With `tools`, a row opens an episode in step mode
    for `RewriteEnvironment`. The other options are those of `load_tasks`.
    """
    from datasets import Dataset

    if tools and mode not in (None, "step"):
        raise OptionError("tools=True plays in step mode")
    if mode is None:
        mode = "step" if tools else "plan"
    rows = []
    for task in load_tasks(problems, mode=mode, **options):
        # As text, because Arrow would unify the columns of different problems and round seeds.
        game = json.dumps(task.to_record())
        for step, prompt in enumerate(_prompts(task, tools)):
            rows.append({"prompt": prompt, "id": task.problem.id, "game": game, "step": step})
    return Dataset.from_list(rows)


def solved_reward(
    prompts: object,
    completions: Sequence[Completion],
    game: Sequence[str],
    step: Sequence[int],
    **columns: object,
) -> list[float]:
    """The game's reward, 1 or 0, for completions of rows of `prompt_dataset`.

    In step mode the completion's move takes the place of one move of the reference, and the
    reward is that of the episode which results.
    """
    rewards = []
    for completion, record, place in zip(completions, game, step, strict=True):
        task, reply = _task(record), _text_of(completion)
        if task.mode == "plan":
            rewards.append(grade(task, [reply]).reward)
        else:
            rewards.append(_reward_within_reference(task, place, reply))
    return rewards


class RewriteEnvironment:
    """An `environment_factory` for rows of `prompt_dataset(tools=True)`.

    TRL offers each public method but `reset` and `get_reward` to the model as a tool.
    """

    _dialogue: Dialogue

    def reset(self, game: str, step: int = 0, **columns: object) -> None:
        task = _task(game)
        if task.mode != "step" or step:
            raise OptionError("RewriteEnvironment needs the rows of prompt_dataset(tools=True)")
        self._dialogue = Dialogue(task)

    def move(self, number: int) -> str:
        """Play one of the moves that were listed last.

        Args:
            number: The move's number in that list.

        Returns:
            The new term with its moves, or how the game ended.
        """
        dialogue = self._dialogue
        if not dialogue.ending:
            dialogue.reply(f"move = {number}")
        if dialogue.ending:
            return f"The game is over: {dialogue.ending}. Make no more moves."
        return _tool_prompt(dialogue)

    def get_reward(self) -> float:
        return self._dialogue.reward


def _prompts(task: Task, tools: bool) -> Iterator[list[Message]]:
    if task.mode == "step" and not tools:
        yield from (chat[:-1] for chat in reference_chats(task))
        return
    dialogue = Dialogue(task)
    messages = dialogue.messages
    if tools:
        messages[-1]["content"] = _tool_prompt(dialogue)
    yield messages


def _tool_prompt(dialogue: Dialogue) -> str:
    return dialogue.prompt.removesuffix(STEP_FORMAT) + "Call the tool `move` with a move's number."


@lru_cache(maxsize=1_024)
def _task(game: str) -> Task:
    return Task.from_record(json.loads(game))


def _text_of(completion: Completion) -> str:
    if isinstance(completion, str):
        return completion
    said = [message.get("content") for message in completion if message["role"] == "assistant"]
    content = (said[-1] if said else None) or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def _reward_within_reference(task: Task, step: int, reply: str) -> float:
    state = task.start()
    for place, written in enumerate(task.problem.reference_rules or ()):
        if state.ending:
            break
        try:
            move = read_move(reply, state) if place == step else find_move(state.moves, written)
        except MoveError:
            break
        state = task.game.play(state, move)
    return state.reward
