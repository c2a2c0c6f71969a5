"""The methods iterative, random-sample and end-of-distribution."""

import pickle
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

import kinfill
from harness import NAN, gappy, impute, load, patients, read_csv, refused, run, same_bits, save


def related(rows, columns, rate=0.2, seed=0):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, columns))
    return table + 0.3 * gappy(rows, columns, rate, seed + 1)


def with_odd_columns(table):
    table[:, 1] = np.where(np.isnan(table[:, 1]), NAN, 7)
    table[:, 2] = NAN
    table[:, 3] = 2 * table[:, 0]
    return table


TABLES = {
    "usual": related(400, 7),
    "settles early": related(300, 5, 0.02) + 20,
    "unlike units": related(400, 6) * np.logspace(-3, 4, 6) + np.logspace(4, 0, 6),
    "more columns than rows": related(12, 20),
    "odd columns": with_odd_columns(related(200, 6)),
    "one column": related(20, 1),
}


@pytest.mark.parametrize("name", TABLES)
def test_iterative_is_scikit_learn_s_on_any_ranks(name):
    table, new = TABLES[name], TABLES[name][::-1][:10].copy()
    new[np.random.default_rng(0).random(new.shape) < 0.3] = NAN
    used = ~np.isnan(table).all(axis=0)
    with warnings.catch_warnings(action="ignore"):
        theirs = IterativeImputer().fit(table)
        expected = theirs.transform(np.vstack([table, new]))
    options = ["--method", "iterative", "--fill-all", "--as-is"]
    save("in.h5", table)
    save("new.h5", new)
    impute(*options)
    own = load()
    impute(*options, "--threads", 1, ranks=3)
    assert same_bits(load(), own)
    run("fit", "in.h5", "m.model", *options)
    impute("--model", "m.model", source="new.h5")
    misses = np.vstack([own, load()])[:, used] - expected
    assert (np.abs(misses) <= 1e-5 * expected.std(axis=0) + 1e-12).all()
    assert same_bits(kinfill.Imputer(method="iterative", as_is=True).fit_transform(table), own)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (gappy(3, 513), [], "up to 512 columns"),
        (gappy(20, 3) * 1e120, [], "up to 1e+100"),
        (gappy(20, 3).round(), ["--group-by", 0], "one group to another"),
    ],
)
def test_what_iterative_refuses(table, options, message):
    save("in.h5", table)
    assert message in refused("impute", "in.h5", "o.h5", "--method", "iterative", *options)


def test_random_sample_picks_observed_values_by_the_seed_alone():
    frame = patients(2000)
    frame["weight"] += 100 * frame.ward.fillna(0).astype(float)
    frame.to_csv("in.csv", index=False)
    options = ["--method", "random-sample", "--categorical", "site", "--group-by", "ward"]

    def filled(*words, **how):
        run("impute", "in.csv", "out.csv", "--force", *words, **how)
        return read_csv("out.csv")

    expected, given = filled(*options, "--seed", 3), read_csv("in.csv")
    for _, group in given.groupby("ward", dropna=False):
        for name in ["weight", "site"]:
            assert expected[name][group.index].isin(group[name].dropna()).all()
    assert expected.age[given.age.isna()].std() == pytest.approx(given.age.std(), rel=0.15)
    assert not filled(*options).equals(expected)
    assert filled(*options, "--seed", 3, "--report", "r.html", ranks=3).equals(expected)
    run("fit", "in.csv", "m.model", *options, "--seed", 3)
    assert filled("--model", "m.model").equals(expected)
    imputer = kinfill.Imputer(method="random-sample", categorical="site", group_by="ward", seed=3)
    again = pickle.loads(pickle.dumps(imputer.fit(frame)))
    assert again.transform(frame).weight.equals(expected.weight)


@pytest.mark.parametrize("ranks", [None, 3])
def test_end_of_distribution(ranks):
    frame = pd.DataFrame(gappy(60, 2) + 5, columns=["a", "b"]).assign(group=["x", "y", "z"] * 20)
    frame.to_csv("in.csv", index=False)
    for options, by in [((), [0] * 60), (("--group-by", "group"), frame.group)]:
        words = ["impute", "in.csv", "out.csv", "--force", "--method", "end-of-distribution"]
        run(*words, *options, ranks=ranks)
        groups = frame[["a", "b"]].groupby(by)
        expected = frame[["a", "b"]].fillna(groups.transform("mean") + 3 * groups.transform("std"))
        np.testing.assert_allclose(read_csv("out.csv")[["a", "b"]], expected, rtol=1e-14)


@pytest.mark.parametrize("method", ["learned", "knn", "iterative"])
def test_they_are_in_the_report_s_comparison(method):
    save("in.h5", related(500, 6))

    def errors(**how):
        impute("--method", method, "--report", "r.html", **how)
        rows = re.findall(r"--method ([\w-]+)</code></td><td>([\d.]+)", Path("r.html").read_text())
        return {name: float(error) for name, error in rows}

    found = errors()
    assert found["iterative"] < 0.6
    assert found["random-sample"] == pytest.approx(np.sqrt(2), rel=0.1)
    assert found["end-of-distribution"] == pytest.approx(np.sqrt(10), rel=0.1)
    assert errors(ranks=2) == found
