import pytest

from lemma_env import MoveError, OptionError, Problem, ProblemError, load_problems
from lemma_env.episode import Budget, Game
from lemma_env.rules import find_move

PROBLEM = Problem(input="1 * (x + 0)", expected="x", construction_depth=2)


def play(game, *rules, problem=PROBLEM):
    state = game.start(problem)
    for rule in rules:
        assert state.reward == 0
        state = game.play(state, rule and find_move(state.moves, f"algebra::{rule}"))
    return state


def test_reaching_the_target_with_the_last_step_is_solved():
    state = play(Game(), "identity_mul_one", "identity_add_zero")
    assert (state.ending, state.reward, state.steps_left, state.moves) == ("solved", 1, 0, ())
    with pytest.raises(MoveError, match="already ended as solved"):
        Game().play(state, None)


def test_a_wasted_step_needs_slack():
    assert play(Game(), None, "identity_mul_one").ending == "out_of_budget"
    assert play(Game(Budget(slack=1)), None, "identity_mul_one", "identity_add_zero").reward == 1


def test_an_equal_value_is_not_the_target():
    problem = Problem(input="1 * (x + y)", expected="y + x", construction_depth=3)
    state = play(Game(), "identity_mul_one", problem=problem)
    assert (state.ending, state.reward) == ("dead_end", 0)


def test_a_term_that_does_not_fit_ends_the_episode_on_the_last_that_did():
    state = play(Game(max_nodes=6), "distribute")
    assert (state.ending, state.term, state.reward) == ("too_large", PROBLEM.start, 0)


def test_budgets():
    assert [b.label for b in (Budget(), Budget(0), Budget(2), Budget(steps=9))] == [
        "default",
        "default",
        "slack 2",
        "budget 9",
    ]
    with pytest.raises(OptionError, match="not both"):
        Budget(slack=0, steps=5)
    with pytest.raises(ProblemError, match="give a budget"):
        Budget().of(Problem(input="x + 0", expected="x"))


@pytest.mark.parametrize(("start", "cause"), [("x", "starts at its target"), ("y", "no rule")])
def test_a_problem_that_is_over_at_once_is_refused(start, cause):
    with pytest.raises(ProblemError, match=cause):
        load_problems([{"input": start, "expected": "x"}])


def test_successors_are_shuffled_afresh_at_every_step():
    game = Game(Budget(steps=401))
    state, firsts = game.start(PROBLEM, seed=3), []
    for _ in range(400):
        firsts.append(state.moves[0].rule == "algebra::distribute")
        state = game.play(state, None)
    assert 160 < sum(firsts) < 240
