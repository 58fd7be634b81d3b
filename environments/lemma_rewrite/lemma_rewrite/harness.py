"""Plays an episode inside the evaluating process. The model gets chat messages and no tools."""

import asyncio
import random
import uuid
from typing import Any

import aiohttp
import verifiers.v1 as vf
from pydantic import Field
from verifiers.v1.dialects.chat import message_to_wire

from lemma_env.llm import Dialogue, Task
from lemma_rewrite.taskset import LemmaData

_PASSING_STATUSES = (408, 409, 429)
_LONGEST_WAIT = 30.0


class LemmaHarnessConfig(vf.HarnessConfig):
    server_retries: int = Field(5, ge=0)
    """How often a request is sent again after a passing error: a timeout, 408, 409, 429 or 5xx."""
    server_wait: float = Field(1.0, ge=0)
    """Seconds before the first of those. Each later wait is twice as long, up to 30 seconds."""


class LemmaHarness(vf.Harness[LemmaHarnessConfig]):
    APPENDS_SYSTEM_PROMPT = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: vf.Trace,
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: LemmaData,
    ) -> vf.ProgramResult:
        dialogue = Dialogue(Task.from_record(data.game))
        # Not the task's own system prompt: a prompt optimiser may have put another in its place.
        chat = [{"role": "system", "content": data.system_prompt}] if data.system_prompt else []
        # A model may think for long. verifiers' own timeouts bound a rollout.
        async with aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {secret}"}, timeout=aiohttp.ClientTimeout()
        ) as session:
            while not dialogue.ending:
                messages = [*chat, {"role": "user", "content": dialogue.prompt}]
                await self._request(session, endpoint, {"model": ctx.model, "messages": messages})
                # Grading reads the trace, so play goes by the trace too.
                reply = trace.assistant_messages[-1]
                dialogue.reply(reply.content)
                if dialogue.task.context == "full":
                    chat = [*messages, message_to_wire(reply)]
        trace.stop(dialogue.ending)
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")

    async def _request(
        self, session: aiohttp.ClientSession, endpoint: str, body: dict[str, Any]
    ) -> None:
        """Have one reply recorded on the trace, or raise.

        verifiers turns what is raised into the rollout's error, with the server's own message,
        unless one of the run's limits refused the request: then the rollout is scored as it is.
        """
        # With this key, a request that is sent twice is still recorded once.
        headers = {"Idempotency-Key": uuid.uuid4().hex}
        url = f"{endpoint}/chat/completions"
        wait = self.config.server_wait
        for retries_left in range(self.config.server_retries, -1, -1):
            try:
                async with session.post(url, json=body, headers=headers) as response:
                    answer = await response.read()
            except aiohttp.ClientError:
                if not retries_left:
                    raise
            else:
                if response.ok:
                    return
                is_passing = response.status in _PASSING_STATUSES or response.status >= 500
                if not (is_passing and retries_left):
                    detail = answer[:500].decode(errors="replace")
                    raise RuntimeError(f"HTTP {response.status}: {detail}")
            await asyncio.sleep(wait * random.uniform(0.75, 1.25))
            wait = min(2 * wait, _LONGEST_WAIT)
