"""`WorkFolder`: a learner's copy of the course, brought up to date without losing their work.

A hidden record in the folder has a line for each file ever copied there: its fingerprint, then its
name. A file whose fingerprint is on record is untouched. No other file is replaced or removed.
"""

import itertools
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hpi_teach.course import notebooks
from hpi_teach.course.delivery.fingerprints import fingerprint, is_cut_short
from hpi_teach.data.saving import replacing

RECORD = ".hpi_teach_record"
_FIRST_RELEASE = Path(__file__).with_name("first_release_record.txt")  # it kept none itself


@dataclass
class Changes:
    """What an update has done, by the names of files in the folder."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: dict[str, str] = field(default_factory=dict)  # a changed file, and its newer version
    set_aside: dict[str, str] = field(default_factory=dict)  # a damaged file, and its new name


class WorkFolder:
    """The folder at `path`, which need not exist yet."""

    def __init__(self, path: Path) -> None:
        self.path, self.changes = path, Changes()
        self._record = _read_record(_FIRST_RELEASE)

    def update(self) -> None:
        """Bring the folder up to date. If this is interrupted, the next call finishes the job."""
        self.path.mkdir(parents=True, exist_ok=True)
        self._record |= _read_record(self.path / RECORD)
        for name in self._copies():
            if is_cut_short(self.path / name) and not (self.path / name).is_symlink():
                self._set_aside(name)
        current = {self._deliver(name) for name in notebooks.files_in(notebooks.FOLDER)}
        for name in self._copies():
            if name not in current and self._is_untouched(name):
                (self.path / name).unlink()
                self.changes.removed.append(name)

    def _deliver(self, name: str) -> str | None:
        """Copy a file of the course if it is needed. Return the name that it has in the folder."""
        source = notebooks.FOLDER / name
        version = str(fingerprint(source))
        copies = [copy for copy in self._copies() if notebooks.topic(copy) == notebooks.topic(name)]
        changed = [copy for copy in copies if not self._is_untouched(copy)]
        place = next(place for place in _places(name) if self._can_hold(place, version))
        if place != name and changed == copies and version in self._versions():
            return None  # the learner has had this version, and works on it or has deleted it

        target = self.path / place
        if fingerprint(target) != version:
            existed = target.exists()
            target.parent.mkdir(exist_ok=True)
            with replacing(target) as draft:
                shutil.copyfile(source, draft)
            if changed and (version, place) not in self._record:
                self.changes.kept |= dict.fromkeys(changed, place)
            else:
                (self.changes.updated if existed else self.changes.added).append(place)
        self._note(version, place)  # last, so that the record never claims an undelivered version
        return place

    def _set_aside(self, name: str) -> None:
        """Move a damaged file out of the way, with Jupyter's backups, which a save would erase."""
        file = Path(name)
        checkpoint = file.parent / ".ipynb_checkpoints" / f"{file.stem}-checkpoint{file.suffix}"
        for old in [file.with_name(f".~{file.name}"), checkpoint]:
            if fingerprint(self.path / old) not in {None, *self._versions()}:
                self._rename(old, _labelled(file, "recovered"))
        if (self.path / file).stat().st_size:
            self._rename(file, _labelled(file.with_suffix(".txt"), "damaged"))
        else:
            (self.path / file).unlink()

    def _rename(self, old: Path, names: Iterator[str]) -> None:
        new = next(filter(self._is_free, names))
        (self.path / old).rename(self.path / new)
        self.changes.set_aside[old.as_posix()] = new

    def _note(self, version: str, name: str) -> None:
        if (version, name) not in self._record:
            self._record.add((version, name))
            with replacing(self.path / RECORD) as draft:
                draft.write_text("".join(f"{v} {n}\n" for v, n in sorted(self._record)), "utf-8")

    def _copies(self) -> list[str]:
        """The files here that have a name of the course, past or present."""
        names = {name for _, name in self._record} | {*notebooks.files_in(notebooks.FOLDER)}
        return [name for name in notebooks.files_in(self.path) if name in names]

    def _versions(self) -> set[str]:
        return {version for version, _ in self._record}

    def _can_hold(self, name: str, version: str) -> bool:
        has_it = fingerprint(self.path / name) == version
        return has_it or self._is_free(name) or self._is_untouched(name)

    def _is_free(self, name: str) -> bool:
        return not (self.path / name).exists() and not (self.path / name).is_symlink()

    def _is_untouched(self, name: str) -> bool:
        file = self.path / name
        return not file.is_symlink() and fingerprint(file) in self._versions()


def _read_record(path: Path) -> set[tuple[str, str]]:
    lines = path.read_text("utf-8", errors="replace").splitlines() if path.exists() else []
    return {line.partition(" ")[::2] for line in lines}


def _places(name: str) -> Iterator[str]:
    """Beside the original, where the notebook's links, data files and progress work."""
    return itertools.chain([name], _labelled(Path(name), "new"))


def _labelled(file: Path, label: str) -> Iterator[str]:
    """``a (label).txt``, then ``a (label 2).txt``, and so on."""
    for text in itertools.chain([label], (f"{label} {n}" for n in itertools.count(2))):
        yield file.with_stem(f"{file.stem} ({text})").as_posix()
