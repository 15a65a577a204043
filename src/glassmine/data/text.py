"""From a file's bytes to its text."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike, read_bytes

EVIDENCE = 4_000_000  # bytes in which the encoding is sought

_GZIP = b"\x1f\x8b"

# Unicode and what Windows programs save. A short list keeps a few accents from being taken for Thai.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (*range(1250, 1258), 932, 949)),
    *("gb18030", "big5"),
)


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
            file = gzip.GzipFile(fileobj=stored) if stored.peek().startswith(_GZIP) else stored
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
        return gzip.decompress(content) if content.startswith(_GZIP) else content
    except (OSError, EOFError, zlib.error) as error:
        raise GlassmineError(f"{path} is cut short or damaged: {error}.") from error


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
