"""The retro command: turns a request into one call and prints the answer."""

import gc
import os

# At its usual pace, the collector spends a sixth of the imports and of a run on objects that are all still in use.
SELDOM = (200_000, 20, 20)
gc.set_threshold(*SELDOM)
# NumPy's threads spin between our small products, on the cores that embed texts meanwhile.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
