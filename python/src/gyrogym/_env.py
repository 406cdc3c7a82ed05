"""One environment."""

import contextlib
import dataclasses
import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from gyrogym._batch import RENDER_FPS, RESET, STEP, Batch, Protocols

Observation = NDArray[np.float32]


class Env(Protocols, gymnasium.Env[Observation, Any]):
    """An environment of the program `binary`. Further keywords are its settings, without the "env." prefix."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, env_id: str, binary: str = "gyrogym", render_mode: str | None = None, **settings: Any) -> None:
        self._batch = Batch(env_id, 1, binary, render_mode, settings)
        self.observation_space = self._batch.observation_space
        self.action_space = self._batch.action_space
        self.render_mode = render_mode
        self.metadata = {**self.metadata, "render_modes": self._batch.render_modes}
        if self._batch.seed is not None:
            super().reset(seed=self._batch.seed)
            self.action_space.seed(self._batch.seed + 1)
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
        super().reset(seed=seed)
        self._batch.seeds[0] = self.np_random.integers(2**63) if seed is None else seed % 2**64
        self._batch.orders[0] = RESET
        if options:
            self._batch.seeds[0] = self._batch.seed_of(options)
        return self._observation(self._batch.send()), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        # Reshaping refuses an action of the wrong size, which assignment alone would broadcast.
        batch.actions[...] = np.asarray(action).reshape(batch.actions.shape)
        batch.orders[0] = STEP
        reply = batch.send()
        reward, score, terminated, truncated = batch.single_reply.unpack(reply)
        return self._observation(reply), reward, terminated, truncated, {} if math.isnan(score) else {"score": score}

    def render(self) -> Any:
        """Return a picture of the phase so far and of the momenta, if there is a render_mode."""
        return self._batch.render(0) if self.render_mode else None

    def close(self) -> None:
        self._batch.connection.close()

    def _observation(self, reply: bytes) -> Observation:
        return np.frombuffer(reply, np.float32, self._batch.observation_size, 16).copy()
