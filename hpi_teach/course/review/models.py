"""Problems on lessons 1 to 5: regression, trees and networks."""

from hpi_teach.course.review.problem import hundredths, problem


@problem(
    "linear_models",
    "Prices have a standard deviation of {spread},000 dollars. A regression's residuals on the "
    "same homes have one of {left},000. What is its R²?",
    "R² compares variances (lesson 1).",
    2,
    spread=range(70, 96),
    left=range(30, 56),
)
def r_squared(spread: float, left: float) -> float:
    """R² is the part of the variance that the residuals no longer hold."""
    r_squared = 1 - left**2 / spread**2
    return r_squared


@r_squared.mistake
def deviations_for_variances(spread: float, left: float) -> float:
    """R² compares variances, so square both standard deviations."""
    return 1 - left / spread


@problem(
    "linear_models",
    "A slope is {slope} dollars a square foot, with a standard error of {error}. In a large "
    "sample, what is the upper end of its 95% confidence interval?",
    "About two standard errors each way: 1.96 (lesson 1).",
    0,
    slope=range(90, 141),
    error=range(4, 13),
)
def interval_top(slope: float, error: float) -> float:
    """A 95% interval reaches 1.96 standard errors to each side."""
    interval_top = slope + 1.96 * error
    return interval_top


@interval_top.mistake
def one_standard_error(slope: float, error: float) -> float:
    """One standard error each way covers only 68%."""
    return slope + error


@problem(
    "linear_models",
    "In a regression of log price on log floor area, the slope is {slope}. One home is {larger}% "
    "larger than another. By what percentage is its predicted price higher? Do not approximate.",
    "The slope is an elasticity: raise the ratio of areas to that power (lessons 1, 6).",
    1,
    slope=hundredths(55, 80),
    larger=range(40, 101, 5),
)
def elasticity(slope: float, larger: float) -> float:
    """The ratio of prices is the ratio of areas, to the power of the elasticity."""
    elasticity = 100 * ((1 + larger / 100) ** slope - 1)
    return elasticity


@elasticity.mistake
def small_change_rule(slope: float, larger: float) -> float:
    """Slope times percentage holds only for small changes."""
    return slope * larger


@problem(
    "dummy_encoding",
    "A regression has an intercept, {numbers} numeric features, a district with {districts} "
    "levels and a type of home with {types}. With no perfect multicollinearity, how many "
    "coefficients has it in all?",
    "Each category needs a reference level (lesson 2).",
    0,
    numbers=range(2, 8),
    districts=range(8, 30),
    types=range(3, 7),
)
def coefficient_count(numbers: float, districts: float, types: float) -> float:
    """Each category loses one dummy, or its dummies would add up to the intercept's column."""
    coefficient_count = 1 + numbers + (districts - 1) + (types - 1)
    return coefficient_count


@coefficient_count.mistake
def kept_every_dummy(numbers: float, districts: float, types: float) -> float:
    """With every dummy kept, the coefficients are not identified."""
    return 1 + numbers + districts + types


@problem(
    "dummy_encoding",
    "With flats as the reference level, the dummy for terraces has the coefficient {terrace} and "
    "that for villas {villa}, in thousands of dollars. You refit with villas as the reference. "
    "What is the coefficient for terraces now?",
    "The predictions do not change. A coefficient is a gap from the reference (lesson 2).",
    0,
    terrace=range(15, 50),
    villa=range(70, 140),
)
def new_reference(terrace: float, villa: float) -> float:
    """It is the gap from a villa to a terrace, whichever level was the reference before."""
    new_reference = terrace - villa
    return new_reference


@new_reference.mistake
def unchanged(terrace: float) -> float:
    """That is the gap from flats, which are no longer the reference."""
    return terrace


@problem(
    "decision_trees",
    "A leaf holds {small} small homes with a mean price of {low} and {large} large ones with a "
    "mean of {high}, in thousands. A split parts the two kinds. By how much does the sum of "
    "squared residuals fall? Keep the prices in thousands.",
    "Find the leaf's mean first. Each home's prediction moves from there to its own group's mean "
    "(lesson 3).",
    0,
    small=[2, 3, 4],
    low=range(100, 141, 10),
    large=[6],
    high=range(160, 201, 10),
)
def split_gain(small: float, low: float, large: float, high: float) -> float:
    """The gain is the variation between the groups. That within them stays."""
    leaf_mean = (small * low + large * high) / (small + large)
    split_gain = small * (low - leaf_mean) ** 2 + large * (high - leaf_mean) ** 2
    return split_gain


