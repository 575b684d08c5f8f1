"""The three tables of the final model's market branch, and the doubt about them.

    log price = level[period] + deviation[market, period] + quality + exposures · movement[period]

Step 3 has worked with centred exposures, but the model's are not. So `deviation` subtracts the
growth of the market's average home. With one market that is all. With several, it also holds how
far each is from the whole.
"""

import numpy as np

from hpi_teach.data.sales import Sales
from hpi_teach.network.fitted import Covariances, Tables
from hpi_teach.network.fitting.measuring import Market
from hpi_teach.network.fitting.refinements.main_movements import Remeasured
from hpi_teach.network.fitting.refinements.stock import Stock, follow_the_stock
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.preparing.sample import Sample


def make_tables(
    sales: Sales, inputs: Inputs, sample: Sample, calibrated: Remeasured, market: Market
) -> tuple[Tables, Stock, Covariances]:
    """The tables, the homes that their level follows, and their covariances."""
    # A street's own path is a weighted sum of the cosines. `join` puts those weights after the
    # thirty learned exposures, so the cosines come after the thirty movements.
    movement = np.hstack([calibrated.movements, inputs.cosines])

    deviations, freedom = market.cleaned.deviations, market.cleaned.degrees_of_freedom
    average_growth = calibrated.centres @ calibrated.movements.T
    deviation = np.array([path.mean for path in deviations]) - average_growth

    # What the stock gains beyond the average home moves into the level, as in lesson 14's `centre`,
    # and no prediction changes.
    stock = follow_the_stock(sales, inputs, sample, calibrated, deviation, movement)
    tables = Tables(market.level.mean + stock.gain, deviation - stock.gain, movement)

    of_level = market.level.covariance + stock.covariance
    covariances = Covariances(
        level=of_level if freedom >= 1 else of_level * np.nan,  # nothing tells how noisy a price is
        deviations=np.array([path.covariance for path in deviations], np.float32),
        degrees_of_freedom=max(freedom, 1),
    )
    return tables, stock, covariances
