"""Other people's tools, on gyrogym's environments and weights."""

import json
import subprocess

import gymnasium
import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor, VecNormalize

from gyrogym.sb3 import VecEnv

torch.set_num_threads(1)


def train(folder, *flags):
    return json.loads(subprocess.check_output(["gyrogym", "train", "--json", "--out", folder, *flags]))


def test_stable_baselines_learns_a_gyroscope():
    def make():  # a short episode, which takes seconds to learn
        return gymnasium.make("GyroPlaneWave-v0", duration=10, steps=20, observation="full")

    envs = VecNormalize(make_vec_env(make, 8, seed=0))
    model = PPO("MlpPolicy", envs, n_steps=100, batch_size=200, learning_rate=2e-3, seed=0)
    before = np.mean([episode["r"] for episode in model.learn(800).ep_info_buffer])
    returns = [episode["r"] for episode in model.learn(16_000).ep_info_buffer]
    assert np.mean(returns) > 1.5 * before
    assert max(envs.env_method("score_protocol", best=True)) >= 0.99 * max(returns)
    envs.close()


def test_stable_baselines_takes_an_id():
    for env in "GyroPlaneWave-v0", make_vec_env("GyroPlaneWave-v0", 2, env_kwargs={"reward": "shaped"}):
        model = PPO("MlpPolicy", env, n_steps=128, n_epochs=1, seed=0).learn(128)
        assert model.ep_info_buffer
        assert model.env.render().ndim == 3
        model.env.close()


def test_the_native_vector_steps_like_stable_baselines_own():
    keywords = {"steps": 7, "reward": "shaped"}
    ours = VecEnv(gymnasium.make_vec("GyroPlaneWave-v0", 3, **keywords))
    theirs = DummyVecEnv([lambda: gymnasium.make("GyroPlaneWave-v0", **keywords)] * 3)
    np.testing.assert_equal(ours.reset(), theirs.reset())
    for actions in np.random.default_rng(0).integers(3, size=(20, 3)):
        got, want = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(got[:3], want[:3])
        if got[2].any():
            np.testing.assert_equal(got[3], want[3])
    assert ours.env_method("score_protocol") == theirs.env_method("score_protocol")
    assert PPO("MlpPolicy", VecMonitor(ours), n_steps=64, n_epochs=1).learn(1).ep_info_buffer


@pytest.mark.parametrize(("agent", "activation"), [("ppo", torch.nn.Tanh), ("sac", torch.nn.ReLU)])
def test_pytorch_plays_a_saved_policy(tmp_path, agent, activation):
    result = train(
        tmp_path, "--env", "Pendulum-v1", "--agent", agent, "--steps", "60000" if agent == "ppo" else "20000"
    )
    tensors = load_file(tmp_path / "policy.safetensors")
    linear = torch.nn.Linear
    actor = torch.nn.Sequential(
        linear(3, 64), activation(), linear(64, 64), activation(), linear(64, 1 + (agent == "sac"))
    )
    actor.load_state_dict({key.removeprefix("actor."): x for key, x in tensors.items() if key.startswith("actor.")})

    @torch.no_grad()
    def act(obs):
        x = torch.from_numpy(obs)
        if agent == "sac":
            return 2 * actor(x)[:, :1].tanh()
        return 2 * actor(((x - tensors["obs_mean"]) / (tensors["obs_variance"] + 1e-8).sqrt()).clip(-10, 10)).clip(
            -1, 1
        )

    # In Gymnasium's own pendulum, where random torques return about -1200.
    envs = gymnasium.make_vec("Pendulum-v1", 30)
    obs, total = envs.reset(seed=0)[0], 0
    for _ in range(200):
        obs, rewards, *_ = envs.step(act(obs).numpy())
        total += rewards.mean()
    assert total > -600
    assert total == pytest.approx(result["mean_return"], abs=200)