@split_gain.mistake
def unweighted_mean(small: float, low: float, large: float, high: float) -> float:
    """The leaf's mean counts every home, so it lies nearer to the larger group."""
    return (small + large) * ((high - low) / 2) ** 2


@problem(
    "decision_trees",
    "You try {depths} depths for a tree by {folds}-fold cross-validation on {homes:,} homes. How "
    "many homes does each of those trees learn from?",
    "One fold is held out at a time (lesson 3).",
    0,
    depths=range(6, 13),
    folds=[4, 5, 10],
    homes=range(1200, 3001, 100),
)
def training_rows(depths: float, folds: float, homes: float) -> float:
    """Each tree learns from all folds but one, whatever the number of depths."""
    training_rows = homes * (folds - 1) / folds
    return training_rows


@training_rows.mistake
def the_held_out_fold(folds: float, homes: float) -> float:
    """That is the fold that scores the tree. It learns from the others."""
    return homes / folds


@problem(
    "single_neuron",
    "A neuron predicts w × x. For one home x is {x} and the target is {y}. The loss is the "
    "squared error, and w is {w}. What is w after one step of gradient descent at a learning rate "
    "of {rate}?",
    "By the chain rule, the gradient is 2 × (prediction − target) × x (lesson 4).",
    2,
    x=[2, 3, 4],
    y=range(7, 13),
    w=[0.5, 1.0, 1.5],
    rate=[0.02, 0.03, 0.05],
)
def next_weight(x: float, y: float, w: float, rate: float) -> float:
    """The step goes against the gradient."""
    gradient = 2 * (w * x - y) * x
    next_weight = w - rate * gradient
    return next_weight


@next_weight.mistake
def uphill(x: float, y: float, w: float, rate: float) -> float:
    """That step climbs the loss. Subtract the gradient."""
    return w + rate * 2 * (w * x - y) * x


@problem(
    "single_neuron",
    "The training homes have a mean of {mean} rooms, with a standard deviation of {spread}. The "
    "test homes have a mean of {other}. A test home has {rooms} rooms. What number should the "
    "neuron get for it?",
    "Whose mean did the neuron learn with? (Lesson 4.)",
    2,
    mean=[6.0, 6.1, 6.2],
    spread=[0.6, 0.7, 0.8],
    other=[6.5, 6.6, 6.7],
    rooms=[4, 5, 8, 9],
)
def standardised(mean: float, spread: float, other: float, rooms: float) -> float:
    """Test data are scaled with the training set's mean and standard deviation."""
    standardised = (rooms - mean) / spread
    return standardised


@standardised.mistake
def test_mean(spread: float, other: float, rooms: float) -> float:
    """That uses the test set's mean, which the model must not know."""
    return (rooms - other) / spread


@problem(
    "layers_in_keras",
    "A network has {inputs} inputs, dense layers of {first} and {second} units, and one output "
    "unit. How many parameters has it?",
    "Each unit has a weight for each of its inputs, and a bias (lesson 5).",
    0,
    inputs=range(6, 15),
    first=[16, 24, 32],
    second=[4, 8, 12],
)
def parameter_count(inputs: float, first: float, second: float) -> float:
    """A dense layer has (inputs + 1) × units parameters."""
    parameter_count = (inputs + 1) * first + (first + 1) * second + (second + 1)
    return parameter_count


@parameter_count.mistake
def no_biases(inputs: float, first: float, second: float) -> float:
    """Those are the weights. Each unit has a bias too."""
    return inputs * first + first * second + second


@problem(
    "layers_in_keras",
    "A tiny network predicts v × relu(w × x), with w = {w}, v = {v} and x = {x}. The target is "
    "{y}, and the loss is the squared error. What is the gradient of the loss with respect to w?",
    "Go forward, then multiply the local derivatives on the way back (lesson 5).",
    1,
    w=[0.5, 1.0, 1.5],
    v=[2, 3, 4],
    x=[2, 3],
    y=range(19, 25),
)
def hidden_gradient(w: float, v: float, x: float, y: float) -> float:
    """This is backpropagation. The ReLU is on, so its derivative is 1."""
    prediction = v * w * x
    hidden_gradient = 2 * (prediction - y) * v * x
    return hidden_gradient


@hidden_gradient.mistake
def gradient_of_v(w: float, v: float, x: float, y: float) -> float:
    """That is the gradient for v. The path to w goes on, through v and the ReLU."""
    return 2 * (v * w * x - y) * w * x
