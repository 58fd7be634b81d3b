"""From rows to a file."""

import json
from collections.abc import Mapping
from typing import Any


def json_line(row: Mapping[str, Any]) -> bytes:
    """A row as LEMMA writes it: ASCII, with no spaces between tokens."""
    return json.dumps(row, separators=(",", ":")).encode() + b"\n"
