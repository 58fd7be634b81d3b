"""Stock MaskablePPO with its stock MLP, on the `features` observation."""

import argparse

from sb3_contrib import MaskablePPO

import lemma_env
from lemma_env.training import CurriculumCallback, LemmaVecEnv

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=100_000)
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()

env = LemmaVecEnv(128, problems="lemma:train", observation="features")
model = MaskablePPO("MlpPolicy", env, n_steps=32, batch_size=512, n_epochs=4, seed=options.seed)
model.learn(options.steps, callback=CurriculumCallback(env))


def policy(observations, action_masks):
    return model.predict(observations, action_masks=action_masks, deterministic=True)[0]


score = lemma_env.evaluate(policy, "frontier", observation="features")
print(f"frontier: {score} solved, with {score.illegal} illegal moves")
