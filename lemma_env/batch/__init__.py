"""The same game for many episodes at once, compiled with Numba from the same rule files.

A term is a run of tokens in prefix order, with each node's subtree size beside it. A rule is a few
rows of integers (`tables`), and a rewrite is a splice (`rewriting`). `engine.Batch` is the way in.
"""
