"""Linear models."""

METHODS: tuple[str, ...] = ()
