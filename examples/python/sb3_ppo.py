"""Stable-Baselines3's PPO."""

from gyrogym.sb3 import VecEnv
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize


def train(
    make_env, steps, seed, learning_rate=1e-3, n_steps=128, n_epochs=10, hidden=(64, 64)
):
    envs = VecNormalize(VecEnv(make_env(8)))
    model = PPO(
        "MlpPolicy",
        envs,
        learning_rate=learning_rate,
        n_steps=n_steps,
        n_epochs=n_epochs,
        batch_size=2 * n_steps,
        gamma=0.95,
        policy_kwargs={"net_arch": list(hidden)},
        seed=seed,
    )

    def policy(obs):
        return model.predict(envs.normalize_obs(obs), deterministic=True)[0]

    make_env.set_policy(policy)  # optional: gyrogym can then evaluate it along the way
    model.learn(steps)
    return policy
