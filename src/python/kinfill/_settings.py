"""An imputer's parameters, checked."""

import math
import os
import sys
from numbers import Integral, Real
from typing import Any

import numpy as np

from kinfill import _core

Options = dict[str, float | str]


def _require(holds: object, name: str, wanted: str, value: object) -> None:
    if not holds:
        raise ValueError(f"The '{name}' parameter must be {wanted}. Got {value!r}.")


def _choose(name: str, value: object, otherwise: str = "") -> str:
    choices = _core.choices(name)
    wanted = f"one of {', '.join(map(repr, choices))}{otherwise}"
    _require(isinstance(value, str) and value in choices, name, wanted, value)
    return str(value)


def _fraction(name: str, value: Any) -> float:
    _require(isinstance(value, Real) and 0 <= float(value) <= 1, name, "from 0 to 1", value)
    return float(value)


def means_nan(missing_values: object) -> bool:
    """None and pandas.NA become NaN in an array of floats."""
    if isinstance(missing_values, Real):
        return math.isnan(missing_values)
    return missing_values is None or missing_values is getattr(
        sys.modules.get("pandas"), "NA", None
    )


def marker_of(missing_values: Any) -> float | None:
    """The number that stands for a gap; None if that is NaN."""
    if means_nan(missing_values):
        return None
    _require(
        isinstance(missing_values, Real), "missing_values", "a number, None or NA", missing_values
    )
    return float(missing_values)


def threads_of(n_jobs: int | None) -> int:
    """Negative numbers count back from all the CPUs, as in joblib."""
    if n_jobs is None:
        return _core.default_threads()
    _require(isinstance(n_jobs, Integral) and n_jobs != 0, "n_jobs", "None or an int but 0", n_jobs)
    cpus = len(os.sched_getaffinity(0))
    return min(int(n_jobs), cpus) if n_jobs > 0 else max(1, cpus + 1 + int(n_jobs))


def options_of(imputer: Any) -> Options:
    """What the index is built for. With a callable metric, the core gives only the means."""
    k, weights, metric = imputer.n_neighbors, imputer.weights, imputer.metric
    _require(isinstance(k, Integral) and int(k) >= 1, "n_neighbors", "an int of at least 1", k)
    _require(
        callable(metric) or metric == "nan_euclidean",
        "metric",
        "'nan_euclidean' or a callable",
        metric,
    )
    for name in ["copy", "add_indicator", "keep_empty_features"]:
        flag = getattr(imputer, name)
        _require(isinstance(flag, bool | np.bool_), name, "True or False", flag)
    plain_weights = "uniform" if weights is None or callable(weights) else weights
    options: Options = {
        "neighbors": min(int(k), sys.maxsize),
        "weights": _choose("weights", plain_weights, " or a callable"),
        "scale": _choose("scale", imputer.scale or "none"),
        "min_shared": _fraction("min_shared", imputer.min_shared),
        "aggregate": _choose("aggregate", imputer.aggregate),
        "regression": _fraction("regression", imputer.regression),
    }
    if callable(metric) and (options["scale"] != "none" or options["min_shared"] != 0):
        raise ValueError("scale and min_shared do not apply to a callable metric.")
    is_plain = options["aggregate"] == "mean" and options["regression"] == 0
    if (callable(metric) or callable(weights)) and not is_plain:
        raise ValueError(
            "A callable metric or callable weights need aggregate='mean' and regression=0."
        )
    return {"method": "mean"} if callable(metric) else options
