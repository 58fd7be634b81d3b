"""Random draws that are the same on every platform, in every Python, and in both engines."""

import hashlib
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")

MASK = 2**64 - 1
# SplitMix64 (Steele, Lea and Flood), and Knuth's 64-bit linear congruential multiplier.
GOLDEN = 0x9E3779B97F4A7C15
MIX_FIRST = 0xBF58476D1CE4E5B9
MIX_SECOND = 0x94D049BB133111EB
MULTIPLIER = 6364136223846793005


def mix(value: int) -> int:
    """A 64-bit hash of the low 64 bits of `value`."""
    value &= MASK
    value = (value ^ value >> 30) * MIX_FIRST & MASK
    value = (value ^ value >> 27) * MIX_SECOND & MASK
    return value ^ value >> 31


def seed_from(*parts: object) -> int:
    """A 64-bit seed from names and numbers. Seeds from different parts are unrelated."""
    text = "\x1f".join(map(str, parts)).encode(errors="backslashreplace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "big")


def shuffle(items: list[T], seed: int, step: int) -> None:
    """Shuffle in place, by a hash of an episode's seed and its step."""
    bits = mix(seed + (step + 1) * GOLDEN)
    for last in range(len(items) - 1, 0, -1):
        other = (bits >> 32) * (last + 1) >> 32
        items[last], items[other] = items[other], items[last]
        bits = (bits * MULTIPLIER + 1) & MASK


class Draws:
    """A stream of draws. The `random` module promises no stable stream but for `random()`."""

    def __init__(self, *parts: object) -> None:
        self._counter = seed_from(*parts)

    def bits(self) -> int:
        self._counter += GOLDEN
        return mix(self._counter)

    def below(self, bound: int) -> int:
        return self.bits() * bound >> 64

    def between(self, least: int, most: int) -> int:
        return least + self.below(most - least + 1)

    def choice(self, items: Sequence[T]) -> T:
        return items[self.below(len(items))]

    def sample(self, items: Sequence[T], count: int) -> list[T]:
        """`count` items from different places of `items`, in random order."""
        rest = list(items)
        return [rest.pop(self.below(len(rest))) for _ in range(count)]
