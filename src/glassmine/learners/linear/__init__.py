"""Linear models."""

METHODS: tuple[str, ...] = ("logistic", "linear")
