"""From a file's bytes to its text."""

import codecs
import gzip
import io
import shutil
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike, read_bytes

EVIDENCE = 4_000_000  # bytes in which the encoding is sought
ALWAYS_UNPACKED, MOST_PACKED = 200_000_000, 300  # bytes; beyond them, times the packed size

_GZIP = b"\x1f\x8b"

# Unicode and what Windows programs save. A short list keeps a few accents from being taken for Thai.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (*range(1250, 1258), 932, 949)),
    *("gb18030", "big5"),
)


def read_text(path: PathLike) -> str:
    """A file of rules or clauses, with any of the three line ends."""
    found = decode(read_bytes(path), str(path))
    return found if "\n" in found else found.replace("\r", "\n")


def decode(content: bytes, name: str = "The file", encoding: str | None = None, first_line: int = 1) -> str:
    """The text of a file, in whatever encoding it was saved."""
    return _decoded(content, name, _encoding(content, name, encoding), first_line)


def as_utf8(path: Path, encoding: str | None) -> bytes | Path:
    """A file's text in UTF-8. A large file that needs no change stays on disk, and its path is returned."""
    head = b""
    with suppress(OSError):  # reading it whole, below, says what is wrong
        if path.stat().st_size > EVIDENCE:
            with path.open("rb") as file:
                head = file.read(EVIDENCE + 4)
    content = head if head and not head.startswith(_GZIP) else unpacked(path)
    found = _encoding(content, path.name, encoding)
    if content is head:
        if found in ("utf-8", "utf-8-sig"):
            return path
        content = unpacked(path)
    return _decoded(content, path.name, found).encode()


def utf8_blocks(path: Path, encoding: str | None, size: int) -> Iterator[bytes]:
    """A file's text in UTF-8, unzipped, about ``size`` characters at a time. A block may end anywhere."""
    try:
        with path.open("rb") as stored:
            file = _Unzipped(stored, path.name) if stored.peek().startswith(_GZIP) else stored
            found = _encoding(file.read(EVIDENCE + 4), path.name, encoding)
            file.seek(0)
            if found in ("utf-8", "utf-8-sig"):
                yield from iter(lambda: file.read(size), b"")
            else:
                _decoded(b" " * 4, path.name, found)  # refuses a name that is no encoding
                text = io.TextIOWrapper(file, found, newline="")
                yield from iter(lambda: text.read(size).encode(), b"")
    except UnicodeDecodeError as error:
        raise GlassmineError(
            f"{path.name} is not all {found} text. It is damaged, or needs `encoding`."
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        raise GlassmineError(f"{path} is cut short or damaged: {error}.") from error


def unpacked(path: PathLike) -> bytes:
    """A file's bytes, unzipped if it is gzipped."""
    content = read_bytes(path)
    try:
        if not content.startswith(_GZIP):
            return content
        file, whole = _Unzipped(io.BytesIO(content), Path(path).name), io.BytesIO()
        shutil.copyfileobj(file, whole, 1 << 22)
        return whole.getvalue()
    except (OSError, EOFError, zlib.error) as error:
        raise GlassmineError(f"{path} is cut short or damaged: {error}.") from error


def check_unpacked(name: str, size: int, packed: int, remedy: str) -> None:
    if size > max(ALWAYS_UNPACKED, MOST_PACKED * packed):
        raise GlassmineError(
            f"{name} unpacks to over {ALWAYS_UNPACKED // 10**6} MB, at more than {MOST_PACKED} times its "
            f"packed size, which is the limit. If it is a real table, {remedy}."
        )


class _Unzipped(gzip.GzipFile):
    """Stops as soon as too much has come of too little."""

    def __init__(self, stored: BinaryIO, name: str) -> None:
        super().__init__(name, "rb", fileobj=stored)
        self.stored = stored

    def read(self, size: int | None = -1) -> bytes:
        return self._checked(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._checked(super().read1(size))

    def _checked(self, block: bytes) -> bytes:
        check_unpacked(self.name, self.tell(), self.stored.tell(), "unpack it first")
        return block


def _encoding(content: bytes, name: str, chosen: str | None) -> str:
    import chardet

    found = chosen or chardet.detect(
        content, max_bytes=EVIDENCE, include_encodings=ENCODINGS, compat_names=False
    ).get("encoding")
    if not found:
        raise GlassmineError(f"{name} is not text, nor in any format that glassmine reads.")
    return "utf-8" if found == "ascii" else found


def _decoded(content: bytes, name: str, encoding: str, first_line: int = 1) -> str:
    try:
        return codecs.decode(content, encoding).removeprefix("\ufeff")
    except (LookupError, TypeError) as error:
        raise GlassmineError(f"There is no encoding {encoding!r}. Try 'utf-8' or 'cp1252'.") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + first_line
        raise GlassmineError(
            f"Line {line:,} of {name} is not {encoding} text. The file is damaged, or needs `encoding`."
        ) from error
