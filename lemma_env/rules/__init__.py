"""The rule language, the matcher, and the built-in rule sets."""

from lemma_env.rules.loading import BUILT_IN, RulesLike, load_rules, successors
from lemma_env.rules.moves import Move, find_move
from lemma_env.rules.ruleset import RuleSet

__all__ = ["BUILT_IN", "Move", "RuleSet", "RulesLike", "find_move", "load_rules", "successors"]
