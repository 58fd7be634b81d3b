import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from lemma_env import (
    LimitError,
    MaskInObservation,
    MoveError,
    OptionError,
    ProblemError,
    load_problems,
)
from lemma_env.rules import find_move
from lemma_env.terms.tokens import encode

ROW = {"input": "1 * (3 * x + 6 * x)", "expected": "9 * x", "construction_depth": 2}


def make(**arguments):
    return gym.make("lemma_env:Lemma-v0", **{"problems": [ROW], "order": "rules"} | arguments)


def test_the_observation_of_a_known_state():
    env = make(max_nodes=12)
    observation, info = env.reset()
    assert {key: value.tolist() for key, value in observation.items()} == {
        "current": [4, 257, 2, 4, 259, 55, 4, 262, 55, 0, 0, 0],
        "target": [4, 265, 55, 0, 0, 0, 0, 0, 0, 0, 0, 0],
        "steps_left": [2],
        "action_mask": [1, 1, 0],
        "rule": [3, 6, 0],
        "position": [0, 0, 0],
    }
    assert set(info) == {"action_mask", "is_success", "illegal", "ending", "problem_id", "depth"}
    assert [env.step(0)[1] for _ in range(2)] == [0, 1]


@pytest.mark.parametrize("tier", ["frontier", "fork", "scramble"])
def test_the_reference_earns_the_reward_and_the_tokens_follow_the_term(tier):
    env = gym.make("lemma_env:Lemma-v0", problems=tier)
    for problem in load_problems(tier)[::37]:
        env.reset(options={"problem": problem.id})
        for text in problem.reference_rules:
            move = find_move(env.unwrapped.moves, text)
            observation, reward, *_ = env.step(env.unwrapped.moves.index(move))
            legend = env.unwrapped.get_state().tokens.legend
            assert np.trim_zeros(observation["current"]).tolist() == list(
                encode(move.result, legend)[0]
            )
        assert reward == 1


def test_an_empty_slot_costs_a_step_wraps_or_raises():
    env = make()
    before, _ = env.reset()
    after, _, _, _, info = env.step(2)
    assert info["illegal"]
    assert (after["current"] == before["current"]).all()
    assert after["steps_left"] == 1

    env = make(illegal="wrap")
    env.reset()
    assert [env.step(2)[1] for _ in range(2)] == [0, 1]

    env = make(illegal="raise")
    env.reset()
    with pytest.raises(MoveError, match="action 2 is an empty slot"):
        env.step(2)
    assert [env.step(0)[1] for _ in range(2)] == [0, 1]


@pytest.mark.parametrize("action", [-1, 3, 0.0, "0", None, [0]])
def test_what_is_no_action_is_refused(action):
    env = make()
    env.reset()
    with pytest.raises(MoveError, match="a whole number from 0 to 2"):
        env.step(action)


def test_a_step_outside_an_episode_is_refused():
    env = make()
    with pytest.raises(MoveError, match="call reset"):
        env.step(0)
    env.reset()
    env.step(0)
    env.step(0)
    with pytest.raises(MoveError, match="already ended as solved"):
        env.step(0)


def test_set_state_goes_back():
    env = make(problems="fork", order="shuffled")
    start = env.reset(seed=1)
    state = env.unwrapped.get_state()
    step = env.step(0)
    env.reset()
    assert data_equivalence(env.unwrapped.set_state(state), start, exact=True)
    assert data_equivalence(env.step(0), step, exact=True)
    with pytest.raises(OptionError, match="other rules or sizes"):
        make().unwrapped.set_state(state)


def test_a_preset_takes_its_problems_in_turn():
    env = gym.make("lemma_env:Lemma-Frontier-v0")
    ids = [env.reset()[1]["problem_id"] for _ in range(301)]
    assert ids == [
        problem.id for problem in (*load_problems("frontier"), load_problems("frontier")[0])
    ]


def test_neighbouring_seeds_draw_unrelated_problems():
    env = make(problems="lemma:train", count=2_000)
    drawn = []
    for seed in (0, 1):
        env.reset(seed=seed)
        drawn.append({env.reset()[1]["problem_id"] for _ in range(100)})
    assert len(drawn[0] & drawn[1]) < 15


def test_sizes_come_from_the_depth_and_not_from_the_sample():
    spaces = [make(problems="lemma:train", count=count).observation_space for count in (1, 200)]
    assert spaces[0] == spaces[1] == make(problems="frontier").observation_space
    for family in ("lemma", "fork", "scramble"):
        shallow, deep = (
            make(problems=f"{family}:train", depth=depth, count=1, observation="features")
            for depth in (2, 64)
        )
        assert shallow.observation_space == deep.observation_space


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"problem": "frontier"}, OptionError, "no argument problem; did you mean problems"),
        ({"illegal": "skip"}, OptionError, "illegal must be one of"),
        ({"slack": 1, "budget": 4}, OptionError, "not both"),
        ({"max_nodes": 5}, LimitError, "9 nodes, but max_nodes is 5"),
        ({"max_moves": 1}, LimitError, "more successors than max_moves"),
        ({"problems": [{"input": "x + 0", "expected": "x"}]}, ProblemError, "budget"),
        ({"problems": [ROW | {"expected": "3000000000"}]}, LimitError, "no number above"),
        (
            {"problems": [ROW, ROW | {"expected": "x", "rule_set": "fork"}]},
            ProblemError,
            "one rule",
        ),
    ],
)
def test_unusable_arguments_are_refused_when_the_env_is_made(arguments, error, cause):
    with pytest.raises(error, match=cause):
        make(**arguments)


def test_unknown_reset_options_are_refused():
    with pytest.raises(OptionError, match="no problem with the id 'nope'"):
        make().reset(options={"problem": "nope"})
    with pytest.raises(OptionError, match="reset takes the options problem"):
        make().reset(options={"depth": 3})
    with pytest.raises(OptionError, match="not 'problem_id'"):
        make().reset(options={"problem_id": 3})
    assert make().reset(options={"minari_autoseed": False})[1]["depth"] == 2


def test_the_mask_can_be_put_beside_the_observation():
    env = MaskInObservation(make(observation="features"), "obs", "mask", dtype="bool")
    observation, _ = env.reset()
    assert observation in env.observation_space
    assert observation["mask"].tolist() == [True, True, False]
    assert env.step(0)[0]["mask"].tolist() == [True, False, False]
