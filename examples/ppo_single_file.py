"""PPO in one file, with masks and the curriculum, on the native vector env. It needs only torch."""

import argparse

import gymnasium as gym
import torch
from torch import nn
from torch.distributions import Categorical

import lemma_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=300_000)
options = parser.parse_args()
ENVS, ROLLOUT, EPOCHS, BATCH, CLIP, LAMBDA = 256, 16, 4, 512, 0.2, 0.9

torch.manual_seed(0)
# With same-step resets every observation is one to act on, so no transition has to be left out.
envs = gym.make_vec("lemma_env:Lemma-v0", ENVS, observation="features", autoreset_mode="SameStep")
curriculum = lemma_env.Curriculum(envs)
inputs, slots = envs.single_observation_space.shape[0], int(envs.single_action_space.n)
network = nn.Sequential(
    nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, slots + 1)
)
optimizer = torch.optim.Adam(network.parameters(), 1e-3)


def judge(observations, masks):
    """The policy's distribution and the value."""
    outputs = network(torch.as_tensor(observations))
    logits = outputs[:, :-1].masked_fill(~torch.as_tensor(masks), -1e8)
    return Categorical(logits=logits), outputs[:, -1]


@torch.no_grad()
def roll_out(observations):
    steps = []
    for _ in range(ROLLOUT):
        masks = envs.action_masks()
        policy, values = judge(observations, masks)
        actions = policy.sample()
        following, rewards, ended, _, infos = envs.step(actions.numpy())
        if ended.any():
            final = infos["final_info"]
            curriculum.update(final["is_success"][ended], final["depth"][ended])
        step = observations, masks, actions, policy.log_prob(actions), values, rewards, ended
        steps.append([torch.as_tensor(part) for part in step])
        observations = following
    *kept, values, rewards, ended = (torch.stack(column) for column in zip(*steps, strict=True))
    advantages = torch.zeros_like(values)
    later_value, later_advantage = judge(observations, envs.action_masks())[1], 0
    for t in reversed(range(ROLLOUT)):
        future = ~ended[t] * (later_value + LAMBDA * later_advantage)
        advantages[t] = rewards[t] + future - values[t]
        later_value, later_advantage = values[t], advantages[t]
    return observations, [part.flatten(0, 1) for part in (*kept, advantages, advantages + values)]


observations, _ = envs.reset(seed=0)
for _ in range(0, options.steps, ENVS * ROLLOUT):
    observations, rollout = roll_out(observations)
    for _ in range(EPOCHS):
        for batch in torch.randperm(ENVS * ROLLOUT).split(BATCH):
            seen, masks, actions, old_log_prob, advantages, returns = (p[batch] for p in rollout)
            policy, values = judge(seen, masks)
            ratio = (policy.log_prob(actions) - old_log_prob).exp()
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
            loss = 0.5 * (values - returns).square() - gain - 0.01 * policy.entropy()
            optimizer.zero_grad()
            loss.mean().backward()
            optimizer.step()


@torch.no_grad()
def greedy(observations, action_masks):
    return judge(observations, action_masks)[0].logits.argmax(1).numpy()


print(f"frontier: {lemma_env.evaluate(greedy, 'frontier', observation='features')} solved")
