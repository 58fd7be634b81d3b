"""From a file to its rows."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lemma_env.files import StrPath, decode, file_errors


def read_rows(path: StrPath) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row of the file, with its place for messages."""
    with file_errors(path):
        text = decode(Path(path).read_bytes(), path)
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield f"{path}, line {number}", json.loads(line)
