"""LEMMA's `deep` tier, which only the Hugging Face Hub has."""

from pathlib import Path

from lemma_env.errors import FileError
from lemma_env.problems.problem import ProblemSet
from lemma_env.problems.rows import problems_from_rows

REPOSITORY = "BlackdromeAILabs/lemma-long-horizon-rewrite-benchmark"


def load_deep() -> ProblemSet:
    import datasets

    try:
        dataset = datasets.load_dataset(REPOSITORY, "deep", split="test")
    except Exception as error:
        raise FileError(f"deep: cannot reach {REPOSITORY}; deep-replica works offline") from error
    rows = ((f"deep, row {number}", row) for number, row in enumerate(dataset, 1))
    return ProblemSet(
        problems_from_rows(rows, "deep", None, Path()), "deep", built_in=True, frozen=True
    )
