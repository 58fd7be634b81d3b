"""Proving the cases of a rule set, which admits every instance of them."""

from collections.abc import Iterator, Sequence

from lemma_env.errors import RuleError
from lemma_env.rules.cases import Case
from lemma_env.rules.ruleset import RuleSet
from lemma_env.terms import Term
from lemma_env.terms.term import BRACES, fold, node, variables
from lemma_env.verifier import Claim


def claim_of(case: Case) -> Claim:
    def without_braces(part: Term, operands: Sequence[Term]) -> Term:
        if part.op == BRACES:
            return operands[0]
        return node(part.op, *operands) if operands else part

    naturals = {name for name in variables(case.left) if name in case.literals}
    for kind, name, wanted in case.shapes:
        if wanted and kind in ("literal", "natural"):
            naturals.add(name)
    return Claim(case.left, fold(case.right, without_braces), frozenset(naturals), case.facts)


def objections(rules: RuleSet) -> Iterator[tuple[Case, str | None]]:
    """Each case, with None if it is proved and otherwise why not."""
    from lemma_env.verifier.prover import objection  # SymPy takes half a second to import

    for case in rules.cases:
        yield case, objection(claim_of(case))


def prove(rules: RuleSet) -> None:
    """Raise RuleError at the first case that is false or cannot be proved."""
    for case, reason in objections(rules):
        if reason is not None:
            raise RuleError(f"{rules.name}, line {case.line}: {case.rule}: {case.text} {reason}")
