"""Playing a move: the new term is spliced together in the episode's spare buffer."""

from lemma_env.kernels.arithmetic import OVERFLOW, compute
from lemma_env.kernels.compiling import inlined
from lemma_env.kernels.matching import DOES_NOT_FIT, bind
from lemma_env.kernels.memory import OPERATORS, PLACES, Memory, measure, spare_buffer, view
from lemma_env.kernels.pointers import Pointer, at, copy
from lemma_env.kernels.tables import Tables
from lemma_env.terms.term import BRACES, DIV, NEG, NUM, VAR
from lemma_env.terms.tokens import (
    FIRST_LARGE,
    FIRST_LITERAL,
    LARGE_SLOTS,
    MAX_TOKEN_NUMBER,
    SMALL_LITERALS,
)


@inlined
def rewrite(tables: Tables, memory: Memory, episode: int, move: int, space: Pointer) -> int:
    """The offset of the term after `move`, or DOES_NOT_FIT. The old term stays as it is."""
    state, rows = memory.episodes[episode], tables.rows
    index, case = move >> 16, tables.cases[move & 0xFFFF]
    old = view(memory, episode, state["term"])
    bind(rows, case, old, index, space)
    if index == 0 and rows[case["pieces"]]["kind"] == VAR:
        part: int = state["term"] + space[PLACES + rows[case["pieces"]]["place"]]
        return part

    offset = spare_buffer(memory, episode)
    new = view(memory, episode, offset)
    after = index + old.sizes[index]
    rest = old.sizes[0] - after
    room = memory.max_nodes - rest
    operators, operator_count = at(space, OPERATORS), 0
    cursor = index + 0
    for row in range(case["pieces"], case["end"]):
        piece = rows[row]
        kind = piece["kind"]
        if kind == VAR:
            source = space[PLACES + piece["place"]]
            size = old.sizes[source]
            if cursor + size > room:
                return DOES_NOT_FIT
            _copy_nodes(new, cursor, old, source, size)
            cursor += size
        elif kind == NUM or kind == BRACES:  # noqa: SIM109  (Numba is slower with a tuple)
            top, bottom = (piece["value"], 1) if kind == NUM else compute(rows, piece, old, space)
            size = 1 + (top < 0) + 2 * (bottom != 1)
            if bottom == OVERFLOW or cursor + size > room:
                return DOES_NOT_FIT
            if not _write_number(memory, episode, at(new.tokens, cursor), top, bottom):
                return DOES_NOT_FIT
            for node in range(cursor + size - 1, cursor - 1, -1):
                measure(new.tokens, new.sizes, node)
            cursor += size
        else:
            if cursor == room:
                return DOES_NOT_FIT
            new.tokens[cursor] = kind
            operators[operator_count] = cursor
            operator_count += 1
            cursor += 1
    for number in range(operator_count - 1, -1, -1):
        measure(new.tokens, new.sizes, operators[number])

    if index:
        _copy_nodes(new, 0, old, 0, index)
        _copy_nodes(new, cursor, old, after, rest)
        ancestor = 0
        while ancestor != index:
            new.sizes[ancestor] += cursor - after
            ancestor = towards(old.sizes, ancestor, index)
    return offset


@inlined
def towards(sizes: Pointer, ancestor: int, index: int) -> int:
    """The operand of `ancestor` in which the node `index` lies."""
    second: int = ancestor + 1 + sizes[ancestor + 1]
    return ancestor + 1 if index < second else second


@inlined
def _copy_nodes(new: Pointer, destination: int, old: Pointer, source: int, count: int) -> None:
    if count == 1:
        new.tokens[destination], new.sizes[destination] = old.tokens[source], old.sizes[source]
    else:
        copy(at(new.tokens, destination), at(old.tokens, source), count)
        copy(at(new.sizes, destination), at(old.sizes, source), count)


@inlined
def _write_number(memory: Memory, episode: int, tokens: Pointer, top: int, bottom: int) -> bool:
    cursor = 0
    if bottom != 1:
        tokens[0] = DIV
        cursor += 1
    if top < 0:
        tokens[cursor] = NEG
        cursor += 1
    for part in range(1 + (bottom != 1)):
        token = _literal_token(memory, episode, bottom if part else abs(top))
        if token == DOES_NOT_FIT:
            return False
        tokens[cursor + part] = token
    return True


@inlined
def _literal_token(memory: Memory, episode: int, value: int) -> int:
    if value < SMALL_LITERALS:
        return FIRST_LITERAL + value
    state, numbers = memory.episodes[episode], at(memory.numbers, episode * LARGE_SLOTS)
    count: int = state["number_count"]
    for slot in range(count):
        if numbers[slot] == value:
            return FIRST_LARGE + slot
    if value > MAX_TOKEN_NUMBER or count == LARGE_SLOTS:
        return DOES_NOT_FIT
    numbers[count] = value
    state["number_count"] += 1
    return FIRST_LARGE + count
