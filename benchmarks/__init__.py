"""Races against other tools. Run them with `make bench`."""
