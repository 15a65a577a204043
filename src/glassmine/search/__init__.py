"""Counting: bit-string covers and quantifiers."""
