"""Each option against the reference, alone and in seeded combinations."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import reference
from harness import NAN, gappy, impute, load, read_csv, refused, run, save

NUMBERS = ["a", "b", "c", "count", "far"]
COLOURS = np.array(["None", "blue", "red, dark"])


def survey(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(gappy(rows, 5, 0.25, seed) * [1, 3, 10, 5, 1000], columns=NUMBERS)
    frame["colour"] = np.where(rng.random(rows) < 0.2, None, rng.choice(COLOURS, rows))
    frame["site"] = rng.choice(["n", "s", "tiny", ""], rows, p=[0.5, 0.42, 0.03, 0.05])
    frame["name"] = [f"row {i}" for i in range(rows)]
    return frame


CHOICES = {
    "k": [1, 4, 30],
    "weights": ["distance"],
    "scale": ["standard", "minmax", "robust"],
    "min_shared": [0.5, 1],
    "aggregate": ["median"],
    "round": ["count"],
    "categorical": ["colour"],
    "group_by": ["site"],
    "ignore": ["far"],
    "columns": ["a,1-3"],
    "missing": ["b=-99"],
    "train": ["train.csv"],
}


def check(options, ranks):
    frame, train = survey(150, 1), survey(200, 2)
    for name, each in [("in.csv", frame), ("train.csv", train.iloc[:, ::-1])]:
        each.fillna({"b": -99} if "missing" in options else {}).to_csv(name, index=False)
    words = [
        f"--{'neighbors' if name == 'k' else name.replace('_', '-')}={value}"
        for name, value in options.items()
    ]
    run("impute", "in.csv", "out.csv", *words, "--indicator", "flags.csv", ranks=ranks)

    used = NUMBERS[: 4 if {"ignore", "columns"} & set(options) else 5]
    used += ["colour"] * ("categorical" in options)

    def numbers(each):
        codes = each["colour"].map({colour: i for i, colour in enumerate(COLOURS)})
        return each.assign(colour=codes)[used].to_numpy(float)

    expected = reference.impute(
        numbers(frame),
        numbers(train) if "train" in options else None,
        rounded=[3] * ("round" in options),
        categorical=[len(used) - 1] * ("categorical" in options),
        groups=frame["site"].to_numpy() if "group_by" in options else None,
        train_groups=train["site"].to_numpy(),
        **{name: options[name] for name in list(CHOICES)[:5] if name in options},
    )
    output = read_csv("out.csv", keep_default_na=False, na_values=[""])
    np.testing.assert_allclose(numbers(output), expected, rtol=1e-11, atol=1e-13)
    before, after = (read_csv(name, dtype=str, na_filter=False) for name in ["in.csv", "out.csv"])
    assert (before != after).equals(read_csv("flags.csv") == 1)
    assert not (before != after).drop(columns=used).any(axis=None)


@pytest.mark.parametrize(
    ("name", "value"), [(name, value) for name in CHOICES for value in CHOICES[name]]
)
def test_alone(name, value):
    check({name: value}, None)


@pytest.mark.parametrize("seed", range(24))
def test_together(seed):
    rng = np.random.default_rng(seed)
    options = {
        name: values[rng.integers(len(values))]
        for name, values in CHOICES.items()
        if rng.random() < 0.5
    }
    check(options, [None, 3][seed % 2])


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("output", ["out.csv", "out.h5"])
def test_transposed_with_a_training_table_in_another_order(output, ranks):
    table, train = gappy(30, 40), gappy(25, 40, seed=1)
    table[:, 2], train[:, 2] = np.sign(table[:, 2]), np.sign(train[:, 2])
    genes = [f"g{i}" for i in range(40)]
    pd.DataFrame(table.T, genes).add_prefix("LFQ ").assign(n=1).fillna(0).to_csv("in.csv")
    pd.DataFrame(train.T, genes).add_prefix("LFQ x").iloc[::-1].to_csv("train.csv")
    words = ["--transpose", "--columns", "LFQ.*", "--missing", 0, "--train", "train.csv"]
    run("impute", "in.csv", output, *words, "--categorical", "g2", "--round", 5, ranks=ranks)
    filled = load() if output == "out.h5" else read_csv(output, index_col=0).to_numpy()
    expected = reference.impute(table, train, categorical=[2], rounded=[5])
    np.testing.assert_allclose(filled[:, :-1].T, expected, atol=1e-14)


@pytest.mark.parametrize("ranks", [None, 3])
def test_every_fill_can_be_audited(ranks):
    table = gappy(60, 4)
    table[5], table[7] = NAN, table[np.isnan(table).any(axis=1)][-1]
    save("in.h5", table)
    words = ["--weights", "distance", "--donors", "donors.csv", "--indicator", "flags.h5"]
    impute(*words, ranks=ranks)
    assert (load("flags.h5") == np.isnan(table)).all()
    fills = read_csv("donors.csv").groupby(["row", "column"], sort=False)
    assert list(fills.groups) == [tuple(gap) for gap in np.argwhere(np.isnan(table))]
    for (row, column), lines in fills:
        assert (lines["fill"] == load()[row, column]).all()
        if row == 5:
            assert lines["donor_row"].isna().tolist() == [True]
            continue
        donors = table[lines["donor_row"].astype(int)]
        distances = np.sqrt(4 * np.nanmean((donors - table[row]) ** 2, axis=1))
        assert lines["donor_value"].tolist() == donors[:, column].tolist()
        np.testing.assert_allclose(lines["distance"], distances)
        squares = (donors[:, column] - load()[row, column]) ** 2
        np.testing.assert_allclose(lines["spread"] ** 2, np.average(squares, weights=1 / distances))


def test_a_constant_column_is_harmless_to_any_scale():
    save("in.h5", np.c_[gappy(), np.full(300, 0.1)])
    for scale in ["standard", "minmax", "robust"]:
        impute("--scale", scale)
        assert np.isfinite(load()).all()


def test_codes_keep_their_digits():
    big = 2**60
    Path("in.csv").write_text(
        f"x,zip,who\n1,02208,{big}\n2,?,{big}\n1.9,None,{big + 1}\n3,,{big + 1}\n"
    )
    run("impute", "in.csv", "out.csv", "--categorical", "zip", "--group-by", "who")
    assert read_csv("out.csv", dtype=str, na_filter=False)["zip"].tolist() == (
        ["02208"] * 2 + ["None"] * 2
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--ignore", "nope"), "no column matches 'nope'; there are 3"),
        (("--columns", "3"), "no column matches '3'"),
        (("--ignore", "1"), "is the name of column 2 and the number of another"),
        (("--ignore", "*"), "no column of numbers in use"),
        (("--group-by", "a,b"), "takes one column"),
        (("--min-shared", 2), "from 0 to 1"),
        (("--donors", "d.h5"), "plain text"),
        (("--indicator", "in.csv"), "same file"),
        (("--indicator", "x.csv", "--donors", "x.csv"), "same file"),
        (("--dataset", "X"), "is a text file"),
        (("--train", "fewer.csv"), "has no column b; rename it, or add --ignore b"),
        (("--train", "words.csv"), "column 'b' is numbers in in.csv, but not in words.csv"),
    ],
)
def test_refusals(words, cause):
    Path("in.csv").write_text("a,b,1\n1,2,3\n4,,6\n")
    Path("fewer.csv").write_text("a,1\n1,3\n")
    Path("words.csv").write_text("a,b,1\n1,x,3\n")
    assert cause in refused("impute", "in.csv", "out.csv", *words)


def test_too_many_levels_are_refused():
    with h5py.File("in.h5", "w") as file:
        file["X"] = np.arange(2_000_004.0).reshape(-1, 2)
    assert "limit is 1000000" in refused("impute", "in.h5", "out.h5", "--categorical", 0, ranks=2)


def test_hints_give_the_option_to_add():
    frame = pd.DataFrame(gappy(100, 3) * [1, 1, 50], columns=["a", "b c", "wide"])
    frame.assign(PatientId=np.arange(100)).to_csv("in.csv", index=False)
    warnings = run("impute", "in.csv", "out.csv", "--quiet", ranks=2).stderr.splitlines()
    options = ["--ignore PatientId", "--scale standard"]
    assert [line.split(" add ")[-1] for line in warnings] == options

    listing = run("inspect", "in.csv", ranks=2).stdout.splitlines()
    assert listing[-1].strip() == "kinfill impute in.csv filled-in.csv"
    assert ["3", "PatientId", "id", "0", "0", "99"] in [line.split() for line in listing]
    assert run(*listing[-1].split()[1:], "--quiet", "--fill-all", method=None).stderr == ""


@pytest.mark.parametrize("scale", ["standard", "minmax", "robust"])
def test_a_scale_does_not_depend_on_a_columns_distance_from_zero(scale):
    table = gappy(40, 3, seed=5)
    table[:, 0] = np.arange(40) < (20 if scale == "standard" else 10)
    save("near.h5", table)
    impute("--scale", scale, "--donors", "near.csv", source="near.h5")
    table[:, 0] += 2**52
    save("in.h5", table)
    impute("--scale", scale, "--donors", "far.csv", ranks=2)
    np.testing.assert_allclose(read_csv("far.csv").iloc[:, 2:], read_csv("near.csv").iloc[:, 2:])


def test_an_ignored_column_may_be_in_the_training_table_alone():
    Path("train.csv").write_text("a,y,b\n1,0,10\n5,1,50\n")
    Path("new.csv").write_text("a,b\n4,\n")
    words = ["impute", "new.csv", "out.csv", "--train", "train.csv", "-k", 1, "--ignore"]
    assert "no column matches 'z'" in refused(*words, "z")
    run(*words, "y")
    assert Path("out.csv").read_text() == "a,b\n4,50\n"
