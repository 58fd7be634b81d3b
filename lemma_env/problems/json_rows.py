"""The rows of a JSON file: one a line, in an array, or in a table as pandas writes it."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, TextIO

from lemma_env.errors import FileError, LimitError, located, quoted
from lemma_env.limits import MAX_DIGITS, MAX_ROW_BYTES, MAX_ROW_NESTING
from lemma_env.problems.cells import column_name

# Joining two files leaves a byte-order mark, and copying from a page leaves a code fence.
_GAP = re.compile(r"(?:[\s,\ufeff]++|```[a-z]*+)*+")
_UNDECODED = re.compile("[\udc80-\udcff]")
_ROW_COLUMNS = {"input", "expected", "moves"}


def json_rows(stream: TextIO, name: str) -> Iterator[tuple[str, object]]:
    """Each row with its place. At most two rows' worth of text is held at a time."""
    scanner = _Scanner(stream, name)
    array_line = None
    count = 0
    while character := scanner.next_character():
        place = f"{name}, line {scanner.line}"
        if character == ("]" if array_line else "["):
            array_line = None if array_line else scanner.line
            scanner.advance(scanner.offset + 1)
            continue
        with located(place):
            value = scanner.value()
            table = None if array_line else _table(value)
        for row in [value] if table is None else table:
            count += 1
            yield f"{place}, row {count}" if array_line or table else place, row
    if array_line:
        raise FileError(
            f"{name}, line {array_line}: this [ is never closed; is the file cut short?"
        )


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise FileError(f"the key {quoted(key)} occurs twice")
        found[key] = value
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=Decimal)


class _Scanner:
    def __init__(self, stream: TextIO, name: str) -> None:
        self.stream, self.name = stream, name
        self.text = ""
        self.offset = 0
        self.line = 1
        self.exhausted = False

    def advance(self, offset: int) -> None:
        self.line += self.text.count("\n", self.offset, offset)
        self.offset = offset

    def next_character(self) -> str:
        """Pass what parts two rows, and read far enough ahead to hold the longest row."""
        while True:
            gap = _GAP.match(self.text, self.offset)
            assert gap is not None
            self.advance(gap.end())
            if self.exhausted or len(self.text) - self.offset > MAX_ROW_BYTES:
                return self.text[self.offset : self.offset + 1]
            more = self.stream.read(MAX_ROW_BYTES)
            self.text, self.offset, self.exhausted = self.text[self.offset :] + more, 0, not more
            if not more.isascii() and (found := _UNDECODED.search(self.text)):
                self.advance(found.start())
                raise FileError(
                    f"{self.name}, line {self.line}: not UTF-8 text; save the file as UTF-8"
                )

    def value(self) -> object:
        too_long = LimitError(f"a row may have at most {MAX_ROW_BYTES:,} characters")
        try:
            value, end = _DECODER.raw_decode(self.text, self.offset)
        except json.JSONDecodeError as error:
            reached = len(self.text) if error.msg.startswith("Unterminated") else error.pos
            if reached - self.offset > MAX_ROW_BYTES:
                raise too_long from error
            raise FileError(self.explain(error)) from error
        except RecursionError as error:
            raise LimitError(f"a row may nest at most {MAX_ROW_NESTING} levels deep") from error
        except (ValueError, ArithmeticError) as error:
            raise LimitError(f"a number may have at most {MAX_DIGITS:,} digits") from error
        if end - self.offset > MAX_ROW_BYTES:
            raise too_long
        self.advance(end)
        return value

    def explain(self, error: json.JSONDecodeError) -> str:
        if self.text.startswith(("#", "//", "/*"), error.pos):
            cause = "JSON has no comments; remove this one"
        elif self.text[self.offset : error.pos].rstrip().endswith(",") and self.text.startswith(
            ("}", "]"), error.pos
        ):
            cause = "remove the comma after the last item"
        elif self.text[error.pos : error.pos + 80].isspace() or error.pos == len(self.text):
            cause = "the row is cut short"
        else:
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
        lines_on = self.text.count("\n", self.offset, error.pos)
        line = f"line {self.line + lines_on}, " if lines_on else ""
        return f"not valid JSON at {line}column {error.colno}: {cause}"


def _table(value: object) -> list[object] | None:
    """The rows of an object that holds a whole table. None if it is just one row."""
    if not isinstance(value, dict) or not value:
        return None
    parts = list(value.values())
    if any(column_name(key) in _ROW_COLUMNS for key in value):
        if all(isinstance(part, dict) for part in parts):  # pandas: orient="columns"
            indices = dict.fromkeys(index for part in parts for index in part)
            _require_full(len(indices), parts)
            return [{key: part.get(index) for key, part in value.items()} for index in indices]
        if all(isinstance(part, list) for part in parts):  # Dataset.to_dict()
            _require_full(len(parts[0]), parts)
            return [dict(zip(value, cells, strict=True)) for cells in zip(*parts, strict=True)]
        return None
    header, data = value.get("columns"), value.get("data")
    if isinstance(header, list) and isinstance(data, list):  # pandas: orient="split"
        _require_full(len(header), data)
        return [_object(list(zip(map(str, header), cells, strict=True))) for cells in data]
    if all(map(_is_row, parts)):  # pandas: orient="index"
        return [row if key.isdigit() else {"id": key} | row for key, row in value.items()]
    lists = [
        key for key, part in value.items() if isinstance(part, list) and any(map(_is_row, part))
    ]
    if len(lists) > 1:
        raise FileError(f"both {quoted(lists[0])} and {quoted(lists[1])} hold rows; keep one")
    return value[lists[0]] if lists else None


def _is_row(value: object) -> bool:
    return isinstance(value, dict) and any(column_name(key) in _ROW_COLUMNS for key in value)


def _require_full(length: int, parts: list[Any]) -> None:
    if any(not isinstance(part, list | dict) or len(part) != length for part in parts):
        raise FileError("the rows or columns of this table differ in length")
