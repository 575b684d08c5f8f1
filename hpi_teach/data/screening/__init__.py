"""Screening: which rows are sales, which pairs are one home's, and which columns follow the price.

Facts come first. All else is judged by one robust hedonic model, and what can be held fixed is not
deleted. `verdicts` runs the tests in order, once, for `Sales`. See ``docs/screening.md``.
"""
