"""The share of `lemma-env train` that is spent in the environment, from its first reset on."""

import sys
import tempfile
from pathlib import Path
from time import perf_counter

from lemma_env.training import LemmaVecEnv, train

spans = []


def timed(method):
    def wrapper(*arguments, **keywords):
        start = perf_counter()
        result = method(*arguments, **keywords)
        spans.append((start, perf_counter()))
        return result

    return wrapper


for name in ("reset", "step_wait", "env_method"):
    setattr(LemmaVecEnv, name, timed(getattr(LemmaVecEnv, name)))

for family in sys.argv[1:] or ("lemma", "fork", "scramble"):
    with tempfile.TemporaryDirectory() as folder:
        # The first run loads the kernels, and the second is measured.
        for steps, count in ((1, 31), (60_000, None)):
            spans.clear()
            train(f"{family}:train", Path(folder, "model"), steps=steps, count=count)
        share = sum(end - start for start, end in spans) / (perf_counter() - spans[0][0])
    print(f"{family}:train: {share:.1%}")
