"""Run files: one row a problem, with its columns, the claimed derivation and the outcome."""

from typing import Any

from lemma_env.agents.scores import Outcome
from lemma_env.episode import Budget

FORMAT_VERSION = 1


def run_row(outcome: Outcome, agent: str, budget: Budget, seed: int) -> dict[str, Any]:
    """`agent` names the agent with its effort, as in `mcts (400 simulations)`."""
    problem = outcome.problem
    return problem.to_row() | {
        "moves": list(outcome.moves),
        "solved": outcome.solved,
        "ending": outcome.ending,
        "agent": agent,
        "seed": seed,
        "simulations": outcome.simulations,
        "successors": outcome.successors,
        "budget": budget.of(problem),
        "budget_label": budget.label,
        "rules_sha256": problem.rules.digest,
        "format_version": FORMAT_VERSION,
    }
