"""Recompute LEMMA's published figures, and print them beside the originals."""

from argparse import ArgumentParser, Namespace

from lemma_env.reports.published import figures
from lemma_env.reports.tables import table

EXAMPLE = "lemma-env reproduce"


def add_arguments(parser: ArgumentParser) -> None:
    pass


def run(options: Namespace) -> int:
    found = list(figures())
    same = [figure.computed == figure.published for figure in found]
    rows = [
        (name, _short(computed), _short(published), "same" if agrees else "DIFFERENT")
        for (name, computed, published), agrees in zip(found, same, strict=True)
    ]
    print(table(("figure", "computed", "published", "verdict"), rows))
    print(
        f"\n{sum(same)} of {len(found)} figures are as LEMMA (Saxena and Kharat, 2026) gives them"
    )
    return 0 if all(same) else 1


def _short(value: object) -> str:
    text = str(value)
    return text if len(text) <= 20 else f"{text[:8]}...{text[-8:]}"
