from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

__version__: str

def choices(option: str) -> list[str]:
    """The words that an option takes."""

def default_threads() -> int:
    """How many OpenMP would give the calling thread."""

class Imputer:
    """Tables are C-ordered, with NaN for a gap."""

    def __init__(
        self, train: NDArray[np.float64], threads: int, options: dict[str, float | str], device: str
    ) -> None:
        """Keeps `train`, which must not change. Options have their names in the run's summary."""

    def transform(
        self,
        table: NDArray[np.float64],
        threads: int,
        filled: Callable[[int, int, list[float], list[float]], None] | None,
    ) -> None:
        """Fills in place, and calls `filled(row, column, distances, values)` for each gap."""
