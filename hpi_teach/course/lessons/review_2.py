"""The review of the core, lessons 1 to 11."""

from hpi_teach.course.review.review import Review

lesson = Review(
    "review_2",
    "Review: the core",
    [
        *["composition", "new_reference", "shapley_value", "step_count", "omitted_bias"],
        *["split_gain", "revalued", "relu_multiplier", "uncentred_loss", "attributional_value"],
    ],
)

lesson.question(
    "more_sales",
    "Which fault of an index do more sales cure?",
    right=("Sampling error", "It falls with the square root of their number."),
    wrong=[
        ("A drift in composition", "It is in a large sample just as in a small one."),
        ("An omitted feature", "More sales only estimate the biased figure more precisely."),
    ],
)
lesson.question(
    "same_job",
    "Which part of a two-branch network does the job of a regression's time fixed effects?",
    right=("The market branch's weights", "Each period has one, and it is added to every home."),
    wrong=[
        ("The embedding of the districts", "That stands in for the districts' dummies."),
        ("The hidden layers", "They value the home, and never see the date."),
    ],
)
lesson.question(
    "age_and_year",
    "A model has the year of sale, the year built and the age. Why can it not tell what the "
    "market did?",
    right=("The three are not identified", "Any one is an exact sum or difference of the others."),
    wrong=[
        (
            "The residuals are heteroskedastic",
            "That affects standard errors, not what is estimable.",
        ),
        ("It has too few epochs", "No amount of training picks between equally good fits."),
    ],
)
lesson.question(
    "only_shap",
    "When do you need SHAP to get an index out of a network?",
    right=("When it mixes home and date", "Then there is no market branch to read."),
    wrong=[
        ("When it has an embedding", "An embedding in the property branch leaves the sum intact."),
        ("When the index must be causal", "A SHAP value describes a model, and not a cause."),
    ],
)
lesson.open_question(
    "headline",
    'A headline says: "Median house price up 12%." What do you ask, and what would you compute?',
    "Did prices rise, or did different homes sell? Compare the homes sold in the two periods. Then "
    "hold their features fixed, with time fixed effects in a regression of log price or with a "
    "two-branch network, and give an interval. Say which features nobody recorded.",
)
