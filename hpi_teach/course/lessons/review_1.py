"""The review of lessons 1 to 5."""

from hpi_teach.course.review.review import Review

lesson = Review(
    "review_1",
    "Review: from lines to layers",
    [
        *["coefficient_count", "next_weight", "r_squared", "training_rows"],
        *["parameter_count", "interval_top", "standardised", "hidden_gradient"],
    ],
)

lesson.question(
    "gap_between_errors",
    "A model's training error is tiny and its validation error large. What is the trouble?",
    right=("High variance", "It overfits. A shallower tree or a smaller network may do better."),
    wrong=[
        ("High bias", "A model that underfits does badly on its training data too."),
        ("Multicollinearity", "That blurs coefficients. It does not make a training error tiny."),
    ],
)
lesson.question(
    "a_hyperparameter",
    "Which of these is a hyperparameter?",
    right=("A learning rate", "You set it before fitting, and choose it on validation data."),
    wrong=[
        ("A regression's slope", "That is a parameter: the fit finds it."),
        ("The bias of a hidden unit", "That is a parameter: gradient descent finds it."),
    ],
)
lesson.question(
    "beyond_the_data",
    "Which model gives the same price to every home larger than any that it has seen, all else "
    "being equal?",
    right=("A tree", "They all end in one leaf."),
    wrong=[
        ("A line", "It goes on rising at the same slope."),
        ("A network of ReLUs", "Past its last bend it goes on in a straight line."),
    ],
)
lesson.question(
    "no_activations",
    "You take every activation out of a deep network. What can it still fit?",
    right=("What a linear regression can", "A linear function of a linear function is linear."),
    wrong=[
        ("Any curve, given enough units", "The bends came from the activations."),
        ("A constant, and nothing more", "Its weights still multiply the inputs."),
    ],
)
lesson.open_question(
    "choose_a_model",
    "In an interview you are asked how you would choose between a regression, a tree and a "
    "network for 2,000 homes. What do you say?",
    "Set a test set aside. Tune each model's hyperparameters by cross-validation on the rest, with "
    "any scaling learned inside the training folds. Take the simplest model whose error is about "
    "as low as the best, and score it once on the test set.",
)
