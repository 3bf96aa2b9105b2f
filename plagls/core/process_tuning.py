"""Process-wide settings that the command line and the Python API share."""

import gc
import os

_GC_THRESHOLD_OBJECTS = 50_000


def tune_process() -> None:
    """Call this before NumPy is imported, which is when OpenBLAS reads its thread count."""
    # The arrays are small, so BLAS's own threads would only compete with the workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing and indexing create many objects and no cycles, so frequent collections are wasted.
    if 0 < gc.get_threshold()[0] < _GC_THRESHOLD_OBJECTS:  # 0 disables collection
        gc.set_threshold(_GC_THRESHOLD_OBJECTS)
