"""The environment ids. Each is a preset of keyword arguments."""

from typing import Any

import gymnasium

_TIERS = {
    "Shallow": "shallow",
    "Frontier": "frontier",
    "Deep": "deep",
    "DeepReplica": "deep-replica",
    "Fork": "fork",
    "Scramble": "scramble",
}
PRESETS: dict[str, dict[str, Any]] = {"Lemma-v0": {}} | {
    f"Lemma-{name}-v0": {"problems": tier, "sampling": "cycle"} for name, tier in _TIERS.items()
}


def register() -> None:
    for name, arguments in PRESETS.items():
        if name not in gymnasium.registry:
            # No time limit, as the budget is part of the task. No checking wrappers either: they
            # cost time at every step and hide `action_masks`, and the env makes its own checks.
            gymnasium.register(
                name,
                entry_point="lemma_env.envs.single:LemmaEnv",
                vector_entry_point="lemma_env.envs.vector:LemmaVectorEnv",
                order_enforce=False,
                disable_env_checker=True,
                kwargs=arguments,
            )
