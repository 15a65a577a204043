"""Neural networks."""

METHODS: tuple[str, ...] = ("mlp",)
