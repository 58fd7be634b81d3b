"""Reading text as people save it, and writing files so that a failure loses nothing."""

import codecs
import gzip
import io
import os
import secrets
import zlib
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
def open_unpacked(path: StrPath) -> Iterator[io.BufferedReader]:
    """The bytes of a file, which are unpacked as they are read if it is gzipped."""
    with file_errors(path), open(path, "rb") as stream:
        if not stream.peek(2).startswith(b"\x1f\x8b"):
            yield stream
            return
        try:
            with gzip.GzipFile(fileobj=stream) as unpacked:
                yield io.BufferedReader(unpacked)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise FileError(f"{path}: the gzip file is damaged or cut short: {error}") from error


def is_stream(path: StrPath) -> bool:
    """Whether `path` is a device or a pipe, which can be written to but not replaced."""
    with file_errors(path):
        if os.path.abspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/")):
            return True  # even when the shell has pointed it at a file
        return Path(path).exists() and not Path(path).is_file() and not Path(path).is_dir()


def require_writable(path: StrPath) -> None:
    """Refuse now, before any work is done, a path that `atomic_write` would refuse."""
    if not is_stream(path):
        with file_errors(path):
            draft, _ = _draft_of(path)
            draft.touch(exist_ok=False)
            draft.unlink()


def require_distinct(output: StrPath, *inputs: StrPath | None) -> None:
    """Refuse to write a result over a file that it is computed from."""
    for source in inputs:
        if source is None or not (os.path.isfile(source) and os.path.isfile(output)):
            continue
        if os.path.samefile(source, output):
            raise FileError(f"{output}: this command reads that file; write to another")


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    with file_errors(path):
        if is_stream(path):
            with open(path, "ab") as stream:
                yield stream
            return
        draft, final = _draft_of(path)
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


def _draft_of(path: StrPath) -> tuple[Path, Path]:
    """A fresh name beside the file that `path` leads to, and that file."""
    name = os.fspath(path)
    if not name:
        raise FileError("the name of the file to write is empty")
    final = Path(os.path.realpath(name))
    if final.is_dir() or name.endswith(("/", os.sep)):
        raise FileError(f"{name}: is a directory; name a file")
    if not final.parent.is_dir():
        raise FileError(f"{name}: no such directory as {Path(name).parent}")
    if final.exists() and not os.access(final, os.W_OK):
        raise FileError(f"{name}: the file is read-only")
    return final.with_name(f".{final.name[:50]}.{secrets.token_hex(4)}.tmp"), final
