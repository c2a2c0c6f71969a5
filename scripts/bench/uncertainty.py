"""Measures draws and intervals on hidden cells, and times them beside their peers."""

import time
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.metrics import pairwise_distances_chunked

import kinfill
from bench import accuracy, mice, program
from bench.tables import Maker, Problem

TITLES = ["Energy distance", "That of `cart`", "Covered, %", "Narrowest third", "Widest third"]
COST_TITLES = ["Shape", "kinfill, s", "Beside it", "Its time, s"]


def energy_distance(truth: pd.DataFrame, drawn: pd.DataFrame) -> float:
    """Between their rows, with numbers standardised and levels as indicators. A cell that the true
    table lacks counts in neither."""
    both = pd.concat([truth, drawn.mask(truth.isna())])
    numbers = truth.select_dtypes("number")
    both[list(numbers)] = (both[list(numbers)] - numbers.mean()) / numbers.std()
    first, second = np.split(pd.get_dummies(both).fillna(0).to_numpy(np.float64), 2)

    def mean_distance(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
        return sum(float(part.sum()) for part in pairwise_distances_chunked(a, b)) / len(a) ** 2

    within = mean_distance(first, first) + mean_distance(second, second)
    return 2 * mean_distance(first, second) - within


def coverage(truth: pd.DataFrame, intervals: pd.DataFrame) -> list[float]:
    """Of all hidden numbers, and of the thirds by width in their columns' standard deviations."""
    numbers = truth.select_dtypes("number")
    cells = intervals.assign(
        truth=numbers.stack()
        .reindex(zip(intervals["row"], intervals["column"], strict=True))
        .array,
        width=(intervals["high"] - intervals["low"]) / intervals["column"].map(numbers.std()),
    )
    cells = cells.dropna(subset="truth").sort_values("width", kind="stable")
    covered = 100 * cells["truth"].between(cells["low"], cells["high"]).to_numpy()
    narrowest, _, widest = np.array_split(covered, 3)
    return [covered.mean(), narrowest.mean(), widest.mean()]


def measure(truth: pd.DataFrame, seed: int) -> Iterator[str]:
    """A cell for each of TITLES. Distances are in thousandths."""
    given = accuracy.hide(truth, seed)
    with warnings.catch_warnings(action="ignore"):
        imputer = kinfill.Imputer(categorical=accuracy.texts(truth), as_is=True).fit(given)
    yield f"{1000 * energy_distance(truth, imputer.draw(given, 1)[0]):.2f}"
    theirs = next(mice.draw([given], "cart", 1))[0] if mice.is_installed() else None
    yield "" if theirs is None else f"{1000 * energy_distance(truth, theirs):.2f}"
    yield from (f"{share:.1f}" for share in coverage(truth, imputer.intervals(given)))


def time_draws(seed: int, rows: int) -> Iterator[list[str]]:
    """Rows of COST_TITLES. mice is timed for one sweep of one draw, and ten draws take fifty."""
    maker = Maker(seed, 1)
    table = maker.gaps(maker.measured(rows, 20))
    problem, shape = Problem(table, k=None), "{:,} x {}".format(*table.shape)
    ours = f"{program.run(problem, checked=False, draws=10)['wall']:.1f}"
    yield [shape, ours, "One fill", f"{program.run(problem, checked=False)['wall']:.1f}"]
    if mice.is_installed():
        began = time.perf_counter()
        next(mice.draw([pd.DataFrame(table).add_prefix("c")], "cart", 1, sweeps=1))
        yield [
            shape,
            ours,
            "mice's `cart`",
            f"{10 * mice.SWEEPS * (time.perf_counter() - began):.0f}",
        ]


def time_iterative(problem: Problem) -> list[str]:
    """A row of COST_TITLES. It stops if the two differ."""
    table = problem.queries
    ours = program.run(Problem(table, k=None), "--method", "iterative", checked=False)
    began = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        theirs = IterativeImputer().fit_transform(table)
    seconds = time.perf_counter() - began
    np.testing.assert_allclose(ours["filled"], theirs, rtol=1e-5, atol=1e-5)
    return [
        "{:,} x {}".format(*table.shape),
        f"{ours['wall']:.2f}",
        "IterativeImputer",
        f"{seconds:.0f}",
    ]
