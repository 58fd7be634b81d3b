"""Score an agent on a set of problems.

Every move that counts is replayed and passes the verifier's step check.
"""

import json
from argparse import ArgumentParser, Namespace

from lemma_env.agents import Score
from lemma_env.agents.run_file import run_row
from lemma_env.agents.runs import outcomes
from lemma_env.cli import arguments
from lemma_env.cli.agent_choice import add_agent, agent_from
from lemma_env.files import atomic_write
from lemma_env.problems.writing import json_line
from lemma_env.reports.scores import score_json, score_text

EXAMPLE = "lemma-env eval frontier --agent mcts --simulations 400 -o run.jsonl"


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_problems(parser)
    add_agent(parser)
    arguments.add_budget(parser)
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="the agent's seed")
    parser.add_argument("-o", "--output", metavar="RUN.jsonl", help="write a run file")
    parser.add_argument("--json", action="store_true", help="print the score as JSON")
    arguments.add_workers(parser)


def run(options: Namespace) -> int:
    budget = arguments.budget_from(options)
    problems = arguments.problems_from(options)
    agent, label = agent_from(options, problems)
    results = tuple(
        outcomes(agent, problems, budget, options.seed, arguments.workers_from(options))
    )
    if options.output:
        with atomic_write(options.output) as stream:
            stream.writelines(json_line(run_row(r, label, budget, options.seed)) for r in results)
    score = Score(results, budget.label)
    if options.json:
        print(json.dumps(score_json(score, problems.name, label), indent=2))
    else:
        print(score_text(score, problems.name, label))
    return 0
