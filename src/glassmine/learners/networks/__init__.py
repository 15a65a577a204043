"""Neural networks."""

METHODS: tuple[str, ...] = ()
