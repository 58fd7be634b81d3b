"""The arrays that hold a batch's problems and episodes, and the kernels' working space."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lemma_env.kernels.compiling import inlined
from lemma_env.kernels.pointers import Pointer, at
from lemma_env.limits import MAX_PATTERN_NODES
from lemma_env.terms.term import ABS, BINARY
from lemma_env.terms.tokens import LARGE_SLOTS

_PROBLEM = np.dtype(
    [(name, np.int64) for name in ("start", "target", "numbers", "number_count", "budget", "depth")]
)
_EPISODE = np.dtype(
    [
        *((name, np.uint64) for name in ("stream", "begun", "cursor", "seed")),
        *((name, np.int64) for name in ("term", "target")),
        *((name, np.int32) for name in ("problem", "depth", "steps_left", "steps_taken")),
        *((name, np.int16) for name in ("move_count", "number_count", "ending", "illegal")),
    ]
)

_BINARY_BITS = sum(1 << op for op in BINARY)

# The parts of one thread's working space. The last holds an entry for each level of a term.
PLACES = 0
NUMERATORS = PLACES + MAX_PATTERN_NODES
DENOMINATORS = NUMERATORS + MAX_PATTERN_NODES
OPERATORS = DENOMINATORS + MAX_PATTERN_NODES
LEVELS = OPERATORS + 3 * MAX_PATTERN_NODES


class Memory(NamedTuple):
    tokens: NDArray[np.int16]
    """Two buffers for each episode, then every start and target. A term is an offset into this,
    so neither a reset nor a rewrite to a part of the term copies anything."""
    sizes: NDArray[np.int16]
    """Beside each token, the size of the subterm that begins there."""
    problems: NDArray[Any]
    problem_numbers: NDArray[np.int32]
    """The large numbers of each problem's start and target."""
    episodes: NDArray[Any]
    moves: NDArray[np.int32]
    """For each episode and slot, the position times 2^16 plus the case."""
    numbers: NDArray[np.int32]
    """For each episode, what its tokens for large numbers stand for."""
    max_moves: int
    max_nodes: int


class View(NamedTuple):
    """One term, as the kernels pass it around."""

    tokens: Pointer
    sizes: Pointer
    numbers: Pointer


class StoredProblem(NamedTuple):
    start: bytes
    target: bytes
    numbers: tuple[int, ...]
    budget: int
    depth: int


def allocate(
    problems: Iterable[StoredProblem], episodes: int, max_moves: int, max_nodes: int
) -> Memory:
    """Memory for `episodes` at once. The problems' `sizes` are still to be measured."""
    tokens = bytearray(2 * episodes * 2 * max_nodes)
    numbers: list[int] = []
    rows = []
    for problem in problems:
        start = len(tokens) // 2
        target = start + len(problem.start) // 2
        tokens += problem.start + problem.target
        rows.append((start, target, len(numbers), len(problem.numbers), *problem[3:]))
        numbers += problem.numbers
    return Memory(
        np.frombuffer(tokens, np.int16),
        np.zeros(len(tokens) // 2, np.int16),
        np.array(rows, _PROBLEM),
        np.array(numbers, np.int32),
        np.zeros(episodes, _EPISODE),
        np.zeros((episodes, max_moves), np.int32),
        np.zeros((episodes, LARGE_SLOTS), np.int32),
        max_moves,
        max_nodes,
    )


def working_space(max_nodes: int) -> NDArray[np.int64]:
    return np.zeros(LEVELS + max_nodes + 1, np.int64)


@inlined
def view(memory: Memory, episode: int, offset: int) -> View:
    numbers = at(memory.numbers, episode * LARGE_SLOTS)
    return View(at(memory.tokens, offset), at(memory.sizes, offset), numbers)


@inlined
def spare_buffer(memory: Memory, episode: int) -> int:
    """The offset of an episode's buffer that its term does not lie in."""
    first = 2 * episode * memory.max_nodes
    in_first = first <= memory.episodes[episode]["term"] < first + memory.max_nodes
    return first + memory.max_nodes if in_first else first


@inlined
def is_binary(token: int) -> bool:
    return token <= ABS and (_BINARY_BITS >> token) & 1 == 1


@inlined
def measure(tokens: Pointer, sizes: Pointer, index: int) -> None:
    """Set the size of the node at `index`, from those of its operands."""
    size = 1
    if tokens[index] <= ABS:
        size += sizes[index + 1]
        if is_binary(tokens[index]):
            size += sizes[index + size]
    sizes[index] = size
