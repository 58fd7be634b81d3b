"""Reference play as a Minari dataset. It needs: pip install 'minari[create,hdf5]'"""

import argparse

import gymnasium as gym
import minari

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--episodes", type=int, default=1000)
options = parser.parse_args()

game = gym.make("lemma_env:Lemma-v0", problems="fork:train", count=options.episodes)
env = minari.DataCollector(game)
for index, problem in enumerate(game.unwrapped.problems):
    env.reset(seed=index, options={"problem": index})
    for move in problem.reference_rules:
        env.step([str(offer) for offer in game.unwrapped.moves].index(move))

dataset = env.create_dataset(
    "lemma/fork/reference-v0",
    eval_env="Lemma-Fork-v0",
    algorithm_name="reference derivations",
    description="Generated fork problems, each solved by its reference derivation.",
)
solved = sum(episode.rewards.sum() for episode in dataset.iterate_episodes())
print(f"{dataset.id}: {dataset.total_steps} steps, {solved:.0f} of {len(dataset)} episodes solved")
