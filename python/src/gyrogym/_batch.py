"""The environments of one server, as Env and VectorEnv both use them."""

import os
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from gyrogym._connection import HEADER, Connection, message

VERSION = 1
STEP, RESET, WAIT = range(3)


class Batch:
    """Fill in seeds, actions and orders, which are views of one request, and then call send."""

    def __init__(self, env_id: str, count: int, binary: str, render_mode: str | None, settings: dict[str, Any]) -> None:
        if render_mode is not None:
            # As from any environment without this keyword. Stable-Baselines3 then asks again without it.
            raise TypeError("there is no render_mode: save a protocol, and run gyrogym evaluate --report")
        self.connection = Connection(binary)
        try:
            spec = self.connection.call_json(b"M", version=VERSION, env=env_id, count=count, settings=settings)
        except BaseException:
            self.connection.close()
            raise
        self.observation_space = _space(spec["observation"])
        self.action_space = _space(spec["action"])
        self.observation_size = len(spec["observation"]["low"])
        self.max_steps: int = spec["max_steps"]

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


class Protocols:
    """Saving and scoring what finished episodes built."""

    _batch: Batch

    def score_protocol(self, *, best: bool = False, index: int = 0) -> float:
        """Return the converged score of a finished episode: for a gyroscope, its Fisher information in I_Sagnac.

        The episode is the last of environment `index`, or with `best` the best so far of them all.
        """
        return self._design("", best, index)

    def save_protocol(
        self, path: str | os.PathLike[str], *, best: bool = False, index: int = 0, overwrite: bool = False
    ) -> float:
        """Write the protocol that score_protocol would score as CSV, and return that score.

        It replaces a protocol. Any other file, or one that is read-only or part of a run, needs `overwrite`.
        """
        return self._design(os.path.abspath(path), best, index, overwrite)

    def _design(self, path: str, best: bool, index: int, overwrite: bool = False) -> float:
        request = {"index": None if best else index, "path": path, "overwrite": overwrite}
        return float(self._batch.connection.call_json(b"D", **request)["score"])


def check_options(options: dict[str, Any] | None, *known: str) -> None:
    """Refuse the options of a reset that it would ignore."""
    for key in options or ():
        if key not in known:
            raise ValueError(f"reset has no option {key!r}: settings are keywords of gymnasium.make and make_vec")


def _space(described: dict[str, Any]) -> spaces.Space[Any]:
    if "n" in described:
        return spaces.Discrete(described["n"])
    low = np.array([-np.inf if x is None else x for x in described["low"]], np.float32)
    high = np.array([np.inf if x is None else x for x in described["high"]], np.float32)
    return spaces.Box(low, high)
