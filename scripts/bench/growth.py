"""Fills the same rows from more and more donors, and measures the error."""

from collections.abc import Callable, Iterator

import numpy as np

from bench import program
from bench.tables import Maker, Problem, Table

ROWS = [3_000, 30_000, 300_000, 3_000_000]
QUERIES = 20_000
GAP_RATE = 0.3


def curved(maker: Maker, rows: int) -> Table:
    """Ten columns, each a sum of waves in four hidden causes. No few normals can describe it."""
    causes = maker.noise(rows, 4)
    table = np.zeros((len(causes), 10))
    for frequency in (0.5, 1, 2):
        directions = frequency * maker.rng.standard_normal((4, 10))
        table += np.sin(causes @ directions + maker.rng.uniform(0, 7, 10)) / frequency
    return np.asarray(table / table.std(axis=0) + 0.05 * maker.noise(rows, 10))


RECIPES: dict[str, Callable[[Maker, int], Table]] = {
    "curved": curved,
    "narrow": lambda maker, rows: maker.measured(rows, 8, 0.1),
}


def measure(recipe: str, seed: int, k: int | None) -> Iterator[str]:
    """A root mean square in standard deviations, for each of ROWS."""
    maker = Maker(seed, 1)
    truth = RECIPES[recipe](maker, QUERIES + ROWS[-1])
    given = maker.gaps(truth, GAP_RATE)
    for rows in ROWS:
        problem = Problem(given[:QUERIES], given[QUERIES:][:rows], k)
        misses = (program.run(problem, checked=False)["filled"] - truth[:QUERIES]) / truth.std(0)
        yield f"{np.sqrt(np.mean(misses[np.isnan(problem.queries)] ** 2)):.3f}"
