"""Cutting long derivations into short problems, and dividing a set without parting siblings."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from numbers import Real

from lemma_env.errors import OptionError, ProblemError, located, quoted
from lemma_env.options import whole_number
from lemma_env.problems.loading import ProblemsLike, load_problems
from lemma_env.problems.problem import Problem, ProblemSet
from lemma_env.problems.validation import replay
from lemma_env.seeding import seed_from, shuffle


def segment(problems: ProblemSet, steps: int) -> ProblemSet:
    """Each reference, cut into problems of `steps` steps that name it as their `parent_id`.

    The last of a reference may be shorter. A test tier may not repeat a problem, so there a
    segment that an earlier problem has already given is left out.
    """
    steps = whole_number("segment", steps, 1)
    segments = []
    seen: set[tuple[str, str]] = set()
    for problem in problems:
        locked = problems.frozen or problem.partition == "locked-test"
        with located(f"{problems.name}, problem {problem.id}"):
            for piece in _segments(problem, steps):
                if not (locked and (piece.input, piece.expected) in seen):
                    seen.add((piece.input, piece.expected))
                    segments.append(piece)
    if not segments:
        raise ProblemError(f"{problems.name}: every segment of {steps} steps ends where it began")
    return ProblemSet(segments, problems.name, frozen=problems.frozen)


def _segments(problem: Problem, steps: int) -> Iterator[Problem]:
    reference = problem.reference_rules
    if reference is None:
        raise ProblemError("it has no reference_rules to cut into segments")
    terms = [problem.start, *(move.result for move, _ in replay(problem, reference))]
    if terms[-1] != problem.target:
        raise ProblemError(f"the reference ends at {quoted(str(terms[-1]))}, not at the target")
    for number, first in enumerate(range(0, len(reference), steps), 1):
        # A reference may go round in a circle, and an episode ends when it first meets its target.
        last = terms.index(terms[min(first + steps, len(reference))], first)
        if last > first:
            yield replace(
                problem,
                id=f"{problem.id}-seg{number}",
                parent_id=problem.parent_id or problem.id,
                construction_depth=last - first,
                input=str(terms[first]),
                expected=str(terms[last]),
                reference_rules=reference[first:last],
            )


def split_problems(
    problems: ProblemsLike, test: float = 0.2, seed: int = 0
) -> tuple[ProblemSet, ProblemSet]:
    """`(train, test)`, with about the fraction `test` in the second, each in the set's order.

    Problems that give away each other's answers stay together: those linked by `parent_id` or
    `source_id`, and those with the same input and target.
    """
    if isinstance(test, bool) or not isinstance(test, Real) or not 0 < test < 1:
        raise OptionError(f"test must be a fraction between 0 and 1, not {quoted(test)}")
    loaded = load_problems(problems)
    groups = _siblings(loaded)
    if len(groups) < 2:
        raise ProblemError(f"{loaded.name} cannot be divided: all its problems are siblings")
    shuffle(groups, seed_from("split", whole_number("seed", seed)), 0)
    wanted = test * len(loaded)
    held_out = set(groups[0])
    for group in groups[1:]:
        size = len(held_out) + len(group)
        if size < len(loaded) and abs(size - wanted) < abs(len(held_out) - wanted):
            held_out.update(group)
    return (
        loaded.with_problems(each for index, each in enumerate(loaded) if index not in held_out),
        loaded.with_problems(each for index, each in enumerate(loaded) if index in held_out),
    )


def _siblings(problems: ProblemSet) -> list[list[int]]:
    """The problems' indices in groups, by union-find."""
    leaders = list(range(len(problems)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    first_with: dict[Hashable, int] = {}
    for index, each in enumerate(problems):
        for link in (each.id, each.parent_id, each.source_id, (each.input, each.expected)):
            if link:
                leaders[leader(index)] = leader(first_with.setdefault(link, index))
    groups: dict[int, list[int]] = {}
    for index in range(len(problems)):
        groups.setdefault(leader(index), []).append(index)
    return list(groups.values())
