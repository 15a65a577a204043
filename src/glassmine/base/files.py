"""Files are written whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeAlias

from glassmine.base.errors import GlassmineError

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the place of ``path`` if the block finishes."""
    given = Path(path).expanduser()
    try:
        if given.is_char_device() or given.is_fifo():
            yield given  # a device or pipe is written to, never replaced
            return
        final = given.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        scratch = final.with_name(f".{secrets.token_hex(6)}{final.suffix}")
        try:
            yield scratch
            if final.is_file():
                shutil.copymode(final, scratch)
            scratch.replace(final)
        finally:
            scratch.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise GlassmineError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_files(contents: Mapping[PathLike, str | bytes]) -> None:
    """Write several files; none is replaced until all have been written."""
    with ExitStack() as stack:
        for path, content in contents.items():
            scratch = stack.enter_context(replacing(path))
            scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def read_bytes(path: PathLike) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        raise GlassmineError(f"Cannot read {path}: {error.strerror or error}.") from error
