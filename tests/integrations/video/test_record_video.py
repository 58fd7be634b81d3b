import gymnasium as gym
import numpy as np
import pytest
from moviepy import VideoFileClip

from lemma_env import load_problems
from lemma_env.rules import find_move


@pytest.mark.parametrize(("problems", "depth"), [("fork", 8), ("scramble", 4)])
def test_record_video_holds_a_frame_for_each_state(problems, depth, tmp_path):
    problem = load_problems(problems, depth=depth)[0]
    env = gym.make("lemma_env:Lemma-v0", problems=problems, depth=depth, render_mode="rgb_array")
    env = gym.wrappers.RecordVideo(env, str(tmp_path / "videos"), disable_logger=True)
    game = env.unwrapped
    env.reset(seed=0, options={"problem": problem.id})
    rendered = [game.render()]
    for written in problem.reference_rules:
        _, reward, *_ = env.step(game.moves.index(find_move(game.moves, written)))
        rendered.append(game.render())
    env.close()
    assert reward == 1

    (video,) = (tmp_path / "videos").glob("*.mp4")
    with VideoFileClip(video) as clip:
        frames = [frame.astype(int) for frame in clip.iter_frames()]
    assert len(frames) == depth + 1
    for step, frame in enumerate(frames):
        errors = [np.abs(frame - each).mean() for each in rendered]
        assert np.argmin(errors) == step
        assert errors[step] < 3  # of 255: the codec is lossy
