"""Trees that a person builds, with the engine's splitters as advisers."""
