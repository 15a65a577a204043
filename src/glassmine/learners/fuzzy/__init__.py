"""Neuro-fuzzy models."""

METHODS: tuple[str, ...] = ("anfis", "nefclass", "fam")
