"""Rubin's rules. tests/program/test_draws.py also compares them with those of R's mice."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import kinfill


def test_a_case_worked_by_hand():
    # Within, the variance is 2. Between, it is 4/3 of 1. So 2/5 of the total is from the gaps.
    pooled = kinfill.pool([9, 10, 11], [1, 2, 3], df=17)
    df = 1 / (0.4**2 / 2 + 1 / (18 / 20 * 17 * 0.6))
    assert pooled.estimate == [10]
    assert pooled.std_error**2 == pytest.approx([10 / 3])
    assert pooled.df == pytest.approx([df])
    assert pooled.fmi == pytest.approx([(2 / 3 + 2 / (df + 3)) / (1 + 2 / 3)])
    assert pooled.high == pytest.approx(10 + stats.t.ppf(0.975, df) * pooled.std_error)
    assert kinfill.pool([9, 10, 11], [1, 2, 3]).df == pytest.approx([2 / 0.4**2])


def test_draws_that_agree_add_nothing():
    pooled = kinfill.pool([pd.Series({"a": 1, "b": 2})] * 3, [[4, 9]] * 3, level=0.9)
    table = pd.DataFrame(vars(pooled)).set_index("term")
    assert table.low["b"] == pytest.approx(2 - 3 * stats.norm.ppf(0.95))
    assert table.fmi.tolist() == [0, 0]
    assert repr(pooled).splitlines()[1].split()[:3] == ["a", "1", "2"]


def test_terms_are_matched_by_name():
    pooled = kinfill.pool([{"a": 1, "b": 2}, {"b": 2, "a": 1}], [pd.Series({"b": 9, "a": 4})] * 2)
    assert [*pooled.estimate, *pooled.std_error] == [1, 2, 2, 3]


def test_models_of_statsmodels_keep_all_their_terms_and_their_clusters():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=90), "y": rng.integers(3, size=90)})
    several = smf.mnlogit("y ~ x", table).fit(disp=False)
    pooled = kinfill.pool([several] * 2)
    assert pooled.estimate[pooled.term.index("1: x")] == several.params[1]["x"]
    clustered = smf.ols("y ~ x", table).fit(
        cov_type="cluster", cov_kwds={"groups": table.index % 4}
    )
    assert (kinfill.pool([clustered] * 2).df < 3).all()


@pytest.mark.parametrize(
    ("estimates", "variances", "message"),
    [
        ([1], [1], "at least 2"),
        ([1, 2], None, "variances too"),
        ([1, 2], [1, -1], "must be positive"),
        ([[1, 2], [1, 2]], [np.eye(2)] * 2, "one variance"),
        ([pd.Series({"a": 1}), pd.Series({"b": 1})], [1, 1], "differ in their terms"),
    ],
)
def test_refusals(estimates, variances, message):
    with pytest.raises(ValueError, match=message):
        kinfill.pool(estimates, variances)
