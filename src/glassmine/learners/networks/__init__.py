"""Neural networks."""

METHODS: tuple[str, ...] = ("mlp", "rbf", "som")
