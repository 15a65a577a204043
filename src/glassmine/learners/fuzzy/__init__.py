"""Neuro-fuzzy models."""

METHODS: tuple[str, ...] = ()
