"""The envelope of every saved file: JSON that says what it is and which version of its format it follows."""

import math
from typing import Any, get_args, get_origin

import msgspec
import numpy as np

from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike, read_bytes

_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class _Envelope(msgspec.Struct):
    format: str
    version: int
    content: msgspec.Raw


def encode(kind: str, version: int, content: object) -> bytes:
    """The bytes of a file that holds ``content``: structs, dataclasses, plain values and arrays."""
    body = msgspec.Raw(msgspec.json.encode(content, enc_hook=_plain))
    return msgspec.json.encode(_Envelope(f"glassmine {kind}", version, body)) + b"\n"


def load[T](path: PathLike, kind: str, version: int, shape: type[T]) -> T:
    """Read a file written by ``encode`` and check it against ``shape``. Nothing in it is ever run."""
    try:
        envelope = _envelope(path)
        if envelope.format != f"glassmine {kind}":
            raise GlassmineError(f"{path} is not a glassmine {kind} file: its format is {envelope.format!r}.")
        if envelope.version > version:
            raise GlassmineError(f"{path} was saved by a newer glassmine. Upgrade glassmine to open it.")
        return msgspec.json.decode(envelope.content, type=shape, dec_hook=_array)
    except _UNREADABLE as error:
        raise damaged(path, kind, error) from error


def kind_of(path: PathLike) -> str | None:
    """What a file written by ``encode`` holds. None for any other, which ``load`` will explain."""
    try:
        return _envelope(path).format.removeprefix("glassmine ")
    except _UNREADABLE:
        return None


def _envelope(path: PathLike) -> _Envelope:
    return msgspec.json.decode(read_bytes(path).removeprefix(b"\xef\xbb\xbf"), type=_Envelope)


def damaged(path: PathLike, kind: str, cause: Exception) -> GlassmineError:
    return GlassmineError(f"{path} is damaged, or is not a glassmine {kind} file: {cause}.")


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        raise NotImplementedError(f"cannot save a {type(value).__name__}")
    cells = value.ravel().tolist()
    if value.dtype.kind == "f" and np.isinf(value).any():  # JSON has no infinity; NaN becomes null
        cells = [str(cell) if math.isinf(cell) else cell for cell in cells]
    return {"shape": value.shape, "cells": cells}


def _array(annotation: Any, saved: Any) -> object:
    if get_origin(annotation) is not np.ndarray:
        raise NotImplementedError(f"cannot load a {annotation}")
    (dtype,) = get_args(get_args(annotation)[1])
    try:
        return np.array(saved["cells"], dtype=dtype).reshape(saved["shape"])
    except (KeyError, OverflowError) as error:
        raise ValueError("expected an array with its shape and cells") from error
