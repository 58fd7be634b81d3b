"""The step check: judges one rewrite from the two terms alone, as a guard against the matcher."""

from typing import Literal, NamedTuple

from lemma_env.terms import Term, as_term
from lemma_env.terms.term import EQ, is_natural, substitute, variable
from lemma_env.verifier.claims import Claim
from lemma_env.verifier.domain import difference, stays_defined
from lemma_env.verifier.expansion import same_solutions, same_value
from lemma_env.verifier.sampling import try_points

_QUICK_OPENINGS = 12
_OPENINGS = 200
_ENCLOSING_LEVELS = 4
_POINTS = 24


class Verdict(NamedTuple):
    """The step check's answer, and the evidence for it. It is falsy if the step is rejected."""

    status: Literal["proved", "sampled", "rejected"]
    evidence: str

    def __bool__(self) -> bool:
        return self.status != "rejected"


_SAME_VALUE = Verdict("proved", "both terms multiply out to the same form")
_SAME_SOLUTIONS = Verdict("proved", "one equation is a nonzero multiple of the other")


def check_step(before: Term | str, after: Term | str) -> Verdict:
    """Whether rewriting `before` to `after` is true. It need not be a move."""
    before, after = as_term(before), as_term(after)
    if verdict := _prove(before, after, _QUICK_OPENINGS, at_root=True):
        return verdict
    # Equal parts make equal wholes, so the smallest part that holds the change is enough.
    parts = _changed_parts(before, after)[::-1][:_ENCLOSING_LEVELS]
    for old, new in parts:
        if verdict := _prove(old, new, _OPENINGS, at_root=False):
            return verdict
    if verdict := _prove(before, after, _OPENINGS, at_root=True):
        return verdict
    claims = [_generalised(old, new) for old, new in parts if EQ not in (old.op, new.op)]
    for claim in (*claims, _generalised(before, after), Claim(before, after)):
        agreed, counterexample = try_points(claim, _POINTS)
        if agreed and counterexample is None:
            return Verdict("sampled", f"the terms agree at {agreed} seeded points")
    return Verdict(
        "rejected", counterexample or "no point was found where the old term has a value"
    )


def _prove(before: Term, after: Term, openings: int, at_root: bool) -> Verdict | None:
    equations = at_root and before.op == EQ and after.op == EQ
    agree = same_solutions if equations else same_value
    if agree(before, after, openings) and stays_defined(before, after):
        return _SAME_SOLUTIONS if equations else _SAME_VALUE
    return None


def _changed_parts(before: Term, after: Term) -> list[tuple[Term, Term]]:
    """Ever smaller pairs of subterms, outside which the two terms are the same."""
    parts = []
    while before.op == after.op:
        changed = [
            (old, new) for old, new in zip(before.args, after.args, strict=True) if old != new
        ]
        if len(changed) != 1:
            break
        before, after = changed[0]
        parts.append(changed[0])
    return parts


def _generalised(before: Term, after: Term) -> Claim:
    """The step with a variable for each shared part: cheaper to sample, and defined more widely."""
    shared = [part for part in difference(before, after).shared if not is_natural(part)]
    names = {part: variable(f"_{index}") for index, part in enumerate(shared)}
    return Claim(substitute(before, names), substitute(after, names))
