"""Files are written whole or not at all."""

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from glassmine.base.errors import GlassmineError

type PathLike = str | os.PathLike[str]

STUDY_FILES = ("report.html", "model.json", "best.json", "results.json", "recipe.toml")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the place of ``path`` if the block finishes."""
    given = Path(path).expanduser()
    try:
        if given.is_char_device() or given.is_fifo():
            yield given  # a device or pipe is written to, never replaced
            return
        final = _real(given)
        if final.is_dir():
            raise GlassmineError(f"Cannot write {path}: it is a folder.")
        final.parent.mkdir(parents=True, exist_ok=True)
        scratch = final.with_name(f".{secrets.token_hex(6)}{final.suffix}")
        try:
            if final.is_file():  # it may be private
                scratch.touch(0o600)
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
        with _undisturbed(_real(next(iter(contents))).parent) if len(contents) > 1 else nullcontext():
            stack.close()


@contextmanager
def _undisturbed(folder: Path) -> Iterator[None]:
    """Signals and other runs wait for the block, so that the folder never holds files of two runs."""
    held: list[int] = []
    with ExitStack() as stack:
        with suppress(ImportError, OSError):  # not every system or file system has these locks
            import fcntl

            handle = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, handle)
            fcntl.flock(handle, fcntl.LOCK_EX)
        stack.callback(lambda: signal.raise_signal(held[0]) if held else None)
        for number in (signal.SIGINT, signal.SIGTERM):
            if threading.current_thread() is threading.main_thread() and signal.getsignal(number) is not None:
                stack.callback(signal.signal, number, signal.signal(number, lambda n, _: held.append(n)))
        yield


def _real(path: PathLike) -> Path:
    """Unlike Path's own methods, this takes a loop of links and an unknown ~user without raising."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111


def page_wanted(path: PathLike, what: str, other: str) -> bool:
    """Whether a path for ``what`` names a page, rather than a file that ends in ``other``. A third is refused."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".html", ".htm", other):
        raise GlassmineError(f"{what} is saved as .html or {other}, and {path} is neither.")
    return suffix != other


def require_writable(path: PathLike) -> None:
    """Refuse, before any work is done, a file or folder that there is plainly no way to write."""
    if os.path.exists(path) and not os.path.isdir(path):  # noqa: PTH110, PTH112
        return  # it may be a device or a pipe, which has no folder to speak of
    final = _real(path)
    nearest = next(place for place in (final, *final.parents) if os.path.exists(place))  # noqa: PTH110
    if nearest != final and not nearest.is_dir():
        raise GlassmineError(f"Cannot write {path}: {nearest} is not a folder.")
    if nearest.is_dir() and not os.access(nearest, os.W_OK):
        raise GlassmineError(f"Cannot write {path}: the folder {nearest} is read-only.")


def refuse_replacing(output: PathLike, given: PathLike) -> None:
    """Refuse to write over an input, under any of its names, or into a folder that is read as one table."""
    written, read = _real(output), _real(given)
    with suppress(OSError):  # what is not there cannot be lost
        if read.is_file() and read.samefile(written):
            raise GlassmineError(f"Writing to {output} would replace an input. Choose another name.")
    if read in written.parents and written.suffix.lower() in (".parquet", ".pq"):
        raise GlassmineError(f"{output} would become a part of the table in {given}. Choose another folder.")


def read_bytes(path: PathLike, most: int | None = None) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(None if most is None else most + 1)
    except OSError as error:
        raise GlassmineError(f"Cannot read {path}: {error.strerror or error}.") from error
    if most is not None and len(content) > most:
        raise GlassmineError(f"{path} is over {most // 10**6:,} MB, the limit for a file of its kind.")
    return content
