"""A reinforcement-learning environment for long-horizon symbolic rewriting."""

from lemma_env.agents import Score, make_agent, run_agent
from lemma_env.agents.checker import check_run
from lemma_env.agents.evaluation import evaluate
from lemma_env.agents.model import Model, load_model
from lemma_env.envs.curriculum import Curriculum
from lemma_env.envs.registration import register as _register
from lemma_env.envs.wrappers import MaskInObservation
from lemma_env.episode import State
from lemma_env.errors import (
    FileError,
    LemmaError,
    LimitError,
    MissingExtraError,
    ModelError,
    MoveError,
    OptionError,
    ParseError,
    ProblemError,
    RuleError,
)
from lemma_env.problems import Problem, ProblemSet, load_problems
from lemma_env.problems.segments import split_problems
from lemma_env.rules import Move, RuleSet, load_rules, successors
from lemma_env.terms import Term, parse
from lemma_env.verifier import Verdict, check_step
from lemma_env.workers import Workers

__version__ = "0.1.0"

_register()

__all__ = [
    "Curriculum",
    "FileError",
    "LemmaError",
    "LimitError",
    "MaskInObservation",
    "MissingExtraError",
    "Model",
    "ModelError",
    "Move",
    "MoveError",
    "OptionError",
    "ParseError",
    "Problem",
    "ProblemError",
    "ProblemSet",
    "RuleError",
    "RuleSet",
    "Score",
    "State",
    "Term",
    "Verdict",
    "Workers",
    "check_run",
    "check_step",
    "evaluate",
    "load_model",
    "load_problems",
    "load_rules",
    "make_agent",
    "parse",
    "run_agent",
    "split_problems",
    "successors",
]
