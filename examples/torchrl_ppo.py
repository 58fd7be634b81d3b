"""PPO in TorchRL, with masks. It needs: pip install torchrl"""

import argparse

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import lemma_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=20_000)
options = parser.parse_args()

torch.manual_seed(0)
game = gym.make("lemma_env:Lemma-v0", depth="2-8", count=1000, observation="features")
masked = lemma_env.MaskInObservation(game, "observation", "action_mask", dtype="bool")
env = GymWrapper(masked, categorical_action_encoding=True)
env.set_seed(0)

inputs, slots = game.observation_space.shape[0], int(game.action_space.n)
scores = MLP(inputs, slots, num_cells=[64, 64])
actor = ProbabilisticActor(
    TensorDictModule(scores, in_keys=["observation"], out_keys=["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(inputs, 1, num_cells=[64, 64]), in_keys=["observation"])
advantages = GAE(gamma=1.0, lmbda=0.9, value_network=critic)
ppo = ClipPPOLoss(actor, critic, normalize_advantage=True)
optimizer = torch.optim.Adam(ppo.parameters(), 1e-3)

collector = Collector(env, actor, frames_per_batch=1000, total_frames=options.steps)
for rollout in collector:
    with torch.no_grad():
        advantages(rollout)
    for _ in range(4):
        for batch in torch.randperm(len(rollout)).split(250):
            losses = ppo(rollout[batch])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
collector.shutdown()


@torch.no_grad()
def greedy(observations, action_masks):
    logits = scores(torch.as_tensor(observations))
    return logits.masked_fill(~torch.as_tensor(action_masks), -torch.inf).argmax(1).numpy()


print(f"frontier: {lemma_env.evaluate(greedy, 'frontier', observation='features')} solved")
