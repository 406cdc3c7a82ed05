"""Gymnasium environments that the gyrogym program simulates.

Importing this package registers the shaken lattices, such as Gyro-v0.
"""

import gymnasium

from gyrogym._connection import ServerError
from gyrogym._env import Env
from gyrogym._lab import Counts, calibrate, count, estimate
from gyrogym._vector import VectorEnv

__all__ = ["Counts", "Env", "ServerError", "VectorEnv", "calibrate", "count", "estimate", "register"]


def register(env_id: str, binary: str = "gyrogym") -> None:
    """Make an environment of a Go program known to gymnasium.make and gymnasium.make_vec."""
    gymnasium.register(
        env_id,
        entry_point="gyrogym:Env",
        vector_entry_point="gyrogym:VectorEnv",
        kwargs={"env_id": env_id, "binary": binary},
    )


register("Gyro-v0")
register("GyroPlaneWave-v0")
register("GyroLab-v0")
register("GyroDrawn-v0")
register("Accel-v0")
register("Splitter-v0")
register("Mirror-v0")
