import enum
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

__version__: str

class Weights(enum.Enum):
    uniform = 0
    distance = 1

class Scale(enum.Enum):
    none = 0
    standard = 1
    minmax = 2
    robust = 3

class Aggregate(enum.Enum):
    mean = 0
    median = 1

class Imputer:
    """Tables are C-ordered, with NaN for a gap. With 0 threads, OpenMP decides."""

    def __init__(
        self,
        train: NDArray[np.float64],
        threads: int,
        neighbors: int,
        weights: Weights,
        scale: Scale,
        min_shared: float,
        aggregate: Aggregate,
        regression: float,
    ) -> None:
        """Keeps `train`, which must not change. With 0 neighbors, gaps get the column's mean."""

    def transform(
        self,
        table: NDArray[np.float64],
        threads: int,
        filled: Callable[[int, int, list[float], list[float]], None] | None,
    ) -> None:
        """Fills in place, and calls `filled(row, column, distances, values)` for each gap."""
