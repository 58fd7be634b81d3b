"""The game in a terminal, for `lemma-env play`."""
