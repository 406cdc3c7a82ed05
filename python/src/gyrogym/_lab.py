"""From absorption images to counts, and from counts to an apparatus or an estimate."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gyrogym._command import FilePath, absolute, assignments, run, workspace


@dataclass(eq=False)
class Counts:
    """The atoms in each momentum order: `count` has a row for each shot, and a column for each of `orders`."""

    orders: NDArray[np.int64]
    count: NDArray[np.float64]
    sigma: NDArray[np.float64] | None  # the camera's error; the atoms' shot noise comes on top
    shots: NDArray[np.int64]  # their numbers, which give their times in cycles
    simulated: bool
    saturation_error: NDArray[np.float64] | None = field(repr=False)  # of each order; all the shots share it
    left_out: dict[int, str] = field(repr=False)  # why `count` left a shot out, by its number

    def __init__(
        self, orders: ArrayLike, count: ArrayLike, sigma: ArrayLike | None = None, shots: ArrayLike | None = None
    ) -> None:
        """One row of counts is one shot. `sigma` is broadcast, and the shots are numbered from 0 by default."""
        self.count = np.atleast_2d(np.asarray(count, dtype=np.float64))
        if self.count.ndim != 2:
            raise ValueError(f"count has the shape {self.count.shape}, not (shots, orders)")
        rows, columns = self.count.shape
        self.orders = _labels("orders", orders, columns, "column")
        self.shots = _labels("shots", np.arange(rows) if shots is None else shots, rows, "row")
        self.sigma = None if sigma is None else np.full(self.count.shape, sigma, dtype=np.float64)
        self.simulated, self.saturation_error, self.left_out = False, None, {}


def _labels(name: str, values: ArrayLike, length: int, axis: str) -> NDArray[np.int64]:
    labels = np.asarray(values)
    if labels.shape != (length,) or np.any(labels != np.round(labels)) or len(np.unique(labels)) != length:
        raise ValueError(f"{name} must be {length} different whole numbers, one for each {axis} of count")
    return labels.astype(np.int64)


def count(
    images: FilePath | Iterable[ArrayLike],
    *,
    zero: Sequence[float],
    first: Sequence[float],
    atoms: float,
    frames: str | Sequence[str] | None = None,
    roi: Sequence[int] | None = None,
    saturation: float | None = None,
    out: FilePath | None = None,
    picture: FilePath | None = None,
    overwrite: bool = False,
    binary: str = "gyrogym",
) -> Counts:
    """Count the atoms in each order of each shot, as `gyrogym count` does.

    `images` gives the shots one by one: optical densities of shape (rows, columns), or with `frames`, raw frames of
    shape (frames, rows, columns). It may also be a single shot's array, or a path. `zero` and `first` are about the
    centres of the orders 0 and +1, as (column, row), and `atoms` is the mean number in a shot's orders.
    """
    with workspace() as folder:
        source = _images_file(images, frames, folder / "images")
        flags = {"zero": zero, "first": first, "atoms": atoms, "frames": frames, "roi": roi, "saturation": saturation}
        outputs = {"out": absolute(out) or "counts.csv", "picture": absolute(picture), "overwrite": overwrite}
        result = run(binary, folder, "count", source, **flags, **outputs)
    columns = ([shot[key] for shot in result["shots"]] for key in ("count", "sigma", "shot"))
    counts = Counts(result["orders"], *columns)
    counts.simulated = result["simulated"]
    counts.saturation_error = np.array(result["saturation_error"])
    counts.left_out = {flaw["index"]: _reason(flaw) for flaw in result["left_out"]}
    return counts


def estimate(
    protocol: FilePath,
    *counts: Counts | FilePath,
    reference: Counts | FilePath | None = None,
    range: tuple[float, float] | tuple[str, str] | None = None,
    apparatus: FilePath | None = None,
    report: FilePath | None = None,
    overwrite: bool = False,
    binary: str = "gyrogym",
    **settings: Any,
) -> dict[str, Any]:
    """Return what `gyrogym estimate --json` prints, with the columns of "series" as arrays.

    Each further keyword is an env.* setting, which overrides the protocol's notes and the apparatus file.
    """
    with workspace() as folder:
        files = [_counts_file(each, folder / f"counts[{i}]") for i, each in enumerate(counts)]
        flags = {
            "reference": None if reference is None else _counts_file(reference, folder / "reference"),
            "range": None if range is None else ":".join(map(str, range)),
            "apparatus": absolute(apparatus),
            "report": absolute(report),
            "overwrite": overwrite,
        }
        result = run(binary, folder, "estimate", os.path.abspath(protocol), *files, *assignments(settings), **flags)
    result["series"] = {name: np.array(column) for name, column in result["series"].items()}
    return result


def calibrate(
    probes: Mapping[Any, Counts | FilePath] | Iterable[tuple[FilePath, Counts | FilePath]],
    *,
    fit: str | Sequence[str] | None = None,
    apparatus: FilePath | None = None,
    out: FilePath | None = None,
    overwrite: bool = False,
    binary: str = "gyrogym",
    **settings: Any,
) -> dict[str, Any]:
    """Fit the apparatus to each protocol's counts, and return what `gyrogym calibrate --json` prints.

    `probes` maps a protocol's path to its counts, or lists such pairs. Each further keyword is an env.* setting.
    """
    with workspace() as folder:
        pairs = [
            f"{os.path.abspath(protocol)}={_counts_file(counts, folder / f'counts[{i}]')}"
            for i, (protocol, counts) in enumerate(probes.items() if isinstance(probes, Mapping) else probes)
        ]
        flags = {"fit": fit, "apparatus": absolute(apparatus), "out": absolute(out), "overwrite": overwrite}
        return run(binary, folder, "calibrate", *pairs, *assignments(settings), **flags)


def _images_file(images: FilePath | Iterable[ArrayLike], frames: str | Sequence[str] | None, path: Path) -> str:
    """Append the shots to one file, so that they need never be in memory together, and return its name."""
    if isinstance(images, str | os.PathLike):
        return os.path.abspath(images)
    names = frames.split(",") if isinstance(frames, str) else frames
    leading = () if names is None else (len(names),)
    if isinstance(images, np.ndarray) and images.ndim == len(leading) + 2:
        images = [images]
    with path.open("wb") as file:
        for i, image in enumerate(images):
            shot = np.asarray(image)
            if shot.ndim < 2 or shot.shape[:-2] != leading:
                wanted = ", ".join(map(str, (*leading, "rows", "columns")))
                raise ValueError(f"shot {i} has the shape {shot.shape}, not ({wanted}), as frames={frames!r} needs")
            np.save(file, np.ascontiguousarray(shot), allow_pickle=False)
    return path.name


def _counts_file(counts: Counts | FilePath, path: Path) -> str:
    """Write the counts unless they are a file already, and return its name."""
    if isinstance(counts, str | os.PathLike):
        return os.path.abspath(counts)
    if not isinstance(counts, Counts):
        raise TypeError(f"counts must be gyrogym.Counts(orders, count, sigma) or a path, not {type(counts).__name__}")
    columns = {"shot": counts.shots[:, None], "order": counts.orders, "count": counts.count}
    if counts.sigma is not None:
        columns["sigma"] = counts.sigma
    rows = np.stack(np.broadcast_arrays(*columns.values()), axis=-1).reshape(-1, len(columns))
    note = "# simulated = true\n" if counts.simulated else ""
    if counts.saturation_error is not None:
        errors = counts.saturation_error[np.argsort(counts.orders)]
        note += "# saturation_error = " + " ".join(f"{error:.4f}" for error in errors) + "\n"
    np.savetxt(path, rows, fmt="%.17g", delimiter=",", header=note + ",".join(columns), comments="")
    return path.name


def _reason(flaw: dict[str, Any]) -> str:
    return f"repeats {flaw['repeats']}" if "repeats" in flaw else str(flaw.get("outlier", "has no atoms"))
