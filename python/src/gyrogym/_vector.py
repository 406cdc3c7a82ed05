"""Many environments in one process, stepped by one message."""

from collections.abc import Sequence
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from gyrogym._batch import RENDER_FPS, RESET, STEP, WAIT, Batch, Protocols

Array = NDArray[Any]


class VectorEnv(Protocols, gymnasium.vector.VectorEnv[Array, Any, Array]):
    """Several of Env's environment, in any of Gymnasium's autoreset modes."""

    def __init__(
        self,
        env_id: str,
        num_envs: int = 1,
        binary: str = "gyrogym",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        self.closed = True  # until there is a server: Gymnasium also closes an object whose __init__ failed
        self._mode = AutoresetMode(autoreset_mode)
        self._limit = None if max_episode_steps == -1 else max_episode_steps  # as for gymnasium.make
        if self._limit is not None and not (isinstance(self._limit, int | np.integer) and self._limit > 0):
            raise ValueError(f"max_episode_steps must be a positive integer, not {max_episode_steps!r}")
        self._batch = Batch(env_id, num_envs, binary, render_mode, settings)
        self.closed = False
        self.render_mode = render_mode
        self.metadata = dict(autoreset_mode=self._mode, render_modes=self._batch.render_modes, render_fps=RENDER_FPS)
        self.num_envs = num_envs
        self.single_observation_space = self._batch.observation_space
        self.single_action_space = self._batch.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        if self._batch.seed is not None:
            super().reset(seed=self._batch.seed)
            self.action_space.seed(self._batch.seed + 1)
            self.single_action_space.seed(self._batch.seed + 2)
        self._ended = np.zeros(num_envs, bool)
        self._elapsed = np.zeros(num_envs, int)
        self._reply = np.dtype(
            [
                ("rewards", "<f8", (num_envs,)),
                ("scores", "<f8", (num_envs,)),
                ("observations", "<f4", (num_envs, self._batch.observation_size)),
                ("terminated", "?", (num_envs,)),
                ("truncated", "?", (num_envs,)),
            ]
        )

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start new episodes; with options["reset_mask"], only where it is true.

        The seeds are seed, seed + 1, …, or a list with one for each environment. Any other option is also one
        value or such a list.
        """
        options = dict(options or {})
        mask = np.asarray(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,):
            raise ValueError(f"reset_mask has the shape {mask.shape}, for {self.num_envs} environments")
        if isinstance(seed, int):
            seed = range(seed, seed + self.num_envs)
        elif seed is not None and len(seed) != self.num_envs:
            raise ValueError(f"there are {len(seed)} seeds for {self.num_envs} environments")
        given = {} if seed is None else {i: int(s) for i, s in enumerate(seed) if s is not None}
        super().reset(seed=next(iter(given.values()), None))
        if len(given) < self.num_envs:
            self._draw_seeds()
        self._batch.seeds[list(given)] = [s % 2**64 for s in given.values()]
        for i, own in enumerate(self._spread(options) if options else ()):
            if own and mask[i]:
                self._batch.seeds[i] = self._batch.seed_of(own)
        return self._reset(mask), {}

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        batch = self._batch
        batch.actions[...] = np.asarray(actions).reshape(batch.actions.shape)
        if self._mode is AutoresetMode.NEXT_STEP:
            batch.orders[:] = self._ended  # false is STEP, and true is RESET
        else:
            batch.orders[:] = STEP
        rewards, scores, observations, terminated, truncated = self._send()
        if self._limit is not None:
            self._elapsed = np.where(batch.orders == STEP, self._elapsed + 1, 0)
            truncated |= self._elapsed >= self._limit
        self._ended = terminated | truncated
        infos: dict[str, Any] = {}
        if np.count_nonzero(self._ended):
            self._draw_seeds()
            if np.count_nonzero(scored := ~np.isnan(scores)):
                infos = {"score": np.where(scored, scores, 0), "_score": scored}
            if self._mode is AutoresetMode.SAME_STEP:
                ended, final = self._ended.copy(), np.full(self.num_envs, None)
                for i in np.flatnonzero(ended):
                    final[i] = observations[i]
                infos = {"final_obs": final, "_final_obs": ended, "final_info": infos, "_final_info": ended}
                observations = self._reset(ended)
        return observations, rewards, terminated, truncated, infos

    def render(self) -> Any:
        """Return a picture of each environment, if there is a render_mode."""
        return tuple(map(self._batch.render, range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        self._batch.connection.close()

    def _spread(self, options: dict[str, Any]) -> list[dict[str, Any]]:
        columns = {key: np.broadcast_to(np.asarray(value, object), self.num_envs) for key, value in options.items()}
        return [{key: c[i] for key, c in columns.items() if c[i] is not None} for i in range(self.num_envs)]

    def _draw_seeds(self) -> None:
        self._batch.seeds[:] = self.np_random.bit_generator.random_raw(self.num_envs) >> 1  # integers(2**63), sooner

    def _reset(self, mask: Array) -> Array:
        self._batch.orders[:] = np.where(mask, RESET, WAIT)
        self._ended = self._ended & (self._batch.orders == WAIT)
        self._elapsed[self._batch.orders == RESET] = 0
        return self._send()[2]

    def _send(self) -> tuple[Array, ...]:
        """Return the reply's columns, which are the caller's to keep and change."""
        return cast("tuple[Array, ...]", np.frombuffer(bytearray(self._batch.send()), self._reply).item())
