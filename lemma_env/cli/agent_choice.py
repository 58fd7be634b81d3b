"""The arguments that choose an agent."""

from argparse import ArgumentParser, Namespace

from lemma_env.agents import AGENTS, Agent, make_agent
from lemma_env.agents.catalog import DEFAULT_EFFORT
from lemma_env.problems import ProblemSet


def add_agent(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--agent", metavar="A", default="mcts", help=f"{', '.join(AGENTS)} (default: mcts)"
    )
    parser.add_argument(
        "--simulations", metavar="N", type=int, help=f"effort of MCTS (default: {DEFAULT_EFFORT})"
    )
    parser.add_argument(
        "--max-successors",
        metavar="N",
        type=int,
        help=f"effort of the other searches (default: {DEFAULT_EFFORT})",
    )


def agent_from(options: Namespace, problems: ProblemSet) -> tuple[Agent, str]:
    """The agent, and its name with its effort."""
    agent = make_agent(
        options.agent, simulations=options.simulations, max_successors=options.max_successors
    )
    details = [
        f"{getattr(options, option) or DEFAULT_EFFORT} {option.removeprefix('max_')}"
        for option in ("simulations", "max_successors")
        if option in AGENTS[options.agent].options
    ]
    return agent, options.agent + (f" ({', '.join(details)})" if details else "")
