"""Runs an agent in a child process, and leaves no process behind, however that or gyrogym ends.

gyrogym copies this file into a temporary folder, beside the package, and holds its standard input open.
"""

import contextlib
import ctypes
import faulthandler
import os
import shutil
import signal
import sys
import threading
import time
from pathlib import Path

FOLDER = Path(__file__).parent
FAILURE = FOLDER / "failure.txt"
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36


def prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def run_agent() -> None:
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    stacks = os.open(FAILURE, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    faulthandler.enable(stacks)
    faulthandler.register(signal.SIGUSR1, stacks)
    try:
        from gyrogym._agent import main
    except ImportError as error:
        FAILURE.write_text(f"{sys.executable} needs the packages gymnasium (1.1 or later) and numpy: {error}")
        sys.exit(1)
    main(FOLDER)


def follow_gyrogym(agent: int, dismissed: threading.Event) -> None:
    """A byte asks where the agent hangs. The end of the input means that gyrogym has finished with it, or died."""
    with contextlib.suppress(ProcessLookupError):
        if os.read(0, 1):
            os.kill(agent, signal.SIGUSR1)
            time.sleep(0.5)
        else:
            dismissed.set()
        os.kill(agent, signal.SIGKILL)


def children() -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError):  # it has just ended
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(stat.parent.name))
    return found


def supervise(agent: int) -> None:
    dismissed = threading.Event()
    threading.Thread(target=follow_gyrogym, args=(agent, dismissed), daemon=True).start()
    for forwarded in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        signal.signal(forwarded, lambda number, _: os.kill(agent, number))
    ended = status = 0
    while ended != agent:
        ended, status = os.wait()
    while orphans := children():  # each one's own children come to us in turn
        for orphan in orphans:
            os.kill(orphan, signal.SIGKILL)
            os.waitpid(orphan, 0)
    if dismissed.is_set():
        shutil.rmtree(FOLDER, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)  # for a system on which no orphan comes to us
    code = os.waitstatus_to_exitcode(status)
    os._exit(code if code >= 0 else 128 - code)


if __name__ == "__main__":
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    if child := os.fork():
        supervise(child)
    else:
        run_agent()
