"""One module per command, each with a function of its own name. Modules import the library lazily."""
