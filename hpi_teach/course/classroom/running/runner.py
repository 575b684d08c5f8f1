"""Run one notebook's cells, and bring back its answers whatever goes wrong."""

import builtins
import shutil
import tempfile
import threading
from dataclasses import dataclass, field

from hpi_teach.course.classroom.running.forking import Forker
from hpi_teach.course.classroom.running.kernel import CellStopped, Kernel, MachineFault
from hpi_teach.course.classroom.running.sandbox import Sandbox
from hpi_teach.data.errors import InputError

_SETUP_SECONDS = 300
_AFTER_SETUP = "import gc; gc.freeze(); gc.enable(); del gc"
_LEAST_FREE_BYTES = 20_000_000


@dataclass(frozen=True)
class Limits:
    """What one cell, and one run of a notebook, may use. The first kernel's start is not timed."""

    cell_seconds: float = 60
    notebook_seconds: float = 300
    megabytes: float = 3000


@dataclass(frozen=True)
class Job:
    """A notebook to run, once for each of `seeds`."""

    setup: list[str]
    cells: list[str]
    tasks: list[str]
    seeds: list[int]
    limits: Limits
    sandbox: Sandbox | None


@dataclass(frozen=True)
class Run:
    """Each answer that was found, as JSON, and what went wrong on the way."""

    answers: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def run_job(job: Job, cancelled: threading.Event, forker: Forker | None = None) -> list[Run]:
    """The runs share a kernel. After a cell that ends the kernel, a run starts over without it."""
    runner = _Runner(job, cancelled, forker)
    try:
        runs = [runner.run(seed) for seed in job.seeds]
    finally:
        runner.stop()
    # Libraries have many names for a full disk.
    if runs[0].problems and shutil.disk_usage(tempfile.gettempdir()).free < _LEAST_FREE_BYTES:
        raise MachineFault("the disk was full")
    return runs


class _Runner:
    def __init__(self, job: Job, cancelled: threading.Event, forker: Forker | None) -> None:
        self.job, self.cancelled, self.forker = job, cancelled, forker
        self.cells = {at: code for at, code in enumerate(job.cells) if code.strip()}
        self.kernel: Kernel | None = None

    def run(self, seed: int) -> Run:
        self.seconds_left = self.job.limits.notebook_seconds
        self.problems: dict[int, str] = {}
        answers: dict[str, str] = {}
        finished = False
        while not finished and self.seconds_left > 0:
            try:
                self._run_cells(self._prepared(seed, answers))
                finished = True
            except CellStopped:
                self.stop()
        problems = [self._describe(position) for position in sorted(self.problems)]
        if not finished:
            problems.append("The notebook's time was used up, so later cells did not run.")
        return Run(answers, problems)

    def stop(self) -> None:
        if self.kernel is not None:
            self.kernel.stop()
            self.kernel = None

    def _prepared(self, seed: int, answers: dict[str, str]) -> Kernel:
        """A kernel that has just run the assignment's own setup cells."""
        is_new = self.kernel is None
        kernel = self.kernel = self.kernel or Kernel(
            self.job.limits.megabytes, self.cancelled, self.forker
        )
        try:
            if is_new:
                kernel.start(self.job.sandbox, _SETUP_SECONDS)
            kernel.begin(seed, self.job.tasks, answers, _SETUP_SECONDS)
            for code in [*self.job.setup, *[_AFTER_SETUP] * is_new]:
                if any(error := kernel.execute(code, _SETUP_SECONDS)):
                    raise CellStopped(": ".join(error))
        except CellStopped as error:
            if not is_new:  # the student's code may have broken this kernel
                raise
            advice = "Run its notebook in JupyterLab to see why, or raise the memory limit."
            if self.job.sandbox:
                advice = "If it reads files or packages of yours, name their folder with --share."
            raise InputError(
                f"The assignment's own setup failed on this computer ({error}). {advice}"
            ) from error
        if self.problems:  # or a notebook of many crashes could hold up the class for hours
            self.seconds_left -= kernel.seconds
        return kernel

    def _run_cells(self, kernel: Kernel) -> None:
        """A cell that was moved above one that it needs raises NameError, and gets another turn."""
        waiting = list(self.cells)
        while waiting:
            again = [at for at in waiting if self._run_cell(kernel, at) == "NameError"]
            waiting = again if len(again) < len(waiting) else []

    def _run_cell(self, kernel: Kernel, position: int) -> str:
        if self.seconds_left <= 0:
            raise CellStopped
        seconds, began = min(self.job.limits.cell_seconds, self.seconds_left), kernel.seconds
        self.problems.pop(position, None)
        try:
            error, _ = kernel.execute(self.cells[position], seconds)
        except CellStopped as stop:
            self.problems[position] = f"{stop}, and was left out"
            del self.cells[position]
            raise
        finally:
            self.seconds_left -= kernel.seconds - began
        if error:
            # A message, or a name of the student's making, could carry the unseen data to them.
            self.problems[position] = f"raised {error if error in vars(builtins) else 'an error'}"
        return error

    def _describe(self, position: int) -> str:
        opening = self.job.cells[position].strip().partition("\n")[0][:50]
        return f"Code cell {position + 1} (`{opening}`) {self.problems[position]}."
