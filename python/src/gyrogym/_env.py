"""One environment."""

import contextlib
import dataclasses
import math
import struct
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from gyrogym._batch import RESET, STEP, Batch, Protocols, check_options

Observation = NDArray[np.float32]


class Env(Protocols, gymnasium.Env[Observation, Any]):
    """An environment of the program `binary`. Further keywords are its settings, without the "env." prefix."""

    def __init__(self, env_id: str, binary: str = "gyrogym", render_mode: str | None = None, **settings: Any) -> None:
        self._batch = Batch(env_id, 1, binary, render_mode, settings)
        self.observation_space = self._batch.observation_space
        self.action_space = self._batch.action_space
        self._reply = struct.Struct(f"<dd{4 * self._batch.observation_size}x??")
        self._spec: EnvSpec | None = None
        with contextlib.suppress(gymnasium.error.Error):  # an ID that is not of Gymnasium's form has no spec
            self.spec = EnvSpec(env_id, "gyrogym:Env", kwargs={"env_id": env_id, "binary": binary, **settings})

    @property
    def spec(self) -> EnvSpec | None:
        """Has the episodes' length, which the settings decide, so that it cannot be registered."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and dataclasses.replace(spec, max_episode_steps=self._batch.max_steps)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        check_options(options)
        super().reset(seed=seed)
        self._batch.seeds[0] = self.np_random.integers(2**63) if seed is None else seed % 2**64
        self._batch.orders[0] = RESET
        return self._observation(self._batch.send()), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        # Reshaping refuses an action of the wrong size, which assignment alone would broadcast.
        batch.actions[...] = np.asarray(action).reshape(batch.actions.shape)
        batch.orders[0] = STEP
        reply = batch.send()
        reward, score, terminated, truncated = self._reply.unpack(reply)
        return self._observation(reply), reward, terminated, truncated, {} if math.isnan(score) else {"score": score}

    def close(self) -> None:
        self._batch.connection.close()

    def _observation(self, reply: bytes) -> Observation:
        return np.frombuffer(reply, np.float32, self._batch.observation_size, 16).copy()
