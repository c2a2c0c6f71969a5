import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from harness import NAN, gappy, impute, load, read_csv, refused, run, same_bits, save


def related(rows=1500, seed=0):
    """Columns that follow two causes, and one of pure noise that swamps them unless scaled."""
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(rows, 2)) @ rng.normal(size=(2, 6)) + 0.1 * rng.normal(size=(rows, 6))
    return np.c_[table, 1000 * rng.normal(size=rows)]


def punch(table, rate=0.1):
    return np.where(np.random.default_rng(9).random(table.shape) < rate, NAN, table)


def tune(*options, source="in.h5", **how):
    printed = run("tune", source, "--summary", "tuned.json", *options, **how).stdout
    return json.loads(Path("tuned.json").read_text()) | {"printed": printed}


def test_the_reported_errors_are_those_of_the_real_gaps():
    truth = related(4000)
    save("in.h5", punch(truth))
    found = tune()

    def error(*options):
        impute(*options)
        misses = ((load() - truth) / truth.std(axis=0))[np.isnan(punch(truth))]
        return np.sqrt(np.mean(misses**2))

    assert error("--method", "mean") == pytest.approx(found["baselines"][0]["error"], rel=0.1)
    assert error() == pytest.approx(found["defaults"]["error"], rel=0.1)
    assert error("--auto") == pytest.approx(found["best"]["error"], rel=0.1)
    floor = np.sqrt(1 / 7)  # No method can foresee the column of noise.
    assert found["best"]["error"] < 1.12 * floor < found["defaults"]["error"]

    command = shlex.split(found["printed"].splitlines()[-1])
    run(*command[1:])
    assert same_bits(load(command[3]), load())


def test_the_same_findings_on_any_ranks():
    frame = pd.DataFrame(punch(related())).add_prefix("c")
    frame = frame.assign(sign=np.sign(frame["c0"]), half=np.arange(1500) % 2)
    frame.to_csv("in.csv", index=False)
    options = ["--categorical", "sign", "--group-by", "half"]
    one, three = (tune(*options, source="in.csv", ranks=ranks) for ranks in [None, 3])
    for field in ["best", "defaults", "baselines", "curve", "by_column", "command"]:
        assert one[field] == three[field]
    assert 0.9 < one["best"]["share_right"] <= 1
    assert tune(*options, "--seed", 2, source="in.csv")["best"] != one["best"]


@pytest.mark.parametrize("options", [(), ("--train", "in.h5")])
@pytest.mark.parametrize("copies", [0, 300])
def test_a_row_never_lends_to_itself_or_its_copy(copies, options):
    table = gappy(2000)
    save("in.h5", np.r_[table, table[:copies]])
    found = tune(*options)
    assert found["curve"][0]["neighbors"] == 1
    assert found["curve"][0]["error"] > 1.3  # Noise: two draws differ by the root of two.
    assert found["best"]["neighbors"] >= 20


