import os

# Tests run side by side, one to a core, and leave the user's cache of problems alone.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("LEMMA_ENV_CACHE", "")
