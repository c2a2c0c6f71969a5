"""The method and its options, from their definitions in docs/method.md."""

import numpy as np


def units(train, scale):
    if scale == "none":
        return np.ones(train.shape[1])
    low, high = np.nanpercentile(train, [25, 75] if scale == "robust" else [0, 100], axis=0)
    unit = np.nanstd(train, axis=0) if scale == "standard" else high - low
    return np.where(unit > 0, unit, 1)


def weighted_median(values, weights):
    order = np.argsort(values, kind="stable")
    values, reached = values[order], np.cumsum(weights[order])
    at = np.searchsorted(reached, reached[-1] / 2)
    return values[at : at + 2].mean() if reached[at] == reached[-1] / 2 else values[at]


def vote(values, weights):
    return values[np.argmax([weights[values == value].sum() for value in values])]


def typical(values, categorical):
    levels, counts = np.unique(values, return_counts=True)
    return levels[np.argmax(counts)] if categorical else values.mean()


def impute(
    table,
    train=None,
    *,
    k=5,
    weights="uniform",
    scale="none",
    min_shared=0,
    aggregate="mean",
    rounded=(),
    categorical=(),
    groups=None,
    train_groups=None,
):
    """Categories are numbers here. `groups` has a label for each row."""
    train, train_groups = (table, groups) if train is None else (train, train_groups)
    unit, categorical = units(train, scale), list(categorical)
    filled = table.copy()
    for i in np.flatnonzero(np.isnan(table).any(axis=1)):
        squares = ((train - table[i]) / unit) ** 2
        squares[:, categorical] = np.sign(squares[:, categorical])
        shared = (~np.isnan(squares)).sum(axis=1)
        keys = np.nansum(squares, axis=1) / np.maximum(shared, 1)
        mates = np.full(len(train), True) if groups is None else train_groups == groups[i]
        enough = (shared > 0) & (shared / max(1, (~np.isnan(table[i])).sum()) >= min_shared)
        for j in np.flatnonzero(np.isnan(table[i])):
            has = ~np.isnan(train[:, j])
            donors = np.flatnonzero(has & mates & enough)
            donors = donors[np.argsort(keys[donors], kind="stable")[:k]]
            if len(donors) == 0:
                pool = has & mates if (has & mates).any() else has
                fill = typical(train[pool, j], j in categorical) if pool.any() else np.nan
            else:
                if weights == "distance" and keys[donors[0]] == 0:
                    donors = donors[keys[donors] == 0]
                equal = weights == "uniform" or keys[donors[0]] == 0
                say = np.ones(len(donors)) if equal else keys[donors] ** -0.5
                if j in categorical:
                    fill = vote(train[donors, j], say)
                elif aggregate == "median":
                    fill = weighted_median(train[donors, j], say)
                else:
                    fill = np.average(train[donors, j], weights=say)
            filled[i, j] = np.round(fill) if j in rounded else fill
    return filled
