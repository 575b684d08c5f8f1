"""The server's settings. Jupyter runs this file when its folder is on JUPYTER_CONFIG_PATH."""

import json
from pathlib import Path
from urllib.parse import quote


def last_worked_in(notebook: Path) -> float:
    """When the notebook was last saved while in front, as ``coming_back.js`` noted it."""
    try:
        return float(json.loads(notebook.read_bytes())["metadata"]["hpi_teach_place"]["time"])
    except (OSError, ValueError, LookupError, TypeError):
        return 0


opening = max(
    [Path("00_tour.ipynb"), *Path().glob("*.ipynb"), *Path().glob("assignments/*.ipynb")],
    key=last_worked_in,
)

c = get_config()  # type: ignore[name-defined]  # noqa: F821

c.ServerApp.allow_root = True
c.ServerApp.tornado_settings = {"websocket_max_message_size": 1_600_000_000}  # uploaded sales
c.LabApp.default_url = f"/lab/tree/{quote(opening.as_posix())}"
c.LabApp.extra_labextensions_path = [str(Path(__file__).with_name("labextensions"))]
c.LabApp.news_url = None
c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
c.LabApp.extension_manager = "readonly"
