"""Immutable terms: building, reading and printing them."""

from lemma_env.terms.parser import as_term, parse
from lemma_env.terms.printer import to_text
from lemma_env.terms.term import Position, Term

__all__ = ["Position", "Term", "as_term", "parse", "to_text"]
