"""The tables that the benchmarks use."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Table = NDArray[Any]


@dataclass
class Problem:
    queries: Table
    train: Table | None = None
    k: int | None = 5
    options: tuple[str, ...] = ()  # These change the distance. Peers run without them.

    @property
    def donors(self) -> Table:
        return self.queries if self.train is None else self.train


class Maker:
    def __init__(self, seed: int, scale: float) -> None:
        self.rng = np.random.default_rng(seed)
        self.scale = scale

    def noise(self, rows: int, columns: int) -> Table:
        return self.rng.standard_normal((max(1, round(rows * self.scale)), columns))

    def measured(self, rows: int, columns: int, blur: float = 0.25) -> Table:
        """Ten groups of rows, whose columns depend on a few hidden causes."""
        causes = self.noise(rows, min(16, 1 + int(columns**0.5)))
        groups = 2.5 * self.rng.standard_normal((10, causes.shape[1]))
        causes += self.rng.choice(groups, len(causes))
        table = causes @ self.rng.standard_normal((causes.shape[1], columns))
        return np.asarray(table / table.std(axis=0) + blur * self.noise(rows, columns))

    def chance(self, table: Table, rate: float | Table) -> Table:
        return self.rng.random(table.shape) < rate

    def gaps(self, table: Table, rate: float | Table = 0.1) -> Table:
        return np.where(self.chance(table, rate), np.nan, table).astype(table.dtype)

    def gaps_in_blocks(self, table: Table, width: int) -> Table:
        blocks = table[:, ::width]
        absent = self.chance(blocks, np.linspace(0, 0.9, blocks.shape[1]))
        return np.where(np.repeat(absent, width, axis=1), np.nan, table)

    def outliers(self, table: Table, rate: float) -> Table:
        return np.where(self.chance(table, rate), 1000 * table, table)

    def levels(self, rows: int, columns: int, count: int) -> Problem:
        table = self.rng.integers(count, size=self.noise(rows, columns).shape).astype(float)
        return Problem(self.gaps(table), options=("--categorical", "*"))

    def stamped(self, table: Table) -> Table:
        return np.column_stack([1.7e9 + 60 * np.arange(len(table)), table])

    def split(self, table: Table, queries: float) -> Problem:
        cut = max(1, round(len(table) * queries))
        return Problem(table[:cut], table[cut:])

    def tight_and_loose(self, rows: int, columns: int) -> Table:
        """Groups whose spreads differ by up to a factor of 10,000."""
        table = self.noise(rows, columns)
        group = self.rng.integers(20, size=len(table))
        spreads = np.logspace(-4, 0, 20)[group, None]
        return np.asarray(table * spreads + self.rng.standard_normal((20, columns))[group])


Recipe = Callable[[Maker], Problem]

USUAL: dict[str, Recipe] = {
    "narrow": lambda m: Problem(m.gaps(m.measured(1_000_000, 8, 0.1))),
    "medium": lambda m: Problem(m.gaps(m.measured(200_000, 30))),
    "unstructured": lambda m: Problem(m.gaps(m.noise(80_000, 64))),
    "broad": lambda m: Problem(m.gaps(m.measured(10_000, 1500, 0.5))),
    "survey": lambda m: Problem(m.gaps(m.measured(500_000, 7, 0.5).round().clip(-2, 2))),
}

AWKWARD: dict[str, Recipe] = {
    "2-columns": lambda m: Problem(m.gaps(m.measured(300_000, 2))),
    "200-columns": lambda m: Problem(m.gaps(m.measured(25_000, 200))),
    "20000-columns": lambda m: Problem(m.gaps(m.measured(2_000, 20_000, 0.5))),
    "20000-columns-noise": lambda m: Problem(m.gaps(m.noise(2_000, 20_000))),
    "2000-columns-noise": lambda m: Problem(m.gaps(m.noise(10_000, 2_000))),
    "gaps-0.1%": lambda m: Problem(m.gaps(m.measured(400_000, 40), 0.001)),
    "gaps-0.1%-wide": lambda m: Problem(m.gaps(m.measured(50_000, 500), 0.001)),
    "gaps-50%": lambda m: Problem(m.gaps(m.measured(50_000, 24), 0.5)),
    "gaps-90%": lambda m: Problem(m.gaps(m.measured(50_000, 40), 0.9)),
    "gaps-in-blocks": lambda m: Problem(m.gaps_in_blocks(m.measured(60_000, 40), 5)),
    "gaps-uneven": lambda m: Problem(m.gaps(m.measured(60_000, 30), np.geomspace(0.01, 0.99, 30))),
    "column-scales": lambda m: Problem(m.gaps(m.measured(80_000, 30) * np.logspace(-3, 6, 30))),
    "outliers": lambda m: Problem(m.gaps(m.outliers(m.measured(70_000, 30), 0.01))),
    "heavy-tails": lambda m: Problem(m.gaps(np.exp(2 * m.measured(70_000, 30)))),
    "mixed-spreads": lambda m: Problem(m.gaps(m.tight_and_loose(70_000, 30))),
    "mostly-zero": lambda m: Problem(m.gaps((m.measured(40_000, 100) - 1).clip(0).round())),
    "binary": lambda m: Problem(m.gaps((m.measured(50_000, 60) > 0).astype(float))),
    "float32": lambda m: Problem(m.gaps(m.measured(100_000, 20).astype(np.float32))),
    "k-1": lambda m: Problem(m.gaps(m.measured(100_000, 20)), k=1),
    "k-100": lambda m: Problem(m.gaps(m.measured(100_000, 20)), k=100),
    "k-500": lambda m: Problem(m.gaps(m.measured(20_000, 20)), k=500),
    "categories": lambda m: m.levels(30_000, 24, 5),
    "many-levels": lambda m: m.levels(60_000, 4, 3000),
    "time-stamp": lambda m: Problem(m.gaps(m.stamped(m.measured(80_000, 12)))),
    "all-shared": lambda m: Problem(
        m.gaps(m.measured(60_000, 24), 0.5), options=("--min-shared", "1")
    ),
    "few-queries": lambda m: m.split(m.gaps(m.measured(2_000_000, 20)), 0.001),
    "few-donors": lambda m: m.split(m.gaps(m.measured(2_000_000, 20)), 0.999),
}


def make(name: str, seed: int, scale: float) -> Problem:
    """A table by its name above, or the dataset /X of an HDF5 file."""
    if recipe := (USUAL | AWKWARD).get(name):
        return recipe(Maker(seed, scale))
    return Problem(load(Path(name)))


def load(path: Path) -> Table:
    with h5py.File(path) as file:
        return np.asarray(file["X"])


def save(path: Path, table: Table) -> None:
    with h5py.File(path, "w") as file:
        file["X"] = table
