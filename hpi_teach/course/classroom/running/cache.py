"""`RunCache`: each finished run is kept, so that grading can resume and need not repeat itself."""

import hashlib
import json
import sys
import threading
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from hpi_teach.course.classroom.running.forking import Forker
from hpi_teach.course.classroom.running.runner import Job, Run, run_job
from hpi_teach.course.classroom.running.sandbox import PACKAGE, parts_of
from hpi_teach.data.saving import replacing


class RunCache:
    """Files in `folder`, each named after all that its runs depend on.

    That is the job, the installed libraries, and the contents of this package and of `shared`.
    """

    def __init__(self, folder: Path, shared: Iterable[Path], hidden: Iterable[Path]) -> None:
        self.folder, private = folder, {path.resolve() for path in hidden}
        found = [path for entry in sys.path for path in Path(entry).glob("*.dist-info")]
        libraries = sorted({path.name for path in found})  # each name holds a version
        self.surroundings = hashlib.sha256(json.dumps([sys.version, libraries]).encode())
        parts = [part for root in [PACKAGE, *shared] for part in parts_of(root.resolve(), private)]
        for path in sorted(path for part in parts for path in [part, *part.rglob("*")]):
            if path.parent.name != "__pycache__" and path.is_file():
                with path.open("rb") as file:
                    self.surroundings.update(hashlib.file_digest(file, "sha256").digest())

    def holds(self, job: Job) -> bool:
        return self._path_of(job).exists()

    def run(self, job: Job, cancelled: threading.Event, forker: Forker | None = None) -> list[Run]:
        """The runs of this job, made now if they were not kept. A failure keeps nothing."""
        path = self._path_of(job)
        try:
            return [Run(**run) for run in json.loads(path.read_bytes())]
        except (FileNotFoundError, ValueError, TypeError):
            runs = run_job(job, cancelled, forker)
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_text(json.dumps([*map(asdict, runs)]), encoding="utf-8")
        return runs

    def _path_of(self, job: Job) -> Path:
        digest = self.surroundings.copy()
        digest.update(json.dumps(asdict(job) | {"sandbox": bool(job.sandbox)}).encode())
        return self.folder / f"{digest.hexdigest()[:32]}.json"
