"""The cross-entropy method over linear policies, in plain NumPy."""

import numpy as np
from gymnasium.spaces import Discrete


def train(make_env, steps, seed, population=32, elite=6, spread=1.0):
    envs, rng = make_env(population), np.random.default_rng(seed)
    space = envs.single_action_space
    outputs = space.n if isinstance(space, Discrete) else space.shape[0]
    mean = np.zeros((outputs, envs.single_observation_space.shape[0] + 1))
    deviation = np.full_like(mean, spread)

    def act(weights, obs):
        out = np.einsum("...ij,...j->...i", weights[..., :-1], obs) + weights[..., -1]
        return (
            out.argmax(-1) if isinstance(space, Discrete) else space.high * np.tanh(out)
        )

    taken = 0
    while taken < steps:
        candidates = rng.normal(mean, deviation, (population, *mean.shape))
        obs, _ = envs.reset()
        returns, playing = np.zeros(population), np.ones(population, bool)
        while playing.any():
            obs, rewards, terminated, truncated, _ = envs.step(act(candidates, obs))
            returns += rewards * playing
            playing &= ~(terminated | truncated)
            taken += population
        best = candidates[np.argsort(returns)[-elite:]]
        mean, deviation = best.mean(0), best.std(0) + 0.05 * spread
        make_env.log("deviation", deviation.mean())
    return lambda obs: act(mean, obs)
