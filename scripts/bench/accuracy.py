"""Measures fills on cells that this script hides, beside scikit-learn's IterativeImputer."""

import csv
import gzip
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from bench import program
from bench.tables import Problem, Table

HIDDEN_SHARE = 0.05
TITLES = ["Column mean", "Defaults", "kNN alone", "--auto", "IterativeImputer", "--auto chose"]


def read(path: Path, drop: list[str]) -> Table:
    """The numbers of a CSV file. One with semicolons is taken to have decimal commas."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        separator = csv.Sniffer().sniff(file.readline(), ",;\t").delimiter
    frame = pd.read_csv(path, sep=separator, decimal="," if separator == ";" else ".")
    frame = frame.drop(columns=drop, errors="ignore").drop_duplicates()
    return np.asarray(frame.select_dtypes("number"), dtype=np.float64)


def measure(truth: Table, seed: int) -> Iterator[str]:
    """A cell for each of TITLES."""
    hidden = (np.random.default_rng(seed).random(truth.shape) < HIDDEN_SHARE) & ~np.isnan(truth)
    problem = Problem(np.where(hidden, np.nan, truth), k=None)

    def error(filled: Table) -> str:
        misses = ((filled - truth) / np.nanstd(truth, axis=0))[hidden]
        return f"{np.sqrt(np.mean(misses**2)):.3f}"

    for options in [["--method", "mean"], [], ["--auto", "--regression", "0"], ["--auto"]]:
        run = program.run(problem, *options, checked=False)
        yield error(run["filled"])
    with warnings.catch_warnings(action="ignore"):
        yield error(IterativeImputer(random_state=seed).fit_transform(problem.queries))
    yield "{neighbors}, {weights}, {scale}, {min_shared:g}, {regression:g}".format(**run)
