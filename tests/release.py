"""The files that each release wrote, and what the tests ask of them.

`released/make.py` asked the same of the releases, so this file uses only names that they had.
"""

import tarfile
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat

import hpi_teach as hpi

RELEASED = Path(__file__).parent / "released"
FIRST, SECOND = RELEASES = ["8d92446", "8890a6b"]


def unpack(part, folder, release=FIRST):
    """Put one folder of a release's archive inside `folder`, and return its path."""
    with tarfile.open(RELEASED / f"{release}.tar.xz") as archive:
        members = [member for member in archive if member.name.startswith(f"{part}/")]
        archive.extractall(folder, members, filter="data")
    return folder / part


def run_cells(path):
    """Run a notebook without a kernel, which saves seconds. Return what each check said."""
    variables, verdicts = {"display": repr}, {}
    with plt.rc_context():
        for cell in nbformat.read(path, as_version=4).cells:
            if cell.cell_type == "code":
                code, found, check = cell.source.partition("lesson.check(")
                exec(compile(code, f"{path.name}, {cell.id}", "exec"), variables)
                if found:
                    verdicts[check.split('"')[1]] = repr(eval(found + check, variables))
                plt.close("all")
    return verdicts


def classical_indices():
    """A function of the sales for each method and option."""
    features = hpi.Features(log=["tot_sf"], ordinal=["beds", "baths"], categorical=["area"])
    everything = hpi.datasets.SEATTLE_FEATURES
    return {
        "median": hpi.median_index,
        "median rebased": lambda s: hpi.median_index(s).rebase("2015Q1"),
        "median local": lambda s: hpi.median_index(s, by="use_type").local["townhouse"],
        "hedonic": lambda s: hpi.hedonic_index(s, features),
        "hedonic inferred": lambda s: hpi.hedonic_index(s, ["tot_sf", "beds", "use_type"]),
        "hedonic location": lambda s: hpi.hedonic_index(s, everything),
        "hedonic robust": lambda s: hpi.hedonic_index(s, features, "robust"),
        "hedonic weighted": lambda s: hpi.hedonic_index(s, features, "weighted"),
        "hedonic weights": lambda s: hpi.hedonic_index(s, features, weights="lot_sf"),
        "hedonic local": lambda s: hpi.hedonic_index(s, features, by="use_type").local["sfr"],
        "repeat": hpi.repeat_sales_index,
        "repeat robust": lambda s: hpi.repeat_sales_index(s, "robust"),
        "repeat weighted": lambda s: hpi.repeat_sales_index(s, "weighted"),
        "repeat all pairs": lambda s: hpi.repeat_sales_index(s, pairing="all"),
        "repeat min gap": lambda s: hpi.repeat_sales_index(s, min_gap=4),
        "forest": lambda s: hpi.forest_index(s, features, num_trees=10),
    }


def readings(network, homes):
    """Everything that a loaded network can be asked, as arrays."""
    residual, explanation = network.residual_index(), network.explain(homes)
    indices = {
        "residual": residual,
        "attributional": network.attributional_index(),
        "rebased": residual.rebase(str(residual.periods[3])),
        **{f"local {name}": index for name, index in residual.local.items()},
    }
    return {name: index.to_frame().to_numpy(float) for name, index in indices.items()} | {
        "predictions": network.predict(homes).to_numpy(),
        "shares": explanation.values,
        "base values": explanation.base_values,
        "history": network.history.to_numpy(float),
    }


def readings_of_homes(network, homes):
    """What the second release could also be asked, as arrays."""
    undated = homes.drop(columns="sale_date")
    return {
        "attributional of homes": network.attributional_index(homes).to_frame().to_numpy(float),
        "home indices": network.home_indices(homes).to_numpy(),
        "values": network.value(homes)[["price", "lower", "upper"]].to_numpy(float),
        "values today": network.value(undated)[["price", "lower", "upper"]].to_numpy(float),
    }


# Each file in `published/`, and the options of `hpi-teach index sales.csv` that wrote it.
PUBLISHED = {
    "plain.csv": ["--method", "median,hedonic,residual", "--features", "tot_sf,bldg_grade"],
    "local.csv": ["--method", "median", "--by", "use_type", "--change", "year", "--base", "2011"],
}
