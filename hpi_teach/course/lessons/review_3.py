"""The review of the whole course."""

from hpi_teach.course.review.review import Review

lesson = Review(
    "review_3",
    "Review: the whole course",
    [
        *["elasticity", "fixed_effects", "embedding_saving", "sales_needed", "leaked_index"],
        *["boosted_residual", "ridge_effect", "own_gain", "index_error", "expected_luck"],
        "real_growth",
    ],
)

lesson.question(
    "one_trade_off",
    "What do a shallow tree, a step penalty and shrinkage toward the city have in common?",
    right=("They accept bias to cut variance", "Held-out data say how much of that pays."),
    wrong=[
        ("They all lower the training error", "Each of them raises it."),
        ("They remove omitted-variable bias", "None of them adds a feature."),
    ],
)
lesson.question(
    "chosen_by_outcome",
    "Price tiers, deciles of price and screened pairs can all mislead. What do they share?",
    right=("They select on the outcome", "A sale's luck then decides which group it is in."),
    wrong=[
        ("They have too few sales in a group", "The distortion stays, however many there are."),
        ("They use logs", "It is there in dollars too."),
    ],
)
lesson.question(
    "fair_race",
    "A network with smooth inputs beats a regression without them. What has been shown?",
    right=("That one of two changes helps", "Give the regression those inputs, and race again."),
    wrong=[
        ("That hidden layers help on these data", "The inputs may have done all the work."),
        ("That the regression overfits", "It may as well underfit."),
    ],
)
lesson.question(
    "no_truth",
    "On real sales, what is the best evidence that one index is better than another?",
    right=("It predicts held-out resales better", "By more than chance, on the same pairs."),
    wrong=[
        ("It moves more smoothly from month to month", "A straight line is smoother still."),
        ("It is revised less", "A figure can be wrong and stay wrong."),
    ],
)
lesson.open_question(
    "advise_a_city",
    "A city asks for one index to publish, and a value for each of its homes. What do you propose?",
    "A hedonic index for publishing, since anyone can recompute it, with repeat sales as a check. "
    "For the homes, race a flexible model against that baseline on held-out sales, and give "
    "intervals. Before the values are used for a tax, run a ratio study by value and by district.",
)
