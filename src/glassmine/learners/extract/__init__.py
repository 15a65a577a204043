"""Rules and formulas extracted from networks."""

METHODS: tuple[str, ...] = ("mlp-rules",)
