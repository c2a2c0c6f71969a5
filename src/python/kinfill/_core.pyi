from collections.abc import Callable
from os import PathLike

import numpy as np
from numpy.typing import NDArray

__version__: str
MOST_DRAWS: int

def choices(option: str) -> list[str]:
    """The words that an option takes."""

def default_threads() -> int:
    """How many OpenMP would give the calling thread."""

def option_names() -> list[str]:
    """Those of the methods' options."""

File = str | PathLike[str]
# Each column's name, kind, dictionary and precision. See _frames.Column.
Described = list[tuple[str, str, list[str], int, list[float]]]
# The lists of each option that names columns. The presence of "transpose" turns that on.
TableOptions = dict[str, list[str]]

def pick(names: list[str], lists: list[str], option: str) -> list[bool]:
    """Which columns the lists of an option name."""

def number_and_limit(text: str) -> tuple[float, float] | None:
    """One or both are NaN. None if the text is no number, no gap, and not such as "<0.5"."""

class Model:
    """What kinfill.Imputer has fitted."""

    warnings: list[str]
    errors: dict[str, float] | None
    settings: dict[str, float | str]
    columns: list[tuple[str, str | None]]
    """Each one's name and, if it is used, "number" or the option that gave it another role."""
    missing: list[str]
    gap_options: dict[str, object]
    transposed: bool

    @staticmethod
    def fit(
        cells: NDArray[np.float64],
        columns: Described,
        table: TableOptions,
        options: dict[str, object],
        tunes: bool,
        seed: int,
        report: File | None,
        call: str,
        threads: int,
    ) -> Model:
        """If it `tunes`, it chooses the options that are not given. The report shows `call`."""

    @staticmethod
    def load(file: File, threads: int) -> Model: ...
    @staticmethod
    def from_bytes(file: bytes, threads: int) -> Model: ...
    def save(self, file: File, threads: int) -> None: ...
    def to_bytes(self, threads: int) -> bytes: ...
    def transform(
        self,
        cells: NDArray[np.float64],
        columns: Described,
        table: TableOptions,
        filled: NDArray[np.bool_],
        draws: list[NDArray[np.float64]],
        seed: int,
        bounds: list[NDArray[np.float64]],
        threads: int,
    ) -> tuple[list[list[str]], list[str]]:
        """Fills in place and flags the fills. Returns the dictionaries, grown, and any warnings.

        The same cells are set in each of `draws`, and in the low and the high ends if there are
        `bounds`. A category's low end is its fill's probability."""

class Imputer:
    """Tables are C-ordered, with NaN for a gap."""

    def __init__(
        self, train: NDArray[np.float64], threads: int, options: dict[str, float | str]
    ) -> None:
        """Keeps `train`, which must not change. Options have their names in the run's summary."""

    def transform(
        self,
        table: NDArray[np.float64],
        threads: int,
        filled: Callable[[int, int, list[float], list[float]], None] | None,
    ) -> None:
        """Fills in place, and calls `filled(row, column, distances, values)` for each gap."""
