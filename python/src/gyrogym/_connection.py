"""Messages to and from the gyrogym program."""

import contextlib
import io
import json
import os
import select
import socket
import struct
import subprocess
import sys
import weakref
from typing import Any, cast

from gymnasium.error import ResetNeeded

HEADER = struct.Struct("<cI")
PIPE_SIZE = 1 << 16
POLLS = 50  # of about a microsecond each
MISSES, RETRY = 3, 32  # after so many slow replies in a row, only every so many are polled for


class ServerError(RuntimeError):
    """The gyrogym process failed a request, could not be started, or has ended."""


ERRORS: dict[bytes, type[Exception]] = {b"I": ValueError, b"R": ResetNeeded, b"F": ServerError}


def message(kind: bytes, body: bytes = b"") -> bytes:
    return HEADER.pack(kind, len(body)) + body


def json_message(kind: bytes, fields: dict[str, Any]) -> bytes:
    return message(kind, json.dumps(fields, default=_plain).encode())


class Socket(str):
    """The path at which gyrogym serves a Python agent. It stands in the place of a program to start."""


class Connection:
    """A server process, which ends when this is closed or collected; or else a line to a Socket."""

    process: "subprocess.Popen[bytes] | None" = None
    close: "weakref.finalize[..., Connection]"

    def __init__(self, binary: str) -> None:
        self._interrupted = False
        if isinstance(binary, Socket):
            self._connect(binary)
        else:
            self._start(binary)
        self._misses = 0
        if sys.platform != "win32":  # its pipes cannot be polled
            self._poll = select.poll()
            self._poll.register(self._replies, select.POLLIN)

    def _start(self, binary: str) -> None:
        try:
            # In a session of its own it survives Ctrl-C, so the best protocol can still be saved.
            self.process = subprocess.Popen(
                [binary, "serve"], PIPE_SIZE, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
            )
        except OSError as error:
            raise ServerError(
                f"cannot start {binary!r} ({error.strerror}): install the gyrogym program and put it on PATH, "
                "or pass binary=PATH"
            ) from error
        self._requests = cast(io.BufferedWriter, self.process.stdin)
        self._replies = cast(io.BufferedReader, self.process.stdout)
        self.close = weakref.finalize(self, _quit, self.process, os.getpid())

    def _connect(self, path: Socket) -> None:
        with socket.socket(socket.AF_UNIX) as line:  # the copies keep it open
            line.connect(path)
            self._requests = open(os.dup(line.fileno()), "wb")  # noqa: SIM115
            self._replies = io.BufferedReader(io.FileIO(os.dup(line.fileno())), PIPE_SIZE)
        self.close = weakref.finalize(self, _hang_up, self._requests, self._replies)

    def call(self, request: bytes | bytearray) -> bytes:
        """Send a whole message, and return the body of its reply."""
        try:
            if self._interrupted:
                self._skip_stale_replies()
            self._interrupted = True
            self._send(request)
            self._stay_awake()
            kind, size = HEADER.unpack(self._replies.read(HEADER.size))
            if kind != b"K" and kind not in ERRORS:
                self.close()
                raise ServerError("the program's standard output holds something other than gyrogym's replies")
            body = self._replies.read(size)
            if len(body) < size:
                raise EOFError
            self._interrupted = False
        except (OSError, EOFError, ValueError, struct.error) as error:
            if not self.close.alive:
                raise ServerError("the environment is closed") from None
            self.close()
            status = f", with status {self.process.returncode}" if self.process else ""
            raise ServerError(f"gyrogym serve has ended{status}") from error
        if kind != b"K":
            raise ERRORS[kind](body.decode(errors="replace"))
        return body

    def call_json(self, kind: bytes, **fields: Any) -> Any:
        return json.loads(self.call(json_message(kind, fields)))

    def _send(self, request: bytes | bytearray) -> None:
        try:
            self._requests.write(request)
            self._requests.flush()
        except KeyboardInterrupt:
            if self.process and len(request) > PIPE_SIZE:  # only a part may have gone, and nothing can follow that
                self.process.kill()
            raise

    def _stay_awake(self) -> None:
        """Poll briefly for the reply: waking a sleeping core takes longer than a step does."""
        self._misses += 1
        if sys.platform == "win32" or (self._misses > MISSES and self._misses % RETRY):
            return
        for _ in range(POLLS):
            if self._poll.poll(0):
                self._misses = 0
                return
            os.sched_yield()

    def _skip_stale_replies(self) -> None:
        """Read up to the echo of a random token, past whatever an interrupted call left unread."""
        token, tail = os.urandom(16), b""
        self._send(message(b"E", token))
        while not tail.endswith(token):
            chunk = self._replies.read1()
            if not chunk:
                raise EOFError
            tail = tail[-len(token) :] + chunk


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _hang_up(*files: io.IOBase) -> None:
    for file in files:
        with contextlib.suppress(OSError):  # the other side may have gone already
            file.close()


def _quit(process: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() != owner:  # a forked child must leave its parent's server alone
        return
    with contextlib.suppress(subprocess.TimeoutExpired, BrokenPipeError):  # it may have died already
        process.communicate(message(b"Q"), timeout=5)
    process.kill()
    process.wait()
