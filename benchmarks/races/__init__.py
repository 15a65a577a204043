"""One module per race. Each has `run()`, which yields `Result` and `Figure` rows."""
