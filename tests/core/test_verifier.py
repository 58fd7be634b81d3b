import pytest

from lemma_env import (
    MoveError,
    RuleError,
    check_step,
    load_problems,
    load_rules,
    run_agent,
    successors,
)
from lemma_env.problems.validation import validate
from lemma_env.rules.proofs import claim_of, objections
from lemma_env.seeding import Draws
from lemma_env.terms.term import ADD, EQ, literal, node
from lemma_env.verifier.prover import objection

LEMMA = load_rules("lemma")


def test_every_case_of_lemma_is_proved():
    assert {reason for _, reason in objections(LEMMA)} == {None}


@pytest.mark.parametrize("name", ["lemma", "fork", "scramble"])
def test_a_falsified_copy_of_each_built_in_case_is_refused(name):
    for case in load_rules(name).cases:
        claim = claim_of(case)
        after = claim.after
        if after.op == EQ:
            after = node(EQ, after.args[0], node(ADD, after.args[1], literal(1)))
        else:
            after = node(ADD, after, literal(1))
        assert objection(claim._replace(after=after)), case.text


@pytest.mark.parametrize(
    "case",
    [
        "a^n - b^n -> (a - b) * (a^n - b^n)",
        "(a^b)^c -> a^(b * c)",
        "a / b = c -> a = c",
        "a * b = c -> a = c / b",
        "n * a = c -> a = c / n",
        "a = b -> a^2 = b^2",
        "a + 0 -> exp(ln(a))",
        "a + 0 * b -> a * b / b",
        "sqrt(a^2) -> a",
        "ln(a * b) -> ln(a) + ln(b)",
    ],
)
def test_a_false_rule_file_is_refused_with_a_counterexample(case, tmp_path):
    path = tmp_path / "false.rules"
    path.write_text(f"reach: 0\nliterals: n\nwrong: {case}\n")
    with pytest.raises(RuleError, match=r"false\.rules, line 3: wrong: .* is false: .*= "):
        load_rules(path)


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("3 * x + 6 * x", "9 * x", "proved"),
        ("2 * x = 4", "x = 4 / 2", "proved"),
        ("sin(2 * x)", "2 * sin(x) * cos(x)", "sampled"),
        ("3 * x + 6 * x", "8 * x", "rejected"),
        ("x", "x * x / x", "rejected"),
        ("x", "exp(ln(x))", "rejected"),
        ("x = 2", "x * x = 2 * x", "rejected"),
        ("1 * (2 * x = 4)", "1 * (x = 2)", "rejected"),
        ("x", "x + 1 / 10^40", "rejected"),
    ],
)
def test_the_step_check(before, after, status):
    assert check_step(before, after).status == status


@pytest.mark.parametrize("family", ["lemma", "fork", "scramble"])
def test_every_successor_on_a_random_walk_passes_the_step_check(family):
    draws, checked = Draws("walks", family), 0
    for problem in load_problems(f"{family}:train", depth="2-6", count=10, problem_seed=5):
        term = problem.start
        for _ in range(6):
            moves = successors(term, family)
            for move in moves:
                assert check_step(term, move.result), (term, move)
            checked += len(moves)
            term = draws.choice(moves).result if moves else term
    assert checked > 30


def test_every_step_of_the_deepest_fork_problem_is_proved_without_sampling():
    found = validate(load_problems("fork:train", depth=1_280, count=1))
    assert (found.faults, found.verdicts) == ([], {"proved": 1_280})


def test_the_step_check_catches_a_broken_matcher(monkeypatch):
    for case in LEMMA.cases:
        if case.rule == "algebra::factor_common":
            forgetful = tuple(check._replace(twin=0) for check in case.checks)
            monkeypatch.setattr(case, "_plain_checks", forgetful)
    row = {"input": "2 * x + 3 * y", "expected": "2 * (x + y)"}
    claimed = load_problems([row | {"reference_rules": ["algebra::factor_common"]}])
    assert "the verifier rejects algebra::factor_common" in validate(claimed).faults[0]
    with pytest.raises(MoveError, match="the verifier rejects"):
        run_agent("bfs", claimed)
