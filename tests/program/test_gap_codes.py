"""Numbers and words that mark gaps stop a run, with a command that puts it right."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from harness import NAN, gappy, impute, read_csv, refused, run, save

ROWS = 400


def answers(rng):
    mood = rng.normal(size=(ROWS, 1))
    return np.clip(np.round(3 + mood + rng.normal(size=(ROWS, 6)) / 2), 1, 5)


def levels(rng):
    return (np.exp(rng.normal(size=(ROWS, 1)) + rng.normal(size=(ROWS, 5)) / 3) * 8).round(2)


def anomalies(rng):
    return (10 * rng.normal(size=(ROWS, 1)) + rng.normal(size=(ROWS, 5))).round(1)


def intensities(rng):
    return np.exp(22 + 2 * rng.normal(size=(ROWS, 1)) + rng.normal(size=(ROWS, 16)) / 2).round()


def vitals(rng):
    return (np.array([120, 70, 32]) * (1 + rng.normal(size=(ROWS, 3)) / 7)).round()


def frame_of(table):
    return pd.DataFrame(table).add_prefix("x")


def suggested(message):
    (line,) = (line for line in message.splitlines() if line.startswith("  kinfill "))
    return shlex.split(line)[1:]


@pytest.mark.parametrize(
    ("make", "codes"),
    [
        (answers, [98, 99]),
        (answers, [-77, -88, -99]),
        (answers, [8, 9]),
        (answers, [8]),
        (answers, [7]),
        (answers, [55, 66, 77, 88]),
        (answers, [95, 99]),
        (answers, [-1, -2, -9]),
        (answers, [777, 888, 999]),
        (levels, [-0.99, -9.99]),
        (levels, [-1]),
        (levels, [9999.9]),
        (anomalies, [-200]),
        (anomalies, [-6999, -888.8]),
        (anomalies, [-999.25, 1e20]),
        (anomalies, [9.96921e36]),
        (intensities, [0]),
        (vitals, [0]),
    ],
)
def test_the_command_of_a_stop_gives_the_fills_of_a_clean_file(make, codes):
    rng = np.random.default_rng(1)
    table = make(rng)
    gaps = rng.random(table.shape) < 0.06
    frame_of(np.where(gaps, NAN, table)).to_csv("clean.csv", index=False)
    coded = np.where(gaps, rng.choice(codes, table.shape), table)
    frame_of(coded).to_csv("in.csv", index=False)
    run("impute", "clean.csv", "expected.csv")

    message = refused("impute", "in.csv", "out.csv")
    assert message.count("stands apart") == len(codes)
    assert message in refused("impute", "in.csv", "out.csv", ranks=3)
    run(*suggested(message))
    pd.testing.assert_frame_equal(read_csv("out.csv"), read_csv("expected.csv"))
    assert impute("--as-is", source="in.csv")["gaps"] == 0


@pytest.mark.parametrize("method", ["learned", "knn", "mean"])
def test_every_method_and_command_stops(method):
    save("in.h5", np.nan_to_num(gappy(), nan=-999))
    for words in [("impute", "in.h5", "out.h5"), ("fit", "in.h5", "m")]:
        assert "-999 stands apart" in refused(*words, "--method", method)
    assert "-999 stands apart" in refused("tune", "in.h5")
    assert run("inspect", "in.h5").stdout.endswith(" --missing=-999\n")


def test_a_code_is_a_gap_only_in_the_columns_where_it_stands_apart():
    rng = np.random.default_rng(2)
    frame = frame_of(answers(rng)).assign(age=rng.integers(20, 102, ROWS))
    frame.loc[:20, ["x0", "age"]] = 99
    frame.to_csv("in.csv", index=False)
    run(*suggested(refused("impute", "in.csv", "out.csv")))
    filled = read_csv("out.csv")
    assert filled["x0"].max() <= 5
    assert filled["age"].equals(frame["age"])


def test_the_training_table_vouches_for_new_rows_and_both_are_checked():
    Path("train.csv").write_text("a,b\n" + "".join(f"{n},{n % 5}\n" for n in range(120)))
    Path("new.csv").write_text("a,b\n" + "1,1\n2,\n99,3\n" * 5)
    run("fit", "train.csv", "m")
    for donors in [("--train", "train.csv"), ("--model", "m")]:
        run("impute", "new.csv", "out.csv", "--force", *donors)
    Path("new.csv").write_text("a,b\n1,-999\n")
    assert "new.csv: -999" in refused("impute", "new.csv", "o.csv", "--model", "m")
    run(*suggested(refused("impute", "new.csv", "o.csv", "--train", "train.csv")))
    assert 0 <= read_csv("o.csv")["b"][0] <= 4


REAL = {
    "counts": lambda rng: rng.poisson(np.exp(rng.normal(size=(ROWS, 20)))),
    "percentages": lambda rng: rng.integers(0, 100, (ROWS, 8)),
    "a scale around zero": lambda rng: answers(rng) - 3,
    "a scale to nine": lambda rng: rng.integers(1, 10, (ROWS, 8)),
    "rain": lambda rng: np.maximum(0, levels(rng) - 8),
    "a clipped sensor": lambda rng: np.where(
        rng.random((ROWS, 80)) < np.linspace(0.1, 0.99, 80),
        NAN,
        np.clip(rng.normal(50, 40, (ROWS, 80)), 0, 100),
    ),
    "capped gains": lambda rng: np.minimum(
        99999,
        rng.choice([0, 0, 0, 0, 0, 0, 1], (ROWS, 1))
        * np.where(rng.random((ROWS, 1)) < 0.3, 1e6, rng.integers(100, 40000, (ROWS, 1))),
    ),
    "prices": lambda rng: rng.choice([9.99, 14.99, 19.99, 29.99, 49.99, 99.99], (ROWS, 3)),
    "two falls": lambda rng: np.r_[rng.uniform(0.8, 9, (ROWS, 1)).round(1), [[-0.9], [-1]]],
    "a few changes": lambda _: np.c_[[31, 111, 91, 122, 52, 142, 23, 17, 87, 45, -10, -1, -2, 68]],
    "distances": lambda rng: rng.integers(8, 18, (15, 15)) * (1 - np.eye(15)),
    "multiples": lambda _: np.outer(np.arange(30), np.arange(1, 40)),
    "huge values": lambda rng: np.r_[levels(rng) * 1e24, [[1.989e30] * 5]],
    "chance in a wide table": lambda rng: rng.normal(size=(5, 20000)).round(1),
}


@pytest.mark.parametrize("kind", REAL)
def test_real_values_do_not_stop_a_run(kind):
    table = REAL[kind](np.random.default_rng(3)).astype(float)
    save("in.h5", table)
    assert impute()["gaps"] == np.isnan(table).sum()


def test_zero_is_real_in_money_and_weak_evidence_is_a_warning():
    rng = np.random.default_rng(5)
    frame = frame_of(REAL["capped gains"](rng)).assign(salary=rng.integers(40000, 120000, ROWS))
    frame.loc[::5, "salary"] = 0
    frame.to_csv("in.csv", index=False)
    (warning,) = run("impute", "in.csv", "out.csv", "--scale", "standard").stderr.splitlines()
    assert warning.endswith("if it marks gaps, add --missing x0=99999")


def test_words_and_codes_stop_a_run_once():
    frame = frame_of(levels(np.random.default_rng(4))).astype(object)
    frame.loc[::3, "x0"] = "refused"
    frame.loc[::7, "x1"] = -999
    frame.loc[::9, "x2"] = "<LOD"
    frame.loc[5, "x2"] = "<0.5"
    frame.to_csv("in.csv", index=False)
    message = refused("impute", "in.csv", "out.csv", ranks=2)
    assert all(each in message for each in ["'refused'", "-999", "'<LOD'", "'<0.5'"])
    run(*suggested(message))
    filled = read_csv("out.csv")
    assert (filled[["x0", "x1"]] > 0).all(axis=None)
    assert filled["x2"].equals(read_csv("in.csv")["x2"])


def test_years_beside_a_name_are_a_header():
    Path("in.csv").write_text("n,1999,2000\n1,745,2666\n2,37737,\n3,21,213\n")
    assert impute(source="in.csv")["columns_used"] == ["n", "1999", "2000"]


def test_a_flag_after_a_number_is_kept_and_the_number_used():
    Path("in.tsv").write_text("geo\t2019\tnow\nA\t125 b\t7 \nB\t124 \t: c\nC\t300 ep\t9 [p]\n")
    run("impute", "in.tsv", "out.tsv", "-k", 1)
    assert Path("out.tsv").read_text() == Path("in.tsv").read_text().replace(": c", "7")


def test_a_column_whose_every_number_has_a_flag_is_used_under_a_header_of_years():
    rows = [f"C{n}\t{n}00.5\t{n}00.5\t{f'{n}00.5 p' if n > 1 else ':'}\n" for n in range(1, 40)]
    Path("in.tsv").write_text("geo\t2018\t2019\t2020\n" + "".join(rows))
    summary = impute(source="in.tsv")
    assert (summary["rows"], summary["columns_used"]) == (39, ["2018", "2019", "2020"])
    assert summary["filled_from_donors"] == 1


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("train", [False, True])
def test_infinities_codes_and_words_make_one_stop(train, ranks):
    clean = frame_of(answers(np.random.default_rng(0))).astype(object)
    dirty = clean.copy()
    for column, (rows, text) in enumerate(
        [([399], "inf"), ([5, 200], "-Inf"), ([7], "1e300"), (range(30), "99"), ([9], "refused")]
    ):
        clean.iloc[rows, column], dirty.iloc[rows, column] = "", text
    for name, frame in [("clean.csv", clean), ("-in.csv", dirty), ("train.csv", dirty)]:
        frame.to_csv(name, index=False)
    options = ("--train", "train.csv") if train else ()
    message = refused("impute", *options, "--", "-in.csv", "out.csv", ranks=ranks)
    assert "line 7, column 'x1' holds -inf" in message
    run(*suggested(message))
    run("impute", "clean.csv", "expected.csv")
    assert Path("out.csv").read_text() == Path("expected.csv").read_text()
    assert "--missing=-inf --missing=1e+300 --missing=inf" in run("inspect", "./-in.csv").stdout


@pytest.mark.parametrize(
    "rows", [["<0.5,1", "2,<LOD"], [f"{digit}e200,1" for digit in range(1, 7)]], ids=str
)
def test_no_command_is_offered_where_none_would_do(rows):
    Path("in.csv").write_text("\n".join(["a,b", *["1.5,2.5"] * 20, *rows]))
    message = refused("impute", "in.csv", "out.csv", ranks=2)
    assert "Mend them" in message
    assert "kinfill impute" not in message


def test_no_command_makes_gaps_of_another_rows_real_values():
    table = answers(np.random.default_rng(0))[:60]
    table[::6, 0], table[:, 1] = 99, 80 + np.arange(60) % 23
    frame_of(table).add_prefix("s", axis=0).T.to_csv("in.csv")
    message = refused("impute", "in.csv", "out.csv", "--transpose")
    assert "99 stands apart from the other values in row x0\nMend them" in message
