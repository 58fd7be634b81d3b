"""Reading text as people save it, and writing files so that a failure loses nothing."""

import codecs
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lemma_env.errors import FileError

StrPath = str | os.PathLike[str]

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@contextmanager
def file_errors(path: StrPath) -> Iterator[None]:
    """Report the operating system's errors as FileErrors about `path`."""
    if "\0" in os.fspath(path):
        raise FileError(f"{os.fspath(path)!r} is not a file name")
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"{path}: {error.strerror or error}") from error


def encoding_of(head: bytes) -> str:
    """The Unicode encoding of a file that begins with `head`."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if len(head) >= 2 and head[:2].count(0) == 1:
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def decode(data: bytes, path: StrPath) -> str:
    """The text in `data`, which may be UTF-8, UTF-16 or UTF-32, with or without a mark."""
    encoding = encoding_of(data[:4])
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        name = encoding.removesuffix("-sig").upper()
        raise FileError(f"{path}, line {line}: not {name} text; save the file as UTF-8") from error


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    with file_errors(path):
        if Path(path).exists() and not Path(path).is_file():
            # A device or a pipe cannot be replaced, and a folder gives the right error.
            with open(path, "wb") as stream:
                yield stream
            return
        final = Path(path).resolve()
        draft = final.with_name(f".{final.name[:100]}.{secrets.token_hex(4)}.tmp")
        try:
            with draft.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if final.exists():
                draft.chmod(final.stat().st_mode)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
