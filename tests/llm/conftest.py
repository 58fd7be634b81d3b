import pytest

RULES = """
reach: any
drop_zero: a + 0 -> a
drop_one: a * 1 -> a
order::swap: a + b -> b + a
order::swap: a * b -> b * a
"""


@pytest.fixture(scope="session")
def own_rules(tmp_path_factory):
    """A rule file whose rules apply at any depth."""
    path = tmp_path_factory.mktemp("rules") / "own.rules"
    path.write_text(RULES)
    return str(path)
