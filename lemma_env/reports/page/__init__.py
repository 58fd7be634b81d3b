"""The page of `lemma-env report`."""
