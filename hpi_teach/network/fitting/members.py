"""Step 2 begins: the network of lesson 14, on top of the warm start.

Read it as one member. `each` makes every layer five times over, and no weight joins two members.
`each.dense` is ``Concatenate`` and then ``Dense``, and `each.shared` marks what all members see.
`initial` scales a layer's first random weights, and `penalty` charges for squares (lesson 13).
"""

from keras import layers, ops

from hpi_teach.network.fitting.warm_start import WarmStart
from hpi_teach.network.model import model_inputs
from hpi_teach.network.predicting import Members
from hpi_teach.network.preparing.inputs import Inputs
from hpi_teach.network.preparing.sample import Sample
from hpi_teach.network.settings import Settings, in_float32
from hpi_teach.network.side_by_side import SideBySide
from hpi_teach.stats.design import Design

# A member's movements. Any feature may expose a home to the general ones. Only its categories, such
# as its area, expose it to the others, whose exposures therefore carry less noise.
GENERAL, BY_CATEGORY = 4, 2
EXPOSURE_PENALTY, MOVEMENT_PENALTY = 20, 2  # beside the loss of one sale


@in_float32()
def build_members(
    sample: Sample, design: Design, inputs: Inputs, start: WarmStart, settings: Settings
) -> Members:
    each = SideBySide(settings, sample, inputs)
    given = model_inputs(inputs)
    numbers, categories, period = given["numbers"], given["levels"], given["period"]

    # The warm start's quality, in layers that do not train: the skip connection.
    linear = each.regression(numbers, categories, start.coefficients, start.intercepts)

    # The hidden layers, and what they add to that quality.
    vectors = each.embedding(categories, settings.emb_size, "embedding", initial=0.1)
    few_numbers = inputs.without_fine_map(numbers)  # to save time
    hidden = [layers.Flatten()(vectors), linear, each.shared(few_numbers)]
    for n, width in enumerate(settings.widths, start=1):
        units = layers.Activation("relu")(each.dense(hidden, width, f"hidden_{n}", bias=True))
        hidden = [each.dropout(units)]
    added = each.dense(hidden, 1, "added_quality", initial=0)

    # The exposures. With `abs`, cheap homes and dear ones can each have a slope of their own.
    quality = linear / start.quality_std
    balanced = inputs.equal_variance(numbers, design)  # or the many splines would outvote the rest
    seen = [*hidden, quality, ops.abs(quality), each.shared(balanced)]
    general = each.dense(seen, GENERAL, "general", initial=0.01, penalty=EXPOSURE_PENALTY)
    general += each.dummies(categories, GENERAL, "general_dummies", penalty=EXPOSURE_PENALTY)
    by_category = each.dummies(categories, BY_CATEGORY, "by_category", penalty=EXPOSURE_PENALTY)
    exposures = layers.Concatenate()([general, by_category])

    # The movements. Their cosines are centred, because a constant movement would be quality. In
    # lesson 14 they started at zero. Here the exposures nearly do, so the movements must not.
    cosines = inputs.cosines - inputs.cosines[sample.periods].mean(axis=0)
    waves = [each.shared(ops.take(cosines.astype("float32"), period[:, 0], axis=0))]
    movements = each.dense(waves, GENERAL + BY_CATEGORY, "of_cosines", penalty=MOVEMENT_PENALTY)

    # The warm start's level gets a correction, or the movements would have to absorb its error.
    correction = each.level(period, penalty=MOVEMENT_PENALTY)
    prediction = correction + added + each.sum_of_products(exposures, movements)

    # The members learn residuals divided by `scale`, so multiplying by it gives log prices again.
    added, movements = start.scale * added, start.scale * movements
    return Members(given, prediction, linear, added, exposures, movements, GENERAL)
