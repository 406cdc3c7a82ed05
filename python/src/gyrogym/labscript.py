"""Reads labscript's shot files. It needs h5py, which the extra `gyrogym[labscript]` installs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

__all__ = ["Shot", "read_shot"]


@dataclass(frozen=True, eq=False)
class Shot:
    frames: NDArray[Any]  # of shape (frames, rows, columns)
    globals: dict[str, Any]
    run_number: int | None


def read_shot(path: str | os.PathLike[str], frames: Sequence[str], image: str | None = None) -> Shot:
    """Read the frames of these names, in this order, from /images/IMAGE.

    `image` is "CAMERA/NAME". It may be left out if only one has all the frames.
    """
    with h5py.File(path, "r") as file:
        found = _images(file)
        chosen = [name for name, held in found.items() if set(frames) <= set(held) and image in (None, name)]
        if len(chosen) != 1:
            fault = "several images have" if chosen else "no image has" if image is None else f"{image} does not have"
            raise ValueError(f"{os.fspath(path)}: {fault} the frames {list(frames)}; the file has {found}")
        arrays = [file["images"][chosen[0]][frame][()] for frame in frames]
        shapes = [array.shape for array in arrays]
        if len(set(shapes)) != 1 or len(shapes[0]) != 2:
            raise ValueError(f"{os.fspath(path)}: the frames must be single pictures of one size, not {shapes}")
        run_number = file.attrs.get("run number")
        return Shot(
            frames=np.stack(arrays),
            globals=dict(file["globals"].attrs) if "globals" in file else {},
            run_number=None if run_number is None else int(run_number),
        )


def _images(file: Any) -> dict[str, list[str]]:
    """Return the names of each image's frames."""
    found: dict[str, list[str]] = {}

    def note(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset):
            image, _, frame = name.rpartition("/")
            found.setdefault(image, []).append(frame)

    if "images" in file:
        file["images"].visititems(note)
    return found
