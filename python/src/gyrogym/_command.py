"""Runs a command of the gyrogym program on temporary files."""

import json
import os
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from gyrogym._connection import ServerError

BAD_INPUT = 2  # the program's exit status

FilePath = str | os.PathLike[str]


@contextmanager
def workspace() -> Iterator[Path]:
    """A folder for a command's files, which is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="gyrogym-") as folder:
        yield Path(folder)


def absolute(path: FilePath | None) -> str | None:
    return None if path is None else os.path.abspath(path)


def assignments(settings: Mapping[str, Any]) -> list[str]:
    """Return the arguments that give these env.* settings."""
    return [f"--set=env.{key}={_text(value)}" for key, value in settings.items()]


def run(binary: str, folder: Path, *arguments: str, **flags: Any) -> dict[str, Any]:
    """Return the command's --json, and issue its warnings to the caller's caller. Bad input raises ValueError.

    It runs in the folder, so the user's own paths must be absolute. A flag that is None is left out.
    """
    program = shutil.which(binary)
    if program is None:
        raise ServerError(f"cannot find {binary!r}: put the gyrogym program on PATH, or pass binary=PATH")
    options = [f"--{key}={_text(value)}" for key, value in flags.items() if value is not None]
    line = [os.path.abspath(program), *arguments, *options, "--json"]
    done = subprocess.run(line, cwd=folder, capture_output=True, encoding="utf-8", errors="replace", check=False)
    messages = [text.removeprefix("gyrogym: ") for text in done.stderr.splitlines()]
    if done.returncode == BAD_INPUT:
        raise ValueError("\n".join(messages))
    if done.returncode != 0:
        raise ServerError("\n".join(messages) or f"gyrogym has ended, with status {done.returncode}")
    for message in messages:
        warnings.warn(message, stacklevel=3)
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def _text(value: Any) -> str:
    """Spell a value as it would be typed: a sequence has commas."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return ",".join(map(str, np.atleast_1d(value)))
