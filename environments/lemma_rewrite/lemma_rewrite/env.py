"""Defaults that keep a run on this machine, with this package's harness."""

import verifiers.v1 as vf
from pydantic import model_validator

from lemma_rewrite.harness import LemmaHarnessConfig


class LemmaEnvConfig(vf.SingleAgentEnvConfig):
    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())

    @model_validator(mode="after")
    def _only_our_harness(self) -> "LemmaEnvConfig":
        # Any other would stop after the first turn, and most hand the model a shell.
        harness = self.agent.harness
        if harness is not None and not isinstance(harness, LemmaHarnessConfig):
            raise ValueError(
                f"lemma-rewrite cannot be played through the harness {harness.id!r}; "
                "to set its own harness's options, add --env.agent.harness.id lemma-rewrite"
            )
        return self


class LemmaEnv(vf.SingleAgentEnv, vf.Env[LemmaEnvConfig]):
    """One model plays each task."""