def test_the_mean_has_not_seen_the_hidden_cell():
    save("in.h5", np.c_[gappy(3000, 3, 0.02), np.arange(3000) // 3])
    found = tune("--group-by", 3)
    assert found["baselines"][0]["error"] == pytest.approx(np.sqrt(1 + 1 / 2), rel=0.06)


def test_columns_count_by_their_real_gaps():
    table = related()
    table[np.arange(6), np.arange(6)] = table[::3, 6] = NAN
    save("in.h5", table)
    assert tune()["best"]["error"] > 0.9


def test_a_regression_is_chosen_where_it_helps():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(600, 12)) @ rng.normal(size=(12, 24)) + rng.normal(size=(600, 24))
    save("in.h5", punch(truth))
    found, plain = tune(), tune("--regression", 0)
    assert found["best"]["regression"] >= 0.8
    assert found["best"]["error"] < 0.7 * plain["best"]["error"]
    assert found["knn_alone"] == plain["best"]
    assert "knn_alone" not in plain
    assert all(tune(ranks=3)[field] == found[field] for field in ["best", "curve"])

    impute("--auto", "--report", "report.html")
    misses = ((load() - truth) / truth.std(axis=0))[np.isnan(punch(truth))]
    assert np.sqrt(np.mean(misses**2)) == pytest.approx(found["best"]["error"], rel=0.05)
    assert f"with {found['best']['regression']:.0%} regression" in Path("report.html").read_text()
    expected = load()
    command = shlex.split(found["printed"].splitlines()[-1])
    run(*command[1:])
    assert same_bits(load(command[3]), expected)
    assert tune("--aggregate", "median")["best"]["regression"] == 0


def test_no_regression_is_chosen_for_a_curve():
    angle = np.random.default_rng(0).uniform(0, 7, size=(2000, 1))
    save("in.h5", punch(np.sin(angle * np.arange(1, 7))))
    assert tune()["best"]["regression"] == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_regression_does_not_spoil_the_small_cells_of_a_skewed_table(seed):
    rng = np.random.default_rng(seed)
    truth = np.exp(2 * rng.normal(size=(2000, 1)) + 0.3 * rng.normal(size=(2000, 8)))
    save("in.h5", punch(truth))
    assert "logarithms" in run("impute", "in.h5", "out.h5", "--auto").stderr
    assert np.mean(abs(np.log10(load() / truth))[np.isnan(punch(truth))] > 1) < 0.003


def test_the_standard_error_is_that_of_noise():
    save("in.h5", gappy(4000, 6))
    found = tune()
    expected = np.sqrt(1 / (2 * found["held_out_cells"]))
    assert found["baselines"][0]["standard_error"] == pytest.approx(expected, rel=0.35)


def test_a_baseline_is_not_misled_by_rows_that_alternate():
    save("in.h5", punch(np.c_[gappy(2000, 3, 0), np.arange(2000) % 2]))
    assert tune("--categorical", 3)["baselines"][2]["share_right"] == pytest.approx(0.5, abs=0.1)


def test_a_regression_has_not_seen_the_hidden_cell():
    save("in.h5", gappy(80, 60, 0.02))
    assert tune("--regression", 1)["best"]["error"] > 0.99


def test_given_settings_are_held():
    save("in.h5", punch(related()))
    best = tune("-k", 6, "--scale", "none")["best"]
    assert (best["neighbors"], best["scale"]) == (6, "none")
    summary = impute("--auto", "--weights", "uniform", "--min-shared", 0.3)
    assert (summary["weights"], summary["min_shared"]) == ("uniform", 0.3)
    assert summary["scale"] == summary["tuning"]["best"]["scale"] != "none"


@pytest.mark.parametrize("table", [[[1.0, NAN]], [[1.0], [NAN]], np.ones((5, 3)), np.ones((0, 2))])
def test_a_table_with_little_to_hide_keeps_the_defaults(table):
    save("in.h5", np.array(table))
    summary = impute("--auto", "--report", "report.html", ranks=2)
    assert (summary["neighbors"], summary["scale"]) == (5, "none")
    assert not re.search(r"\b(nan|inf)\b", Path("report.html").read_text())


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("method", ["mean", "median", "most-frequent"])
def test_baselines(method, grouped, ranks):
    frame, train = (
        pd.DataFrame(gappy(200, 3, seed=seed).round(1)).add_prefix("c").assign(g=np.arange(200) % 3)
        for seed in [0, 1]
    )
    frame.to_csv("in.csv", index=False)
    train.to_csv("train.csv", index=False)
    words = ["--method", method, "--train", "train.csv", *["--group-by", "g"] * grouped]
    run("impute", "in.csv", "out.csv", *words, ranks=ranks)
    statistic = (lambda column: column.mode().min()) if method == "most-frequent" else method
    values = train.groupby(train["g"] * grouped).agg(statistic).loc[frame["g"] * grouped]
    expected = frame.fillna(values.reset_index(drop=True))
    np.testing.assert_allclose(read_csv("out.csv"), expected, rtol=1e-13, atol=1e-16)


def test_a_constant():
    save("in.h5", np.c_[gappy(), np.full(300, NAN)])
    impute("--method", "constant", "--fill-value=-2.5")
    assert same_bits(load(), np.nan_to_num(load("in.h5"), nan=-2.5))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--method", "mean", "-k", 3), "--neighbors does not go with --method mean"),
        (("--method", "median", "--auto"), "--auto does not go"),
        (("--fill-value", 3), "--fill-value does not go with --method knn"),
        (("--report", "notes.html"), "--force"),
        (("--report", "in.h5"), "same file"),
    ],
)
def test_refusals(words, cause):
    save("in.h5", gappy())
    Path("notes.html").write_text("<p>mine")
    assert cause in refused("impute", "in.h5", "out.h5", *words)
