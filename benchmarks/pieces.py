"""What each piece of the network's fit earns, on held-out resales and prices of real registers.

python benchmarks/pieces.py seattle milwaukee.csv daegu.csv singapore.csv
"""

import sys
from argparse import Namespace
from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np
from homes import on_register
from measuring import print_table
from registers import read_register

import hpi_teach as hpi
from hpi_teach.network.fitting import steps
from hpi_teach.network.fitting.refinements import local_effects, main_movements
from hpi_teach.stats.clusters import Clusters

WITHOUT = {
    "nothing": nullcontext,
    "model.fit": partial(
        patch.object, hpi, "TwoBranchNetwork", partial(hpi.TwoBranchNetwork, hidden_dims=())
    ),
    "clusters": partial(
        patch.object,
        Clusters,
        "find",
        lambda periods, *_: Clusters(np.arange(len(periods)), np.ones(len(periods))),
    ),
    "the main movements": partial(patch.object, main_movements, "MAIN", 0),
    "comparable homes": partial(patch.object, local_effects, "_comparable", lambda *_: []),
    "all cells' effects": partial(
        patch.object, steps, "find_effects", lambda *a: local_effects.Found((), a[2], 0 * a[2])
    ),
}

if __name__ == "__main__":
    names, registers = zip(*map(read_register, sys.argv[1:]), strict=True)

    def scores(piece: str) -> list[str]:
        with WITHOUT[piece]():
            rows = [next(on_register(Namespace(cache=None, rivals=[]), it)) for it in registers]
        return [f"{row[2]:.2f}, {row[4]:.2f}" for row in rows]

    print_table(["without", *names], ([piece, *scores(piece)] for piece in WITHOUT))
