"""Decision trees, all on one engine."""

METHODS: tuple[str, ...] = ("cart", "c50")
