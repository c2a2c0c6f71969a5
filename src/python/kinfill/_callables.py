"""Fills that depend on the caller's own functions, and so are made one at a time in Python."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Table = NDArray[np.float64]
WeightFunction = Callable[[Table], ArrayLike | None]
Metric = Callable[..., float]


def average(distances: ArrayLike, values: ArrayLike, weights: WeightFunction | str | None) -> float:
    spans = np.asarray(distances, dtype=np.float64)
    say: Any = None
    if callable(weights):
        say = weights(spans[np.newaxis])
    elif weights == "distance":
        say = 1 / spans if spans.all() else spans == 0
    if say is None:
        return float(np.mean(np.asarray(values)))
    say = np.ravel(say).astype(np.float64)
    say = np.isinf(say) if np.isinf(say).any() else np.nan_to_num(say)
    return float(np.average(np.asarray(values), weights=say)) if say.any() else np.nan


def fills_by_metric(
    table: Table,
    train: Table,
    metric: Metric,
    marker: float,
    k: int,
    weights: WeightFunction | str | None,
) -> dict[tuple[int, int], float]:
    """The metric is shown rows with `marker` for their gaps, as the caller gave them."""
    donors = np.where(np.isnan(train), marker, train)
    fills = {}
    for row in np.flatnonzero(np.isnan(table).any(axis=1)):
        query = np.where(np.isnan(table[row]), marker, table[row])
        distances = np.array([metric(query, each, missing_values=marker) for each in donors], float)
        nearest = np.argsort(distances, kind="stable")[: np.count_nonzero(~np.isnan(distances))]
        for column in np.flatnonzero(np.isnan(table[row])):
            chosen = nearest[~np.isnan(train[nearest, column])][:k]
            if len(chosen) > 0:
                fills[int(row), int(column)] = average(
                    distances[chosen], train[chosen, column], weights
                )
    return fills
