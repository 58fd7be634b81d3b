"""The basic loop, for one env and for a compiled batch of 1,024."""

import gymnasium as gym
import numpy as np

env = gym.make("lemma_env:Lemma-v0", problems="shallow", render_mode="ansi")
observation, info = env.reset(seed=0)
env.action_space.seed(0)
terminated = False
while not terminated:
    print(env.render())
    action = env.action_space.sample(mask=observation["action_mask"])
    observation, reward, terminated, truncated, info = env.step(action)
print(f"{info['ending']}, with the reward {reward}")

envs = gym.make_vec("lemma_env:Lemma-v0", 1024, problems="frontier")
observations, infos = envs.reset(seed=0)
generator = np.random.default_rng(0)
solved = episodes = 0
for _ in range(1000):
    # Moves fill the first slots. An env that has just ended has none, and ignores its action.
    moves = observations["action_mask"].sum(axis=1)
    observations, rewards, ended, _, infos = envs.step(generator.integers(np.maximum(moves, 1)))
    solved += rewards.sum()
    episodes += ended.sum()
print(f"random play solved {solved / episodes:.1%} of {episodes:,} episodes")
