"""Problems: reading and writing them, validation, the tiers and the generators."""

from lemma_env.problems.depths import Depth
from lemma_env.problems.loading import ProblemsLike, load_problems
from lemma_env.problems.problem import Problem, ProblemSet

__all__ = ["Depth", "Problem", "ProblemSet", "ProblemsLike", "load_problems"]
