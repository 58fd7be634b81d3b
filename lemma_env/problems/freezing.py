"""Drawing the `fork` and `scramble` tiers, which ship as files so that they load at once.

`python -m lemma_env.problems.freezing fork` draws a tier again and rewrites its file.
"""

import gzip
import hashlib
import sys
from collections.abc import Iterator

from lemma_env.files import atomic_write
from lemma_env.problems.generation import family_named
from lemma_env.problems.problem import Problem
from lemma_env.problems.tiers import frozen_file
from lemma_env.problems.writing import json_line
from lemma_env.seeding import Draws, seed_from

DEPTHS = {"fork": (4, 8, 16, 32, 64, 128), "scramble": (2, 4, 8, 16, 32, 64)}
PER_DEPTH = 50


def tier_problem(name: str, depth: int, index: int) -> Problem:
    """One problem of a tier. Every fifth is `unseen`."""
    family = family_named(name)
    assert family.draw_unseen is not None
    split, draw = ("unseen", family.draw_unseen) if index % 5 == 4 else ("seen", family.draw)
    seed = seed_from(name, "tier") >> 33
    return Problem(
        id=f"{name}-d{depth}-{index:02}",
        split=split,
        partition="locked-test",
        rule_set=name,
        construction_depth=depth,
        generator_seed=seed,
        **draw(Draws(name, "tier", seed, depth, index), depth)._asdict(),
    )


def draw_tier(name: str) -> Iterator[Problem]:
    for depth in DEPTHS[name]:
        for index in range(PER_DEPTH):
            yield tier_problem(name, depth, index)


def freeze(name: str) -> str:
    """Write the tier's file, and return the checksum that `tiers.TIERS` must pin."""
    lines = b"".join(json_line(problem.to_row()) for problem in draw_tier(name))
    with atomic_write(frozen_file(name)) as stream:
        stream.write(gzip.compress(lines, mtime=0))
    return hashlib.sha256(lines).hexdigest()


if __name__ == "__main__":
    for tier in sys.argv[1:] or DEPTHS:
        print(tier, freeze(tier))
