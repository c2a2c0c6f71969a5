"""Rubin's rules, which make one result of the same analysis of several draws."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

Vector = NDArray[np.float64]


@dataclass(frozen=True, repr=False, eq=False)
class Pooled:
    """Each field has an entry for each term, so `pandas.DataFrame(vars(pooled))` is a table."""

    term: list[str]
    estimate: Vector
    std_error: Vector
    low: Vector
    high: Vector
    p_value: Vector
    """Two-sided, against a true value of zero."""
    df: Vector
    """Barnard and Rubin's degrees of freedom."""
    fmi: Vector
    """The fraction of information that is missing."""

    def __repr__(self) -> str:
        width = max(map(len, self.term))
        names = [field.name for field in fields(self)[1:]]
        lines = [" " * width + "".join(f"{name:>11}" for name in names)]
        for i, term in enumerate(self.term):
            figures = (f"{getattr(self, name)[i]:>11.4g}" for name in names)
            lines.append(term.ljust(width) + "".join(figures))
        return "\n".join(lines)


def _by_term(values: Any) -> dict[str, float]:
    """A dict, a pandas Series or a DataFrame names its terms. Others are numbered."""
    if hasattr(values, "columns"):
        return {f"{j}: {i}": value for j in values for i, value in values[j].items()}
    pairs = values.items() if hasattr(values, "items") else enumerate(np.ravel(values))
    return {str(term): value for term, value in pairs}


def _table(items: Iterable[Any], terms: list[str]) -> Vector:
    """A row for each draw. Where an item has no names, it is taken to be in the terms' order."""
    rows = []
    for item in items:
        named = _by_term(item)
        if len(named) != len(terms) or (hasattr(item, "items") and set(named) != set(terms)):
            raise ValueError(
                "Each draw needs one estimate and one variance for each term. The analyses may"
                " differ in their terms if a rare level is only in some draws."
            )
        rows.append(
            [named[term] for term in terms] if hasattr(item, "items") else [*named.values()]
        )
    return np.array(rows, dtype=np.float64)


def _residual_df(model: Any) -> float:
    """A fit with clustered errors has fewer for inference."""
    return float(getattr(model, "df_resid_inference", None) or getattr(model, "df_resid", np.inf))


def pool(
    estimates: Iterable[Any],
    variances: Iterable[ArrayLike] | None = None,
    *,
    df: float | None = None,
    level: float = 0.95,
) -> Pooled:
    """Pools the same analysis of each of several draws.

    Parameters
    ----------
    estimates : one item for each draw
        Fitted models of statsmodels, or else numbers or vectors of them.
    variances : one item for each draw
        For numbers and vectors: the squares of their standard errors.
    df : float
        The analysis's residual degrees of freedom on a complete table. By default the models' own,
        or else infinite.
    level : float, default=0.95
        Of the confidence intervals.
    """
    given = list(estimates)
    draws = len(given)
    if draws < 2:
        raise ValueError(f"Pooling takes the analyses of at least 2 draws, not {draws}.")
    if variances is None:
        if not all(hasattr(model, "params") and hasattr(model, "bse") for model in given):
            raise ValueError("Give the estimates' variances too, or fitted models of statsmodels.")
        if df is None:
            df = min(map(_residual_df, given))
        variances = [model.bse**2 for model in given]
        given = [model.params for model in given]
    df = np.inf if df is None else df
    if not (df > 0 and 0 < level < 1):
        raise ValueError("df must be positive, and level between 0 and 1.")
    terms = list(_by_term(given[0]))
    values, squares = _table(given, terms), _table(variances, terms)
    if len(squares) != draws or (squares <= 0).any():
        raise ValueError("Each draw needs its variances, and they must be positive.")

    estimate = values.mean(axis=0)
    between = (1 + 1 / draws) * values.var(axis=0, ddof=1)
    total = squares.mean(axis=0) + between
    with np.errstate(divide="ignore", invalid="ignore"):
        share = between / total
        observed = (1 - 2 / (df + 3)) * df * (1 - share)
        pooled_df = 1 / (share**2 / (draws - 1) + 1 / observed)
        error = np.sqrt(total)
        p_value = 2 * stats.t.sf(np.abs(estimate) / error, pooled_df)
    reach = stats.t.ppf((1 + level) / 2, pooled_df) * error
    fmi = share + (1 - share) * 2 / (pooled_df + 3)
    return Pooled(
        terms, estimate, error, estimate - reach, estimate + reach, p_value, pooled_df, fmi
    )
