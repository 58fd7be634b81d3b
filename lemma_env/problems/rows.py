"""From rows of columns to problems that can be played."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from lemma_env.errors import ProblemError, located, quoted
from lemma_env.problems.problem import COLUMNS, Problem, ProblemSet
from lemma_env.rules import BUILT_IN, RuleSet, load_rules


def problems_from_rows(
    rows: Iterable[tuple[str, object]], name: str, rules: RuleSet | None, folder: Path
) -> ProblemSet:
    """Problems from (place, row) pairs. A row's rule file is sought in `folder` first."""
    problems = []
    for number, (place, row) in enumerate(rows, 1):
        with located(place):
            problem = row if isinstance(row, Problem) else _problem(row)
            own = problem.rule_set or "lemma"
            if own not in BUILT_IN and (folder / own).exists():
                own = str(folder / own)
            problem = replace(
                problem,
                id=problem.id or f"row-{number}",
                rule_set=rules.name if rules else problem.rule_set,
                loaded_rules=rules or problem.loaded_rules or load_rules(own),
            )
            require_playable(problem)
        problems.append(problem)
    if not problems:
        raise ProblemError(f"{name}: no problems")
    return ProblemSet(problems, name)


def _problem(row: object) -> Problem:
    if not isinstance(row, Mapping) or "input" not in row or "expected" not in row:
        raise ProblemError(f"a row needs input and expected: {quoted(row)}")
    columns = {key: value for key, value in row.items() if key in COLUMNS}
    if columns.get("reference_rules") is not None:
        columns["reference_rules"] = tuple(columns["reference_rules"])
        columns.setdefault("construction_depth", len(columns["reference_rules"]))
    return Problem(**columns, extras={k: v for k, v in row.items() if k not in COLUMNS})


def require_playable(problem: Problem) -> None:
    """Refuse a problem that is over before it begins."""
    with located("input"):
        start = problem.start
    with located("expected"):
        target = problem.target
    if start == target:
        raise ProblemError("it starts at its target")
    if not problem.rules.successors(start):
        raise ProblemError(f"no rule of {problem.rules.name} applies to {quoted(problem.input)}")
