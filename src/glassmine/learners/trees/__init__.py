"""Decision trees, all on one engine."""

METHODS: tuple[str, ...] = ("c50", "cart", "sdr-tree", "chaid", "exhaustive-chaid", "quest")
