"""HTML pages, for files and notebooks."""
