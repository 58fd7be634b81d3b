"""The same environment for verifiers 0.3.1."""

import json
from typing import Any

import verifiers as vf
from datasets import Dataset
from verifiers.legacy.types import Response, ResponseMessage

from lemma_env.llm import Dialogue, Task
from lemma_env.llm.dialogue import METRICS
from lemma_rewrite.options import tasks_from


class LegacyLemmaEnv(vf.MultiTurnEnv):
    def __init__(self, **options: Any) -> None:
        rows = [
            {
                "prompt": Dialogue(task).messages,
                "answer": task.problem.expected,
                "info": {"id": task.problem.id, "game": json.dumps(task.to_record())},
            }
            for task in tasks_from(**options)
        ]
        rubric = vf.Rubric(funcs=[solved], weights=[1.0])
        for name in METRICS:
            rubric.add_metric(_metric(name))
        super().__init__(dataset=Dataset.from_list(rows), rubric=rubric)

    async def setup_state(self, state: vf.State) -> vf.State:
        state["dialogue"] = Dialogue(Task.from_record(json.loads(state["info"]["game"])))
        return state

    async def get_model_response(self, state: vf.State, *args: Any, **kwargs: Any) -> Response:
        """As under 0.4: an empty reply is the model's doing, and a refused prompt is an error."""
        try:
            return await super().get_model_response(state, *args, **kwargs)
        except vf.OverlongPromptError as error:
            raise vf.ModelError("the prompt is too long for the server") from error
        except vf.EmptyModelResponseError as error:
            if "no content" not in str(error):
                raise
        message = ResponseMessage(content="", finish_reason="stop", is_truncated=False)
        return Response(id="empty", created=0, model=state["model"], message=message)

    async def add_trajectory_step(self, state: vf.State, trajectory_step: Any) -> None:
        await super().add_trajectory_step(state, trajectory_step)
        state["dialogue"].reply(_text_of(trajectory_step["completion"][-1]))

    @vf.stop
    async def game_over(self, state: vf.State) -> bool:
        return bool(state["dialogue"].ending)

    async def env_response(self, messages: vf.Messages, state: vf.State, **_: Any) -> vf.Messages:
        return [vf.UserMessage(content=state["dialogue"].prompt)]

    async def get_prompt_messages(self, state: vf.State) -> vf.Messages:
        if state["dialogue"].task.context == "full" or not state["trajectory"]:
            return await super().get_prompt_messages(state)
        return [*state["prompt"][:-1], *await self.env_response([], state)]

    async def render_completion(self, state: vf.State) -> None:
        """Every turn, where the base class would keep only the last that stood alone."""
        turns = [[step["prompt"][-1], *step["completion"]] for step in state["trajectory"]]
        state["completion"] = [message for turn in turns for message in turn][1:]


def solved(state: vf.State, **_: Any) -> float:
    return state["dialogue"].reward


def _metric(name: str) -> Any:
    def metric(state: vf.State, **_: Any) -> float:
        return state["dialogue"].metrics[name]

    metric.__name__ = name
    return metric


def _text_of(message: Any) -> str:
    content = message.content or ""
    if isinstance(content, str):
        return content
    return "".join(getattr(part, "text", "") for part in content)
