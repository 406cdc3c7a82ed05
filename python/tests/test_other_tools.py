"""Other people's tools, on gyrogym's environments and run folders."""

import csv
import json
import subprocess

import gymnasium
import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import gyrogym  # noqa: F401

torch.set_num_threads(1)


def train(folder, *flags):
    return json.loads(subprocess.check_output(["gyrogym", "train", "--json", "--out", folder, *flags]))


def test_stable_baselines_learns_a_gyroscope():
    envs = make_vec_env(lambda: gymnasium.make("GyroPlaneWave-v0", observation="full", reward="shaped"), 8, seed=0)
    model = PPO("MlpPolicy", envs, n_steps=125, batch_size=250, gamma=0.95, learning_rate=2e-3, seed=0).learn(40_000)
    returns = [episode["r"] for episode in model.ep_info_buffer]
    best = max(envs.env_method("score_protocol", best=True))
    envs.close()
    print(np.mean(returns), best)
    assert np.mean(returns) > 5  # random actions average 3.8
    assert best >= 0.99 * max(returns)


def test_tensorboard_reads_a_run(tmp_path):
    train(tmp_path, "--env", "CartPole-v1", "--agent", "ppo", "--steps", "3000")
    with open(tmp_path / "metrics.csv") as file:
        rows = list(csv.DictReader(file))
    events = EventAccumulator(str(tmp_path)).Reload()
    print(events.Tags())
    assert [(event.step, event.value) for event in events.Scalars("episode/return")] == [
        (int(row["steps"]), float(row["return"])) for row in rows
    ]


@pytest.mark.parametrize(("agent", "activation"), [("ppo", torch.nn.Tanh), ("sac", torch.nn.ReLU)])
def test_pytorch_plays_a_saved_policy(tmp_path, agent, activation):
    result = train(tmp_path, "--env", "Pendulum-v1", "--agent", agent, "--steps", "60000" if agent == "ppo" else "20000")
    tensors = load_file(tmp_path / "policy.safetensors")
    linear = torch.nn.Linear
    actor = torch.nn.Sequential(linear(3, 64), activation(), linear(64, 64), activation(), linear(64, 1 + (agent == "sac")))
    actor.load_state_dict({key.removeprefix("actor."): x for key, x in tensors.items() if key.startswith("actor.")})

    @torch.no_grad()
    def act(obs):
        x = torch.from_numpy(obs)
        if agent == "sac":
            return 2 * actor(x)[:, :1].tanh()
        return 2 * actor(((x - tensors["obs_mean"]) / (tensors["obs_variance"] + 1e-8).sqrt()).clip(-10, 10)).clip(-1, 1)

    # In Gymnasium's own pendulum, where random torques return about -1200.
    envs = gymnasium.make_vec("Pendulum-v1", 30)
    obs, total = envs.reset(seed=0)[0], 0
    for _ in range(200):
        obs, rewards, *_ = envs.step(act(obs).numpy())
        total += rewards.mean()
    assert total > -600
    assert total == pytest.approx(result["mean_return"], abs=200)
