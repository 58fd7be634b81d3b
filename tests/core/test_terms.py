import copy
import pickle
import sys

import pytest

from lemma_env import LimitError, parse
from lemma_env.terms.term import index_of, position_of, subterm, walk
from lemma_env.terms.tokens import LARGE_SLOTS, Legend, encode


def test_equality_is_structural():
    assert parse("x+1") == parse("(x + 1)")
    assert parse("x + 1") != parse("1 + x")
    assert parse("6 * 11") != parse("66")


def test_terms_are_immutable():
    with pytest.raises(AttributeError):
        parse("x + 1").op = 3


@pytest.mark.parametrize(("before", "after"), [("ln(", ")"), ("-", ""), ("1 * (2 + ", ")")])
def test_nothing_recurses_over_a_term(before, after):
    levels = 5 * sys.getrecursionlimit()
    text = before * levels + "x" + after * levels
    term, twin = parse(text), parse(text)
    assert str(term) == text
    assert term == twin
    assert hash(term) == hash(twin)
    assert term != parse(text.replace("x", "y"))
    assert pickle.loads(pickle.dumps(term)) == copy.deepcopy(term) == twin


def test_a_position_names_the_node_at_that_index():
    term = parse("sin(x + 2) * -(y / (3 - z)) = 4^k")
    for index, node in enumerate(walk(term)):
        assert subterm(term, position_of(term, index)) is node
        assert index_of(term, position_of(term, index)) == index
    assert index_of(term, (1, 1, 2)) is None


def test_the_vocabulary_is_as_documented():
    tokens, legend = encode(parse("a + Z * 1023 - speed / 1024 = sqrt(0)"), Legend())
    assert list(tokens) == [1, 3, 2, 32, 4, 83, 1279, 5, 84, 1280, 13, 256]
    assert legend == Legend(("speed",), (1024,))


def test_different_leaves_never_share_a_token():
    leaves = [str(5_000 + number) for number in range(LARGE_SLOTS)] + ["u1", "u2", "u"]
    tokens, legend = encode(parse(" + ".join(leaves)), Legend())
    assert len(set(tokens)) == len(leaves) + 1
    with pytest.raises(LimitError, match="at most 768 different large numbers"):
        encode(parse("99999"), legend)
