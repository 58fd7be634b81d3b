"""A cache on disk for generated sets that are slow to make. It can only ever save time."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from lemma_env.errors import FileError
from lemma_env.problems.packing import read_packed, write_packed
from lemma_env.problems.problem import Problem

KEPT_SETS = 16
"""Beyond so many, those that were used longest ago are removed."""

_SUFFIX = ".problems.gz"
_SOURCES = (
    "problems/families/*.py",
    "problems/generation.py",
    "problems/tiers.py",
    "rules/sets/*.rules",
    "rules/sizes.py",
    "seeding.py",
)


def cache_folder() -> Path | None:
    """`LEMMA_ENV_CACHE`, or else `lemma-env` in the user's cache. None if that is set but empty."""
    chosen = os.environ.get("LEMMA_ENV_CACHE")
    if chosen is not None:
        return Path(chosen) if chosen else None
    try:
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lemma-env"
    except RuntimeError:  # a user with no home
        return None


@cache
def _fingerprint() -> str:
    """Of all that decides what a generator makes, so that no stale set is ever read."""
    package = Path(__file__).parent.parent
    sources = [path for pattern in _SOURCES for path in sorted(package.glob(pattern))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def cached(key: str, count: int, make: Callable[[], list[Problem]]) -> list[Problem]:
    """The `count` problems that are kept under `key`, or else those from `make`."""
    folder = cache_folder()
    if folder is None:
        return make()
    path = folder / f"{key}-{_fingerprint()}{_SUFFIX}"
    with suppress(FileError):
        if len(problems := read_packed(path)) == count:
            with suppress(OSError):
                path.touch()
            return problems
    problems = make()
    with suppress(OSError, FileError):
        folder.mkdir(parents=True, exist_ok=True)
        write_packed(path, problems)
        by_age = sorted(folder.glob(f"*{_SUFFIX}"), key=lambda each: each.stat().st_mtime)
        for old in by_age[:-KEPT_SETS]:
            old.unlink()
    return problems
