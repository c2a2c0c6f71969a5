"""Simulates studies with gaps, and counts how often pooled 95% intervals hold the true value."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

import kinfill
from bench import mice

DRAWS = 10
ROWS = 600
TITLES = ["Runs", "Covered, %", "Bias, %", "Width"]

Vector = NDArray[np.float64]
Terms = Callable[[pd.DataFrame], list[pd.Series]]


@dataclass(frozen=True)
class Study:
    """A regression of the column y on some terms, with a constant."""

    sample: Callable[[np.random.Generator], pd.DataFrame]
    terms: Terms
    truth: list[float]
    is_logistic: bool = False
    is_noise_uneven: bool = False
    """Then plain standard errors would be too low even on a complete table, so it has White's."""

    def analyse(self, table: pd.DataFrame) -> tuple[Vector, Vector]:
        """The terms' coefficients, and their variances."""
        x, y = np.column_stack([*self.terms(table), np.ones(len(table))]), table["y"].to_numpy()
        if self.is_logistic:
            slopes = np.zeros(x.shape[1])
            for _ in range(8):
                chances = expit(x @ slopes)
                covariance = np.linalg.inv(x.T * chances * (1 - chances) @ x)
                slopes += covariance @ x.T @ (y - chances)
        else:
            inverse = np.linalg.inv(x.T @ x)
            slopes = inverse @ x.T @ y
            squares = (y - x @ slopes) ** 2 * len(x) / (len(x) - x.shape[1])
            weights = squares if self.is_noise_uneven else squares.mean()
            covariance = inverse @ (x.T * weights @ x) @ inverse
        return slopes[:-1], covariance.diagonal()[:-1]


def _straight(table: pd.DataFrame) -> list[pd.Series]:
    return [table["x"], table["z"]]


def _curved(table: pd.DataFrame) -> list[pd.Series]:
    return [table["x"], table["z"], table["x"] ** 2, table["x"] * table["z"]]


def _by_rank(y: pd.Series) -> pd.Series:
    """The chance of a gap: from 10% at the lowest y to 50% at the highest."""
    return 0.1 + 0.4 * y.rank(pct=True)


def _steeply(y: pd.Series) -> pd.Series:
    """The same share in all, but nearly every row with a far-out y has the gap."""
    return expit((y - y.mean()) / y.std() - 1)


def _simulated(
    terms: Terms, chance: Callable[[pd.Series], pd.Series], *, is_logistic: bool = False
) -> Study:
    truth = [1.0, 0.5, 0.5, 0.5][: len(terms(pd.DataFrame(columns=["x", "z"])))]

    def sample(rng: np.random.Generator) -> pd.DataFrame:
        table = pd.DataFrame(
            rng.multivariate_normal([0, 0], [[1, 0.3], [0.3, 1]], ROWS), columns=["x", "z"]
        )
        signal = np.column_stack(terms(table)) @ truth
        noise = rng.logistic(size=ROWS) if is_logistic else rng.normal(size=ROWS)
        table["y"] = (signal + noise > 0).astype(float) if is_logistic else signal + noise
        return table.assign(x=table["x"].mask(rng.random(ROWS) < chance(table["y"])))

    return Study(sample, terms, truth, is_logistic)


def _nhanes(file: Path) -> Study:
    """Systolic pressure on BMI and age, in 1,000 adults who are drawn with replacement."""
    names = {"BPSysAve": "y", "BMI": "x", "Age": "z"}
    people = pd.read_csv(file).drop_duplicates("ID").query("Age >= 18")
    people = people[[*names, "Gender", "Pulse", "TotChol"]].dropna().rename(columns=names)
    people["Gender"] = (people["Gender"] == "male").astype(float)

    def sample(rng: np.random.Generator) -> pd.DataFrame:
        table = people.sample(1000, replace=True, random_state=rng, ignore_index=True)
        table[["x", "y"]] = table[["x", "y"]].mask(rng.random((len(table), 2)) < 0.3)
        return table

    truth = list(Study(sample, _straight, []).analyse(people)[0])
    return Study(sample, _straight, truth, is_noise_uneven=True)


def studies(files: list[Path]) -> Iterator[tuple[str, Study]]:
    """A file is the table NHANES, from the R package of that name."""
    yield "Straight", _simulated(_straight, _steeply)
    yield from (("NHANES", _nhanes(file)) for file in files)
    yield "Curved", _simulated(_curved, _by_rank)
    yield "Logistic", _simulated(_straight, _by_rank, is_logistic=True)
    yield "Curved, steep", _simulated(_curved, _steeply)


def by_kinfill(tables: list[pd.DataFrame]) -> Iterator[list[pd.DataFrame]]:
    for seed, table in enumerate(tables):
        with warnings.catch_warnings(action="ignore"):
            yield kinfill.Imputer(seed=seed, as_is=True).fit(table).draw(table, DRAWS)


Imputer = Callable[[list[pd.DataFrame]], Iterator[list[pd.DataFrame]]]
PEERS: dict[str, Imputer] = {
    method: partial(mice.draw, method=method, draws=DRAWS) for method in ("pmm", "norm", "cart")
}


def measure(study: Study, imputer: Imputer, runs: int, seed: int) -> Iterator[str]:
    """A cell for each of TITLES, with a figure for each term."""
    tables = [study.sample(np.random.default_rng([seed, run])) for run in range(runs)]
    results = []
    for draws in imputer(tables):
        estimates, variances = zip(*map(study.analyse, draws), strict=True)
        pooled = kinfill.pool(estimates, variances, df=len(draws[0]) - len(study.truth) - 1)
        results.append([pooled.estimate, pooled.low, pooled.high])
    estimate, low, high = np.transpose(results, (1, 0, 2))
    covered = (low <= study.truth) & (study.truth <= high)
    yield str(runs)
    yield ", ".join(f"{share:.1f}" for share in 100 * covered.mean(axis=0))
    yield ", ".join(f"{bias:.1f}" for bias in 100 * (estimate.mean(axis=0) / study.truth - 1))
    yield ", ".join(f"{width:.3f}" for width in (high - low).mean(axis=0))
