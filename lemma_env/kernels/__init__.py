"""Matching and rewriting, compiled with Numba, for the batch engine and for exact searches.

A term is a run of tokens in prefix order, with each node's subtree size beside it. A rule is a few
rows of integers (`tables`), and a rewrite is a splice (`rewriting`).
"""
