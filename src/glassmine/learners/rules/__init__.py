"""Rule learners: covering, probabilistic and genetic."""

METHODS: tuple[str, ...] = ()
