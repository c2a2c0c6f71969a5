"""--below-limit and --log."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import kinfill
from harness import NAN, read_csv, refused, run


def amounts(rows=600, columns=5, seed=0):
    """Lognormal, and closely related."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(size=(rows, 1)) + 0.4 * rng.normal(size=(rows, columns))
    return pd.DataFrame(np.exp(3 + logs), columns=[f"x{j}" for j in range(columns)])


def fill(frame, *options, method=None, **how):
    frame.set_axis([f"p{row}" for row in range(len(frame))]).to_csv("in.csv", index_label="name")
    words = ["impute", "in.csv", "out.csv", "--force", "--summary", "run.json", *options]
    result = run(*words, method=method, **how)
    filled = read_csv("out.csv").drop(columns="name")
    return filled, json.loads(Path("run.json").read_text()), result


@pytest.mark.parametrize("softness", [0, 0.4])
def test_low_values_are_filled_better_than_by_the_usual_rules(softness):
    truth = np.log(amounts())
    gaps = truth + softness * np.random.default_rng(1).normal(size=truth.shape) < 2.2
    gaps["x4"] = False  # So that no row is empty, which leaves nothing to do better by.
    seen = truth.mask(gaps)
    filled, summary, _ = fill(np.exp(seen), "--below-limit", "x*")
    ours, *usual = (
        np.sqrt(np.mean((truth - fills).to_numpy()[gaps] ** 2))
        for fills in (np.log(filled), seen.min() - np.log(2), seen.mean() - 1.8 * seen.std())
    )
    assert ours < 0.85 * min(usual)
    assert softness or not (filled.where(gaps) >= np.exp(seen).min()).any(axis=None)
    assert summary["filled_below_limit"] == summary["gaps"] == gaps.to_numpy().sum()
    assert "estimated_error" not in summary


def test_a_cell_s_own_limit_holds_in_every_interface():
    frame = amounts(300, 3)
    limits = np.where(np.arange(300) < 150, 8, 25)
    gaps = frame.x0 < limits
    frame["x0"] = frame.x0.astype(object).mask(gaps, pd.Series(limits).map("<{}".format))
    frame.loc[::9, "x2"] = NAN
    options = ["--below-limit", "x0", "--log", "x*"]
    expected, summary, _ = fill(frame, *options, "--report", "report.html")
    assert (expected.x0[gaps] < limits[gaps]).all()
    assert expected.x0[gaps & (limits == 25)].max() > 15
    assert summary["filled_below_limit"] == gaps.sum()
    assert summary["filled_from_donors"] == 34
    assert "No error can be given" in Path("report.html").read_text()
    assert "--below-limit x0" in refused("impute", "in.csv", "new.csv")

    assert fill(frame, *options, "--isa", "portable", ranks=3)[0].equals(expected)
    run("fit", "in.csv", "m.model", *options, method=None, ranks=2)
    assert fill(frame.iloc[:, ::-1], "--model", "m.model")[0][frame.columns].equals(expected)
    imputer = kinfill.Imputer(below_limit="x0", log="x*").fit(frame)
    assert pickle.loads(pickle.dumps(imputer)).transform(frame).equals(expected)
    assert kinfill.load("m.model").transform(frame).equals(expected)


def test_no_fill_is_negative_or_rounded_over_its_limit():
    frame = amounts(300, 3) / 20
    gaps = frame.x0 < 0.9
    frame["x0"] = frame.x0.astype(object).mask(gaps, "<0.9")
    frame.loc[frame.index[~gaps][0], "x0"] = 0
    assert fill(frame, "--below-limit", "x0")[0].x0[gaps].between(0.01, 0.9).all()
    assert (fill(frame, "--below-limit", "x0", "--round", "x0")[0].x0[gaps] == 0).all()


def test_python_reads_limits_as_the_program_does():
    frame = amounts(60, 2).astype(object).assign(age=["<18", "18"] * 30)
    frame.loc[:3, "x0"] = ["<0,5", "ND", "< 2", "<LOD"]
    expected = fill(frame, "--below-limit", "x0", "--missing", "ND", "--ignore", "age")[0]
    imputer = kinfill.Imputer(below_limit="x0", missing="ND", ignore="age")
    assert imputer.fit_transform(frame).x0.equals(expected.x0)
    assert expected.x0[0] <= 0.5
    frame.loc[0, "x0"] = "<0.5 mg/L"
    with pytest.raises(ValueError, match="mg/L"):
        imputer.fit(frame)
    frame.to_csv("in.csv", index=False)
    assert "mg/L" in refused("impute", "in.csv", "new.csv", "--below-limit", "x0")


def test_a_lone_column_s_fill_is_near_the_mean_of_its_tail():
    values = 20 * norm.ppf((np.arange(2000) + 0.5) / 2000)
    frame = pd.DataFrame({"x": np.where(values < -20, NAN, values)})
    filled = fill(frame, "--below-limit", "x", method="knn")[0]
    assert filled.x[0] == pytest.approx(values[values < -20].mean(), abs=3)


def test_a_run_says_if_gaps_go_with_low_values():
    truth = amounts()
    _, summary, result = fill(truth.mask(truth < 9))
    assert "gaps go with low values" in result.stderr
    assert summary["estimated_error"] is None
    _, summary, result = fill(truth.mask(np.random.default_rng(0).random(truth.shape) < 0.2))
    assert result.stderr == ""
    assert summary["estimated_error"] > 0
    by_rule = truth.assign(x0=truth.x0.mask(truth.x1 < 9))[["x0", "x1"]]
    assert fill(by_rule)[2].stderr == ""


@pytest.mark.parametrize(
    "options", [["-k", 3], ["--auto"], ["--method", "mean"], ["--method", "learned"]]
)
def test_log_gives_the_fills_of_the_logarithms(options):
    frame = amounts(200).mask(np.random.default_rng(0).random((200, 5)) < 0.1)
    expected = np.exp(fill(np.log(frame), *options)[0])
    filled = fill(frame, *options, "--log", "x*", ranks=2)[0]
    assert filled.to_numpy() == pytest.approx(expected, rel=0.05 if "learned" in options else 1e-11)
    assert filled.where(frame.notna()).equals(frame)


def test_log_keeps_typed_values_whole_numbers_and_constants():
    frame = pd.DataFrame({"x": [0.3, 5.1, 7e9, NAN], "n": [1, 10, NAN, 1000], "y": [1, 2, 9, 2.0]})
    assert fill(frame, "--log", "x", "-k", 1, "--columns", "x,y")[0].x[3] == 5.1
    assert fill(frame, "--log", "n", "--method", "mean", "--round", "n")[0].n[2] == 22
    assert fill(frame, "--log", "n")[0].n[2] % 1 == 0
    assert fill(frame, "--log", "x", "--method", "constant", "--fill-value", 2)[0].x[3] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--log", "x"], "column 'x' holds 0, which has no logarithm; add --missing=0"),
        (["--log", "word"], "--log: 'word' is not among the numbers in use"),
        (["--below-limit", "z"], "--below-limit"),
        (["--below-limit", "x", "--transpose"], "does not go with --transpose"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    Path("in.csv").write_text("word,x,y\na,0,1\nb,,2\nc,2,3\n")
    assert message in refused("impute", "in.csv", "out.csv", *options)
