"""`Kernel`: a fresh Python process in a scratch folder, watched while it runs a student's cells."""

import contextlib
import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import CancelledError
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

import psutil

from hpi_teach.course.classroom.answers.as_json import MAX_BYTES
from hpi_teach.course.classroom.running import worker
from hpi_teach.course.classroom.running.environment import environment
from hpi_teach.course.classroom.running.forking import Forked, Forker
from hpi_teach.course.classroom.running.sandbox import Sandbox
from hpi_teach.data.errors import InputError

_POLL_SECONDS = 0.2
_MOST_SAVED_MEGABYTES = 300
_ENDED_FROM_OUTSIDE = (-1, -9, -15)  # by SIGHUP, SIGKILL or SIGTERM
_WAS_ENDED = "another program ended Python, perhaps for lack of memory"


class CellStopped(Exception):
    """A cell broke a limit or crashed, and the kernel is of no more use. The text says which."""


class MachineFault(Exception):
    """The grading computer failed, so the run says nothing about the student's work."""


class Kernel:
    """Call `start`, then `begin` and `execute` as often as needed, and `stop` whatever happens.

    `seconds` is the time that it has used. Setting `cancelled`, from any thread, makes the call
    that is waiting raise `CancelledError`.
    """

    def __init__(
        self, megabytes: float, cancelled: threading.Event, forker: Forker | None = None
    ) -> None:
        self.megabytes, self.cancelled = megabytes, cancelled
        self.seconds = self._cpu_seconds = 0.0
        self._scratch = tempfile.TemporaryDirectory(prefix="hpi-grade-", ignore_cleanup_errors=True)
        folder = Path(self._scratch.name)
        (folder / "work").mkdir()
        try:
            self._process: subprocess.Popen | Forked = (
                forker.fork(folder) if forker else _spawn(folder)
            )
            self._root = psutil.Process(self._process.pid)
        except (ChildProcessError, ConnectionError, psutil.NoSuchProcess):
            raise MachineFault(_WAS_ENDED) from None
        self._family = {self._root}
        self._replies: queue.SimpleQueue[list[str]] = queue.SimpleQueue()
        self._tasks: list[str] = []
        self._answers: dict[str, str] = {}
        threading.Thread(target=self._listen, args=[self._process.stdout], daemon=True).start()

    def start(self, sandbox: Sandbox | None, seconds: float) -> None:
        self._ask(sandbox and asdict(sandbox), seconds)

    def begin(self, seed: int, tasks: list[str], answers: dict[str, str], seconds: float) -> None:
        """Forget all variables. From now on `work.seed` is `seed`, and answers go to `answers`."""
        self._ask({"seed": seed, "tasks": tasks}, seconds)
        self._tasks, self._answers = tasks, answers

    def execute(self, code: str, seconds: float) -> list[str]:
        """Run a cell. Return the name and the message of its error, both "" if it raised none."""
        return self._ask({"code": code}, seconds)

    def stop(self) -> None:
        """End the kernel and every process that it started."""
        self._find_children()
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        for process in self._family:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._process.wait()
        with contextlib.suppress(OSError):
            self._process.stdin.close()  # type: ignore[union-attr]
        self._scratch.cleanup()

    def _listen(self, pipe: IO[bytes]) -> None:
        # The student's code can write anything to the pipe. That is taken for a crash.
        with pipe, contextlib.suppress(ValueError, TypeError, RecursionError):
            while self._replies.qsize() < 2:
                reply = [*map(str, json.loads(pipe.readline(3 * MAX_BYTES)))]
                if reply[:1] != ["answer"]:
                    self._replies.put(reply)
                elif len(reply) == 3 and reply[1] in self._tasks:
                    self._answers[reply[1]] = reply[2]
        self._replies.put([])

    def _ask(self, request: Any, seconds: float) -> list[str]:
        with contextlib.suppress(OSError):  # a kernel that has ended is noticed below
            self._process.stdin.write(json.dumps(request).encode() + b"\n")  # type: ignore[union-attr]
            self._process.stdin.flush()  # type: ignore[union-attr]
        deadline, reply = self.seconds + seconds, None
        while reply is None:
            began = time.monotonic()
            with contextlib.suppress(queue.Empty):
                reply = self._replies.get(timeout=_POLL_SECONDS)
            # Also once the cell has ended, or the next cell would get the blame.
            self._enforce(deadline, min(time.monotonic() - began, _POLL_SECONDS))
        match reply:
            case ["done", name, message]:
                return [name, message]
            case ["disk full"]:
                raise MachineFault("the disk was full")
            case ["no sandbox", reason] if "readable" in request:
                raise InputError(
                    f"Students' code cannot be put in a sandbox here ({reason}). Grade on macOS, "
                    "or on Linux 5.13 or later with Landlock and libseccomp, which on Windows "
                    "means WSL 2. With --no-sandbox their code runs with all of your rights."
                )
        with contextlib.suppress(subprocess.TimeoutExpired):
            if self._process.wait(1) in _ENDED_FROM_OUTSIDE:
                raise MachineFault(_WAS_ENDED)
        raise CellStopped("crashed Python")

    def _enforce(self, deadline: float, waited: float) -> None:
        if self.cancelled.is_set():
            raise CancelledError
        self._find_children()
        memory = cpu_seconds = 0.0
        for process in self._family:
            with contextlib.suppress(psutil.Error):
                memory += process.memory_info().rss
                cpu_seconds += sum(process.cpu_times()[:2])
        # Processor time, so that a busy or a sleeping computer costs the student nothing. A cell
        # that only waits is timed by the clock.
        used, self._cpu_seconds = cpu_seconds - self._cpu_seconds, cpu_seconds
        self.seconds += max(used or waited, waited / 4)
        if memory > self.megabytes * 1e6:
            raise CellStopped(f"used more than {self.megabytes:,g} MB of memory")
        if self._saved_bytes() > _MOST_SAVED_MEGABYTES * 1e6:  # before the disk fills for everyone
            raise CellStopped(f"took the notebook's files over {_MOST_SAVED_MEGABYTES} MB")
        if self.seconds > deadline:
            raise CellStopped("ran out of time")

    def _saved_bytes(self) -> int:
        total = 0
        for folder, _, names in os.walk(self._scratch.name):
            for name in names:
                with contextlib.suppress(OSError):  # it has just been deleted
                    total += os.lstat(f"{folder}/{name}").st_size
        return total

    def _find_children(self) -> None:
        """Remember them, because a child cannot be traced once its parent has ended."""
        with contextlib.suppress(psutil.Error):
            self._family.update(self._root.children(recursive=True))


def _spawn(scratch: Path) -> subprocess.Popen:
    return subprocess.Popen(
        [sys.executable, "-m", worker.__name__],
        cwd=scratch / "work",
        env=environment(scratch),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Out of reach of the terminal's Ctrl-C, on POSIX and on Windows.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
