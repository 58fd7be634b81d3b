"""Replaying derivations through the matcher and the step check, and validating whole sets."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from lemma_env.errors import LemmaError, MoveError, ProblemError, did_you_mean, located, quoted
from lemma_env.problems.problem import Problem, ProblemSet
from lemma_env.rules import Move, find_move
from lemma_env.rules.moves import parse_move
from lemma_env.terms import Term
from lemma_env.verifier import Verdict, check_step
from lemma_env.workers import Workers


def verified(move: Move) -> Verdict:
    """The step check's verdict on a move. Raises MoveError if it is rejected."""
    verdict = check_step(move.source, move.result)
    if not verdict:
        raise MoveError(f"the verifier rejects {move}: {verdict.evidence}")
    return verdict


def replay(problem: Problem, moves: Iterable[str]) -> Iterator[tuple[Move, list[Move]]]:
    """Each of the written `moves` from the problem's start, with all that were on offer."""
    rules, term = problem.rules, problem.start
    for step, text in enumerate(moves, 1):
        with located(f"step {step}"):
            rule, _ = parse_move(text)
            if rule not in rules.rule_names:
                mend = did_you_mean(rule, rules.rule_names)
                raise MoveError(f"{rules.name} has no rule {quoted(rule)}{mend}")
            offer = rules.successors(term)
            move = find_move(offer, text)
            term = move.result
        yield move, offer


@dataclass
class Validation:
    """What `validate` found. The set is valid if there are no `faults`."""

    problems: int = 0
    branching: Counter[int] = field(default_factory=Counter)
    """How many states of the references, the last of each aside, have so many successors."""
    verdicts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    repeated_pairs: int = 0
    """Problems with an earlier one's input and target: a fault only in a frozen tier."""

    @property
    def steps(self) -> int:
        return self.branching.total()

    @property
    def mean_branching(self) -> float:
        return sum(size * states for size, states in self.branching.items()) / max(self.steps, 1)


def validate(problems: ProblemSet, workers: Workers | None = None) -> Validation:
    """Replay and verify every reference, and check the set as a whole. It fails closed."""
    total = Validation(len(problems))
    for one in (workers or Workers()).map(_validate_problem, problems, "validate"):
        total.branching += one.branching
        total.verdicts += one.verdicts
        total.faults += one.faults
    ids: set[str] = set()
    pairs: dict[tuple[str, str], str] = {}
    for problem in problems:
        pair = problem.input, problem.expected
        if problem.id in ids:
            total.faults.append(f"{problem.id}: the id is repeated")
        if pair in pairs:
            total.repeated_pairs += 1
            if problems.frozen or problem.partition == "locked-test":
                total.faults.append(f"{problem.id}: the same input and target as {pairs[pair]}")
        ids.add(problem.id)
        pairs.setdefault(pair, problem.id)
    locked = [each for each in problems if problems.frozen or each.partition == "locked-test"]
    for problem in locked:
        if problem.generator_seed != locked[0].generator_seed:
            total.faults.append(f"{problem.id}: its generator_seed is not that of {locked[0].id}")
    return total


def _validate_problem(problem: Problem) -> Validation:
    found = Validation(1)
    try:
        _require_printed("input", problem.input, problem.start)
        _require_printed("expected", problem.expected, problem.target)
        reference = problem.reference_rules
        if reference is None:
            raise ProblemError("it has no reference_rules to replay")
        if problem.construction_depth != len(reference):
            raise ProblemError(
                f"its depth is {problem.construction_depth}, "
                f"but its reference has {len(reference)} moves"
            )
        term, target = problem.start, problem.target
        for step, (move, offer) in enumerate(replay(problem, reference), 1):
            with located(f"step {step}"):
                if term == target:
                    raise ProblemError("the reference goes on after reaching the target")
                found.verdicts[verified(move).status] += 1
            found.branching[len(offer)] += 1
            term = move.result
        if term != target:
            raise ProblemError(f"the reference ends at {quoted(str(term))}, not at the target")
    except LemmaError as error:
        found.faults.append(f"{problem.id}: {error}")
    return found


def _require_printed(column: str, text: str, term: Term) -> None:
    if str(term) != text:
        raise ProblemError(f"{column} is written {quoted(text)} but prints as {quoted(str(term))}")
