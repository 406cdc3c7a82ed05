"""A vector for Stable-Baselines3, whose interface is not Gymnasium's."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common import vec_env
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from gyrogym._vector import Array, VectorEnv

__all__ = ["VecEnv"]


class VecEnv(vec_env.VecEnv):
    """Wraps a vector from gymnasium.make_vec or make_env(n), which one message still steps."""

    def __init__(self, envs: VectorEnv) -> None:
        if envs.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP:
            raise ValueError("VecEnv starts the new episodes itself: leave autoreset_mode out")
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Array:
        keys = {key for options in self._options for key in options}
        options = {key: [each.get(key) for each in self._options] for key in keys}
        observations, _ = self.envs.reset(seed=self._seeds, options=options)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, columns = self.envs.step(self._actions)
        ended = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if ended.any():
            for i in np.flatnonzero(ended):
                infos[i]["terminal_observation"] = observations[i]
                infos[i]["TimeLimit.truncated"] = bool(truncated[i] and not terminated[i])
            for i in np.flatnonzero(columns.get("_score", [])):
                infos[i]["score"] = float(columns["score"][i])
            observations, _ = self.envs.reset(options={"reset_mask": ended})
        return observations, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> list[Array]:
        return list(self.envs.render() or ())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name}: an environment's settings are fixed when it is made")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        """Call score_protocol or save_protocol for each environment."""
        return [getattr(self.envs, method_name)(*args, index=i, **kwargs) for i in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
