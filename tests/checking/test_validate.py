"""Each fault on which the validator fails closed."""

import pytest
from commands import command, save_rows

from lemma_env import Problem, load_problems
from lemma_env.problems.validation import validate
from lemma_env.rules.language import read_rules

FIRST, SECOND = (problem.to_row() for problem in load_problems("shallow")[:2])
LAYER, CORE = SECOND["reference_rules"]


def test_a_sound_file_is_valid():
    status, out, err = command("validate", save_rows("f.jsonl", [FIRST, SECOND]))
    assert (status, err) == (0, "")
    assert "steps: 4 (4 proved, 0 sampled)" in out


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"id": FIRST["id"]}, "the id is repeated"),
        (FIRST | {"id": "twin"}, f"twin: the same input and target as {FIRST['id']}"),
        ({"construction_depth": 3}, "its depth is 3, but its reference has 2 moves"),
        ({"generator_seed": FIRST["generator_seed"] + 1}, "its generator_seed is not that of"),
        ({"expected": "18*x"}, "expected is written '18*x' but prints as '18 * x'"),
        ({"input": f"({SECOND['input']})"}, "input is written '("),
        ({"reference_rules": [LAYER, "algebra::collect"]}, "step 2: lemma has no rule"),
        ({"reference_rules": [CORE, LAYER]}, f"step 1: '{CORE}' does not apply"),
        ({"reference_rules": None}, "it has no reference_rules"),
        ({"expected": "x * 18"}, "the reference ends at '18 * x', not at the target"),
        ({"expected": "8 * x + 10 * x"}, "step 2: the reference goes on after reaching the target"),
    ],
)
def test_a_fault_fails_the_set(change, fault):
    status, out, err = command("validate", save_rows("f.jsonl", [FIRST, SECOND | change]))
    assert status == 1
    assert fault in err
    assert out.endswith("f.jsonl is not valid; faults: 1\n")


def test_a_step_that_the_verifier_turns_down_fails_the_set():
    unproved = read_rules("reach: 0\nbad: a + 1 -> a", "unproved")
    problem = Problem(input="x + 1", expected="x", reference_rules=("bad",), loaded_rules=unproved)
    (fault,) = validate(load_problems([problem])).faults
    assert fault.startswith("row-1: step 1: the verifier rejects bad")


def test_a_repeated_pair_outside_a_tier_is_only_counted():
    rows = [FIRST | {"id": name, "partition": "train"} for name in "abc"]
    status, out, _ = command("validate", save_rows("f.jsonl", rows))
    assert status == 0
    assert "repeated (input, expected) pairs: 2" in out


def test_a_long_expression_is_shown_where_it_differs():
    start = "1 * (" * 30 + "x+0" + ")" * 30
    _, _, err = command("validate", save_rows("f.jsonl", [FIRST | {"input": start}]))
    assert "(x+0)" in err
    assert "(x + 0)" in err
