"""CSV and TSV as spreadsheets save them, and the mark that keeps a cell from their arithmetic."""

import csv
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import TextIO

from lemma_env.errors import FileError, LimitError, quoted
from lemma_env.limits import MAX_ROW_BYTES
from lemma_env.problems.cells import column_name

_SEPARATORS = ",;\t|"
_TITLE_LINES = 100
_UNDECODED = re.compile("[\udc80-\udcff]")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# What a spreadsheet would take for a formula, a date, a truth value or a number to be rounded.
_NOT_KEPT_AS_TEXT = re.compile(
    rf"""'*+(?:
        [-=+@\s] | .*\s\Z | (?:true|false)\Z
        | (?!(?:0|[1-9][0-9]{{0,14}})\Z) (?=.*[0-9]) (?:[-+/.,:%$()\s0-9e]|{_MONTH}|[ap]m)++\Z
    )""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def protect(cell: str) -> str:
    """`cell` behind an apostrophe, if a spreadsheet would otherwise compute with it."""
    return f"'{cell}" if _NOT_KEPT_AS_TEXT.match(cell) else cell


def _unprotect(cell: str) -> str:
    marked = cell.startswith("'") and _NOT_KEPT_AS_TEXT.match(cell[1:])
    return cell[1:] if marked else cell.strip()


def table_rows(stream: TextIO, name: str) -> Iterator[tuple[str, object]]:
    """Each row below the header, with its place. Blank rows and a title are passed over."""
    lines = _Lines(stream, name)
    header_line, separator = _find_header(lines, name)
    reader = csv.reader(
        chain([header_line], lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    header = None
    while True:
        place = f"{name}, line {lines.number + (header is not None)}"
        lines.row_length = 0
        with _long_cells(place):
            cells = next(reader, None)
        if cells is None:
            break
        if header is None:
            header = _header(cells, place)
            # A row that stops short of these is told that they are empty, not that they are absent.
            required = {each: "" for each in header if column_name(each) in ("input", "expected")}
        elif "".join(cells).strip() not in ("", "```"):
            yield place, required | _row(header, cells, place, separator)
    if lines.first_undecoded:
        warnings.warn(
            f"{name}, line {lines.first_undecoded}: not UTF-8, so read as Windows-1252",
            stacklevel=2,
        )


class _Lines:
    """The lines of a file, counted, and refused once one row's worth of them is too long."""

    def __init__(self, stream: TextIO, name: str) -> None:
        self.stream, self.name = stream, name
        self.number = 0
        self.row_length = 0
        self.first_undecoded = 0

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self.stream.readline(MAX_ROW_BYTES + 1)
        if not line:
            raise StopIteration
        self.number += 1
        self.row_length += len(line)
        place = f"{self.name}, line {self.number}"
        if self.row_length > MAX_ROW_BYTES:
            raise LimitError(f"{place}: a row may have at most {MAX_ROW_BYTES:,} characters")
        if not line.isascii() and _UNDECODED.search(line):
            # Excel's plain "CSV" is in the system's code page.
            self.first_undecoded = self.first_undecoded or self.number
            try:
                return line.encode(errors="surrogateescape").decode("cp1252")
            except UnicodeError as error:
                raise FileError(f"{place}: not UTF-8 text; save the file as UTF-8") from error
        return line


@contextmanager
def _long_cells(place: str) -> Iterator[None]:
    # The csv module's limit is global, and lower than a deep problem's reference.
    before = csv.field_size_limit(MAX_ROW_BYTES)
    try:
        yield
    except csv.Error as error:
        raise FileError(
            f"{place}: a quotation mark is misplaced or never closed ({error})"
        ) from error
    finally:
        csv.field_size_limit(before)


def _find_header(lines: _Lines, name: str) -> tuple[str, str]:
    """The first line that names the columns, and the separator under which it does."""
    first = ""
    for line in islice(lines, _TITLE_LINES):
        first = first or line.strip()
        for separator in _SEPARATORS:
            names = {column_name(cell.replace('"', "")) for cell in line[:100_000].split(separator)}
            if names >= {"input", "expected"} or names >= {"id", "moves"}:
                return line, separator
    if not first:
        raise FileError(f"{name}: the file is empty")
    raise FileError(
        f"{name}: no header has the columns input and expected (or start and target); "
        f"the file begins {quoted(first)}"
    )


def _header(cells: list[str], place: str) -> list[str]:
    header = [_unprotect(cell) for cell in cells]
    seen = set()
    for column in filter(None, header):
        if column in seen:
            raise FileError(f"{place}: there are two columns named {quoted(column)}")
        seen.add(column)
    return header


def _row(header: list[str], cells: list[str], place: str, separator: str) -> dict[str, str]:
    if any(cell.strip() for cell in cells[len(header) :]):
        raise FileError(
            f"{place}: {len(cells)} cells under {len(header)} columns; "
            f"put a cell that holds {separator!r} in double quotes"
        )
    row = {}
    for index, (column, cell) in enumerate(zip(header, cells, strict=False)):
        is_row_number = index == 0 and column in ("", "Unnamed: 0") and cell.strip().isdigit()
        if not is_row_number:  # as pandas and R write one
            row[column or f"column {index + 1}"] = _unprotect(cell)
    return row
