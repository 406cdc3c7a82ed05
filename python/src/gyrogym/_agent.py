"""The side of a Python agent: it calls the file's train, and plays its policy when gyrogym asks."""

import ast
import functools
import json
import linecache
import os
import struct
import sys
import threading
import traceback
import types
from collections.abc import Callable
from importlib.util import decode_source
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from gyrogym._connection import Connection, ServerError, Socket, message
from gyrogym._env import Env
from gyrogym._vector import VectorEnv

MODULE = "gyrogym_agent"  # gyrogym's copy has this name, so that a child process can import it

Policy = Callable[[Any], Any]
_turn = threading.Lock()


@functools.cache
def _connection(socket: Socket, _process: int) -> Connection:
    return Connection(socket)


def _ask(socket: Socket, kind: bytes, body: bytes = b"") -> bytes:
    with _turn:
        return _connection(socket, os.getpid()).call(message(kind, body))


class MakeEnv:
    """The first argument of train. It can be sent to a child process."""

    def __init__(self, env_id: str, socket: Socket) -> None:
        self._env_id, self._socket = env_id, socket

    def __call__(self, count: int | None = None, **options: Any) -> Env | VectorEnv:
        """Return one environment, or a vector of `count`. The options are such as autoreset_mode and render_mode."""
        if count is None:
            return Env(self._env_id, self._socket, **options)
        return VectorEnv(self._env_id, count, self._socket, **options)

    def log(self, name: str, value: float) -> None:
        """Add a point to a curve in TensorBoard and the report, at the run's present step."""
        _ask(self._socket, b"L", struct.pack("<d", float(value)) + name.encode())

    def set_policy(self, policy: Policy) -> None:
        """Let gyrogym evaluate the policy during training. It calls it only while train waits for gyrogym."""
        if not callable(policy):
            raise TypeError(f"a policy is a function from an observation to an action, not {type(policy).__name__}")
        if _player is None or _player.process != os.getpid():
            raise RuntimeError("only the process that runs train can set its policy")
        if _player.ident is None:
            _player.start()
        _player.policy = policy
        _ask(self._socket, b"G")


class Steps(int):
    """An upper bound on the steps of a budget in seconds or episodes. No count is below it once that is spent."""

    socket: Socket

    def __gt__(self, count: int) -> bool:
        return int(self) > count and _ask(self.socket, b"B") == b"\0"

    def __le__(self, count: int) -> bool:
        return not self > count


class Player(threading.Thread):
    """Answers gyrogym's observations with the policy's actions."""

    policy: Policy

    def __init__(self, socket: Socket, action_size: int, folder: Path) -> None:
        super().__init__(daemon=True)
        self.process = os.getpid()
        self._socket, self._action_size, self._folder = socket, action_size, folder

    def run(self) -> None:
        connection, action = Connection(self._socket), b""
        while True:
            try:
                reply = connection.call(message(b"A", action))
            except ServerError:  # the run is over
                return
            try:
                if reply[0] and hasattr(self.policy, "reset"):
                    self.policy.reset()
                chosen = self.policy(np.frombuffer(reply[1:], "<f4").copy())
                numbers = np.asarray(chosen).astype("<f4")
                if chosen is None or numbers.size != self._action_size:
                    raise ValueError(f"the policy returned {chosen!r}, for an action of size {self._action_size}")
                action = numbers.tobytes()
            except BaseException as error:
                _fail(self._folder, error)


_player: Player | None = None


def _fail(folder: Path, error: BaseException) -> NoReturn:
    """Leave the traceback for gyrogym to show, and wait for none of the script's threads."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(str(folder))]
    (folder / "failure.txt").write_text("".join(report.format()), "utf-8", "backslashreplace")
    os._exit(1)


def _load(path: str, source: bytes) -> Any:
    """Import the source as if it were at path, whatever is there by now."""
    module = sys.modules[MODULE] = types.ModuleType(MODULE)
    module.__file__ = os.path.abspath(path)
    sys.argv[:] = [path]
    sys.path.insert(1, os.path.dirname(module.__file__))
    linecache.cache[path] = (len(source), None, decode_source(source).splitlines(True), path)
    exec(compile(source, path, "exec"), module.__dict__)
    return module


def _keyword(setting: dict[str, Any]) -> Any:
    value = setting["value"]
    if setting["type"] == "literal":
        try:
            return ast.literal_eval(value)
        except (ValueError, SyntaxError):
            return value
    convert = float if setting["type"] == "float" else lambda item: item
    if setting["list"]:
        return {"list": list, "tuple": tuple}[setting["list"]](map(convert, value))
    return convert(value)


def main(folder: Path) -> None:
    global _player
    socket = Socket(str(folder / "socket"))
    job = json.loads((folder / "job.json").read_bytes())
    _player = Player(socket, job["action_size"], folder)
    make_env = MakeEnv(job["env"], socket)
    steps = job["steps"]
    if job["bound"]:
        steps = Steps(steps)
        steps.socket = socket
    try:
        train = _load(job["path"], (folder / f"{MODULE}.py").read_bytes()).train
        _ask(socket, b"I")
        policy = train(make_env, steps, job["seed"], **{s["name"]: _keyword(s) for s in job["settings"] or ()})
        if policy is not None:
            make_env.set_policy(policy)
        _ask(socket, b"T")
    except BaseException as error:
        _fail(folder, error)
    if _player.is_alive():
        _player.join()
