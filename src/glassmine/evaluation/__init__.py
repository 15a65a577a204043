"""Folds, scores and the tests that compare methods."""
