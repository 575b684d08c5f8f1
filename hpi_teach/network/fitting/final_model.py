"""Step 3 ends: the model to keep. Its market branch looks up what was measured, in `Tables`."""

import keras
from keras import ops

from hpi_teach.network.fitted import Tables
from hpi_teach.network.fitting.calibration import Calibrated
from hpi_teach.network.fitting.refinements.jackknife import jackknife_errors
from hpi_teach.network.model import join
from hpi_teach.network.predicting import Members
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.settings import in_float32


@in_float32()
def final_model(
    members: Members, calibrated: Calibrated, tables: Tables, inputs: Inputs
) -> keras.Model:
    # The property branch gives the members' mean quality, and all their exposures.
    qualities = members.linear + calibrated.slope * members.added
    quality = ops.mean(qualities, axis=1, keepdims=True)

    # Refinement: how far the members disagree gives each home's interval.
    errors = jackknife_errors(members.exposures, members=qualities.shape[1])

    # log price = level[period] + quality + exposures · movements[period]
    return join(inputs, members.given, quality, members.exposures, errors, tables)
