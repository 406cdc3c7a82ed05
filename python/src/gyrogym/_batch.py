"""The environments of one server, as Env and VectorEnv both use them."""

import json
import os
import struct
import warnings
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from gyrogym._connection import HEADER, Connection, json_message, message

VERSION = 1
STEP, RESET, WAIT = range(3)
RENDER_FPS = 25


class Batch:
    """Fill in seeds, actions and orders, which are views of one request, and then call send."""

    def __init__(self, env_id: str, count: int, binary: str, render_mode: str | None, settings: dict[str, Any]) -> None:
        self._arguments = env_id, count, binary, render_mode, settings
        request: dict[str, Any] = {"settings": {key: value for key, value in settings.items() if key != "apparatus"}}
        if settings.get("apparatus") is not None:
            request["apparatus"] = os.path.abspath(settings["apparatus"])
        self.connection = Connection(binary)
        try:
            spec = self.connection.call_json(b"M", version=VERSION, env=env_id, count=count, **request)
            if "notice" in spec:
                warnings.warn(spec["notice"], stacklevel=3)
            self.render_modes = ["rgb_array"] if spec.get("renders") else []
            if render_mode not in (None, *self.render_modes):
                # As from any environment without this keyword. Stable-Baselines3 then asks again without it.
                raise TypeError(f"{env_id} has no render_mode {render_mode!r}")
        except BaseException:
            self.connection.close()
            raise
        self.observation_space = _space(spec["observation"])
        self.action_space = _space(spec["action"])
        self.observation_size = len(spec["observation"]["low"])
        self.max_steps: int = spec["max_steps"]
        self.seed: int | None = spec.get("seed")  # in a run, it stands in for the system's randomness
        self.single_reply = struct.Struct(f"<dd{4 * self.observation_size}x??")

        layout = np.dtype(
            [
                ("seeds", "<u8", (count,)),
                ("actions", "<f4", (count, *(self.action_space.shape or ()))),
                ("orders", "u1", (count,)),
            ]
        )
        self._request = bytearray(message(b"S", bytes(layout.itemsize)))
        columns = np.frombuffer(self._request, layout, offset=HEADER.size)
        self.seeds: NDArray[np.uint64] = columns["seeds"][0]
        self.actions: NDArray[np.float32] = columns["actions"][0]
        self.orders: NDArray[np.uint8] = columns["orders"][0]

    def send(self) -> bytes:
        return self.connection.call(self._request)

    def seed_of(self, options: dict[str, Any]) -> int:
        """Return the seed of an episode that draws what the options of a reset ask for."""
        return int(json.loads(self.connection.call(json_message(b"O", options)))["seed"])

    def render(self, index: int) -> NDArray[np.uint8]:
        reply = self.connection.call(json_message(b"P", {"index": index}))
        height, width = struct.unpack_from("<II", reply)
        return np.frombuffer(reply, np.uint8, offset=8).reshape(height, width, 3).copy()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has a server of its own, which plays the present episodes again."""
        return Batch, self._arguments, (self.connection.call_json(b"H"), self.seeds.copy())

    def __setstate__(self, state: tuple[list[dict[str, Any] | None], NDArray[np.uint64]]) -> None:
        episodes = {i: episode for i, episode in enumerate(state[0]) if episode}
        self.orders[:] = WAIT
        for i, episode in episodes.items():
            self.seeds[i], self.orders[i] = episode["seed"], RESET
        self.send()
        actions = {i: np.reshape(episode["actions"], (-1, *self.actions.shape[1:])) for i, episode in episodes.items()}
        for step in range(max(map(len, actions.values()), default=0)):
            self.orders[:] = WAIT
            for i, taken in actions.items():
                if step < len(taken):
                    self.actions[i], self.orders[i] = taken[step], STEP
            self.send()
        self.seeds[:] = state[1]


class Protocols:
    """Saving and scoring what finished episodes built."""

    _batch: Batch

    def score_protocol(self, *, best: bool = False, index: int = 0, baseline: bool = False) -> float:
        """Return the converged score of a finished episode: a sensor's Fisher information, or a fidelity.

        The episode is the last of environment `index`, or with `best` the best so far of them all.
        With `baseline`, the protocol is the two-path interferometer under the same settings.
        """
        return self._design("", best, index, baseline)

    def save_protocol(
        self,
        path: str | os.PathLike[str],
        *,
        best: bool = False,
        index: int = 0,
        baseline: bool = False,
        overwrite: bool = False,
    ) -> float:
        """Write the protocol that score_protocol would score as CSV, and return that score.

        It replaces a protocol. Any other file, or one that is read-only or part of a run, needs `overwrite`.
        """
        return self._design(os.path.abspath(path), best, index, baseline, overwrite)

    def _design(self, path: str, best: bool, index: int, baseline: bool, overwrite: bool = False) -> float:
        if best and baseline:
            raise ValueError("give best or baseline, not both")
        request = {"index": None if best else index, "baseline": baseline, "path": path, "overwrite": overwrite}
        return float(self._batch.connection.call_json(b"D", **request)["score"])


def _space(described: dict[str, Any]) -> spaces.Space[Any]:
    if "n" in described:
        return spaces.Discrete(described["n"])
    low = np.array([-np.inf if x is None else x for x in described["low"]], np.float32)
    high = np.array([np.inf if x is None else x for x in described["high"]], np.float32)
    return spaces.Box(low, high)
