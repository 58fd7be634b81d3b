"""Baselines and searches, and running them over a set of problems."""

from lemma_env.agents.agent import Agent, Attempt, Policy, Value
from lemma_env.agents.catalog import AGENTS, make_agent
from lemma_env.agents.runs import run_agent
from lemma_env.agents.scores import Outcome, Score

__all__ = [
    "AGENTS",
    "Agent",
    "Attempt",
    "Outcome",
    "Policy",
    "Score",
    "Value",
    "make_agent",
    "run_agent",
]
