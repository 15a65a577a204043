"""Decision trees, all on one engine."""

METHODS: tuple[str, ...] = (
    "id3",
    "c45",
    "c45-rules",
    "c50",
    "c50-rules",
    "c50-boost",
    "cart",
    "sdr-tree",
    "chaid",
    "exhaustive-chaid",
    "quest",
    "soft-tree",
)
