"""Times the Python package beside mpirun and scikit-learn."""

import time
from collections.abc import Callable, Iterator

import numpy as np
import sklearn.impute

import kinfill
from bench import program
from bench.tables import Problem

TITLES = ["KNNImputer, s", "Imputer, s", "2 ranks, s", "One row, ms", "scikit-learn's, ms"]


def median_seconds(work: Callable[[int], object], times: int) -> float:
    spans = []
    for turn in range(times):
        began = time.perf_counter()
        work(turn)
        spans.append(time.perf_counter() - began)
    return float(np.median(spans))


def measure(problem: Problem) -> Iterator[str]:
    """A cell for each of TITLES."""
    table = problem.queries
    ours = kinfill.KNNImputer()
    yield f"{median_seconds(lambda _: ours.fit_transform(table), 1):.2f}"
    yield f"{median_seconds(lambda _: kinfill.Imputer(method='knn').fit_transform(table), 1):.2f}"
    yield f"{program.run(problem, ranks=2)['wall']:.2f}"
    rows = table[np.isnan(table).any(axis=1)][:, np.newaxis]
    theirs = sklearn.impute.KNNImputer().fit(table)
    yield f"{1000 * median_seconds(lambda i: ours.transform(rows[i]), 201):.2f}"
    yield f"{1000 * median_seconds(lambda i: theirs.transform(rows[i]), 11):.0f}"
