"""Fill a folder with generated files, replacing the last run's and keeping everyone else's."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hpi_teach.data.errors import InputError
from hpi_teach.data.saving import replacing


@contextmanager
def publishing(folder: Path, command: str) -> Iterator[Path]:
    """Yield an empty folder to fill. Its files go to `folder` only if the block succeeds."""
    record = folder / f".hpi-teach-{command}"  # lists the only files that the next run may delete
    if folder.exists() and not record.is_file() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"{folder} already exists and was not made by this command, so it was left alone. "
            "Name a new or empty folder."
        )
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch)
        earlier = set(record.read_text("utf-8").splitlines()) if record.exists() else set()
        made = _files_in(Path(scratch))
        folder.mkdir(parents=True, exist_ok=True)
        for name in (earlier & _files_in(folder)) - made:
            (folder / name).unlink()
        record.write_text("\n".join(sorted(made)), "utf-8")
        for name in made:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with replacing(folder / name) as draft:
                shutil.copyfile(Path(scratch, name), draft)


def _files_in(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
