from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from harness import NAN, gappy, impute, load, read_csv, refused, run, same_bits, save


def linear(rows, columns=8, seed=0):
    rng = np.random.default_rng(seed)
    return 5 + rng.normal(size=(rows, columns)) @ rng.normal(size=(columns, columns))


def test_it_is_least_squares_on_the_observed_columns():
    train = linear(5000)
    table = np.where(np.isnan(gappy(100, 8, 0.3)), NAN, train[:100])
    save("in.h5", table)
    save("train.h5", train)
    impute("--train", "train.h5", "--regression", 1)
    for row, filled in zip(table, load(), strict=True):
        gaps = np.isnan(row)
        slopes = np.linalg.lstsq(np.c_[np.ones(5000), train[:, ~gaps]], train[:, gaps])[0]
        np.testing.assert_allclose(filled[gaps], np.r_[1, row[~gaps]] @ slopes, atol=0.02)


def test_a_share_lies_between_the_donors_and_the_regression():
    save("in.h5", np.where(np.isnan(gappy(400, 8)), NAN, linear(400)))
    filled = {}
    for share in [0, 0.25, 1]:
        assert impute("--regression", share)["regression"] == share
        filled[share] = load()
    gaps = np.isnan(load("in.h5"))
    assert same_bits(filled[0.25][gaps], (0.75 * filled[0] + 0.25 * filled[1])[gaps])
    assert (filled[0] != filled[1])[gaps].all()


@pytest.mark.parametrize(("rows", "columns"), [(40_000, 5), (300, 200)])
def test_the_same_bits_on_any_layout(rows, columns):
    save("in.h5", np.where(np.isnan(gappy(rows, columns)), NAN, linear(rows, columns)))
    impute("--regression", 0.5, "--threads", 1, "--isa", "portable")
    expected = load()
    impute("--regression", 0.5, ranks=3)
    assert same_bits(load(), expected)


def test_categories_are_voted_and_the_ledger_has_the_whole_fill():
    frame = pd.DataFrame(np.where(np.isnan(gappy(300, 4)), NAN, linear(300, 4)), columns=[*"abcd"])
    frame.assign(d=frame["d"].round()).to_csv("in.csv", index=False)
    words = ["--categorical", "d", "--round", "c"]
    run("impute", "in.csv", "plain.csv", *words)
    run("impute", "in.csv", "out.csv", *words, "--regression", 0.5, "--donors", "donors.csv")
    filled, fills = read_csv("out.csv"), read_csv("donors.csv")
    assert filled["d"].equals(read_csv("plain.csv")["d"])
    assert (filled["c"][frame["c"].isna()] % 1 == 0).all()
    cells = [filled.at[row, column] for row, column in fills[["row", "column"]].to_numpy()]
    assert fills["fill"].tolist() == cells


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--regression", 50), "from 0 to 1"),
        (("--regression", 1, "--group-by", "g"), "from one group to another"),
        (("--regression", 1, "--method", "mean"), "--regression does not go with --method mean"),
    ],
)
def test_refusals(words, cause):
    Path("in.csv").write_text("a,b,g\n1,2,x\n3,,y\n")
    assert cause in refused("impute", "in.csv", "out.csv", *words, ranks=2)


def test_too_wide_a_table_is_refused():
    save("in.h5", gappy(3, 65_537))
    assert "up to 65536 columns" in refused("impute", "in.h5", "out.h5", "--regression", 0.5)
