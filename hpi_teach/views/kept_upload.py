"""What a learner uploaded and chose, kept beside the notebook so that Run All finds it again."""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hpi_teach.data.saving import replacing

FOLDER = ".hpi_teach_uploads"


class KeptUpload:
    """The files and settings of the widget that opens on `given`. No other file is touched."""

    def __init__(self, given: Sequence[Path]) -> None:
        key = hashlib.sha256(repr([path.name for path in given]).encode()).hexdigest()[:8]
        self.given, self.folder = list(given), Path.cwd() / FOLDER / key

    @property
    def replaces_given(self) -> bool:
        """From the moment that the learner asks to upload, whether or not a file arrives."""
        return (self.folder / "files").exists()

    @property
    def paths(self) -> list[Path]:
        return sorted(self.folder.glob("files/*")) if self.replaces_given else self.given

    def receive(self, files: Mapping[str, bytes]) -> None:
        """Keep all of these files or none. Earlier ones must be forgotten first."""
        (self.folder / "files").mkdir(parents=True)
        (draft := self.folder / "arriving").mkdir()
        for name, content in files.items():
            (draft / Path(name).name).write_bytes(content)
        (self.folder / "files").rmdir()
        draft.rename(self.folder / "files")

    def forget(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)

    def settings(self) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            return json.loads((self.folder / "settings.json").read_bytes())
        return {}

    def save(self, settings: Mapping[str, Any]) -> None:
        with suppress(OSError):  # in a folder that cannot be written, the widget still works
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(self.folder / "settings.json") as draft:
                draft.write_text(json.dumps(settings))
