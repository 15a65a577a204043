"""Versioned JSON files."""
