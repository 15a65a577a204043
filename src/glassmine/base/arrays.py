"""The array types used everywhere. Saved files take an array's dtype from these annotations."""

from typing import Any

import numpy as np

Floats = np.ndarray[Any, np.dtype[np.float64]]
Codes = np.ndarray[Any, np.dtype[np.int32]]
Ints = np.ndarray[Any, np.dtype[np.int64]]
Flags = np.ndarray[Any, np.dtype[np.bool_]]
Array = np.ndarray[Any, Any]


def packed(flags: Flags) -> Array:
    """Flags along the last axis as 64-bit words, the first in the lowest bit."""
    words = np.zeros((*flags.shape[:-1], -(-flags.shape[-1] // 64)), dtype=np.uint64)
    octets = np.packbits(flags, axis=-1, bitorder="little")
    words.view(np.uint8)[..., : octets.shape[-1]] = octets
    return words
