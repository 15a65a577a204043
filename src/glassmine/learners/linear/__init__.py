"""Linear models."""

METHODS: tuple[str, ...] = ("logistic", "linear", "perceptron", "adaline", "hebb")
