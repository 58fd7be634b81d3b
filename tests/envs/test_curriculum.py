import gymnasium as gym
import pytest

from lemma_env import Curriculum, OptionError
from lemma_env.training import LemmaVecEnv

ID = "lemma_env:Lemma-v0"
SET = {"problems": "lemma:train", "depth": "2-12", "count": 110}
MAKERS = {
    "single": lambda: gym.wrappers.RecordEpisodeStatistics(gym.make(ID, **SET)),
    "native": lambda: gym.make_vec(ID, 1, **SET),
    "sync": lambda: gym.make_vec(ID, 1, "sync", **SET),
    "sb3": lambda: LemmaVecEnv(1, **SET),
}


def depths_drawn(env):
    def one():
        result = env.reset()
        info = env.reset_infos[0] if isinstance(env, LemmaVecEnv) else result[1]
        return info["depth"] if isinstance(info["depth"], int) else info["depth"][0]

    return {one() for _ in range(400)}


@pytest.mark.parametrize("kind", MAKERS)
def test_the_schedule_deepens_a_running_env_as_it_is_solved(kind):
    env = MAKERS[kind]()
    curriculum = Curriculum(env, window=10)
    assert curriculum.rungs == [2, 4, 8, 12]
    assert depths_drawn(env) == {2}
    assert not curriculum.update([True] * 6 + [False] * 4, [2] * 10)
    assert curriculum.update([True] * 7, [2] * 7)
    assert depths_drawn(env) == {2, 3, 4}
    assert not curriculum.update([True] * 50, [2] * 50), "old depths earn no promotion"
    assert [curriculum.update([True] * 10, [depth] * 10) for depth in (4, 8, 12)] == [1, 1, 0]
    assert depths_drawn(env) == set(range(2, 13))


def test_set_depth_keeps_the_running_episode_and_stays_in_range():
    env = gym.make(ID, **SET).unwrapped
    env.reset(options={"problem": 10})
    env.set_depth("3-4")
    assert env.step(2)[4]["depth"] == 12
    assert depths_drawn(env) == {3, 4}
    with pytest.raises(OptionError, match="it was built with the depths 2-12"):
        env.set_depth(64)
    env.set_depth(None)
    assert len(depths_drawn(env)) == 11
