"""--draws and --intervals, and the same from Python."""

import os
import pickle
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import kinfill
from harness import (
    NAN,
    ROOT,
    gappy,
    load,
    patients,
    read_csv,
    refused,
    run,
    same_bits,
    save,
    start,
    wait_for,
)


def draw(*options, draws=3, source="in.csv", **how):
    """The text of each draw, and last that of the intervals."""
    words = ["impute", source, "d{}.csv", "--force", "--draws", draws, "--intervals", "i.csv"]
    run(*words, *options, method=None, **how)
    return [Path(f"d{m + 1}.csv").read_text() for m in range(draws)] + [Path("i.csv").read_text()]


def fitted(frame, **options):
    return kinfill.Imputer(as_is=True, **options).fit(frame)


def hide(frame, rate, seed=1):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < rate)


def covered(intervals, truth):
    values = truth.to_numpy()[intervals.row, truth.columns.get_indexer(intervals.column)]
    return (intervals.low <= values) & (values <= intervals.high)


def test_draws_are_valid_and_the_same_on_any_layout_and_interface():
    frame = patients(300)
    frame.to_csv("in.csv", index=False)
    expected = draw("--fill-all")
    assert len(set(expected)) == 4
    assert not list(Path().glob("*.kinfill"))
    given = read_csv("in.csv")
    for m in (1, 2, 3):
        drawn = read_csv(f"d{m}.csv")
        assert drawn.notna().all(axis=None)
        assert (drawn == given)[given.notna()].all(axis=None)
        assert drawn.weight.between(given.weight.min(), given.weight.max()).all()
        assert drawn.age.dtype == np.int64
        for name in ["ward", "site", "smoker", "dose"]:
            assert set(drawn[name]) == set(given[name].dropna())

    assert draw("--fill-all", "--isa", "portable", "--threads", 1, ranks=3) == expected
    assert draw("--fill-all", draws=1)[0] == expected[0]
    assert draw("--fill-all", "--seed", 2, draws=1)[0] != expected[0]
    run("fit", "in.csv", "m.model", "--fill-all", method=None)
    assert draw("--model", "m.model") == expected

    imputer = pickle.loads(pickle.dumps(kinfill.Imputer().fit(frame)))
    for m, drawn in enumerate(imputer.draw(frame, 3)):
        assert (drawn.dtypes == frame.dtypes).all()
        assert drawn.to_csv(index=False) == read_csv(f"d{m + 1}.csv").to_csv(index=False)
    ours, theirs = imputer.intervals(frame), read_csv("i.csv")
    for name in ["row", "column", "low", "high"]:
        pd.testing.assert_series_equal(ours[name], theirs[name], check_exact=True)
    np.testing.assert_allclose(ours.probability, theirs.probability, rtol=6e-3)
    assert (ours.level.dropna() == theirs.fill[theirs.low.isna()]).all()


def test_arrays_and_polars_frames_come_back_as_they_went_in():
    table = gappy(60, 3)
    expected = fitted(table).intervals(table)
    assert (np.argwhere(np.isnan(table)) == np.c_[expected.row, expected.column]).all()
    frame = pl.DataFrame(table, schema=["a", "b", "c"], nan_to_null=True)
    assert fitted(frame).intervals(frame)["high"].to_list() == expected.high.tolist()
    drawn = fitted(frame).draw(frame, 2)[1].to_numpy()
    assert (drawn == fitted(table).draw(table, 2)[1]).all()


def test_new_rows_get_the_same_draws_in_any_order_of_columns():
    patients(300).to_csv("train.csv", index=False)
    new = patients(40, seed=1)
    new.to_csv("in.csv", index=False)
    run("fit", "train.csv", "m.model", "--seed", 5, method=None)
    draw("--model", "m.model")
    expected = read_csv("d2.csv")
    new.iloc[:, ::-1].to_csv("in.csv", index=False)
    draw("--train", "train.csv", "--seed", 5, ranks=2)
    assert read_csv("d2.csv")[list(expected)].equals(expected)


def test_draws_keep_the_relations_between_a_row_s_gaps():
    rng = np.random.default_rng(0)
    angle, kind = rng.uniform(0, 2 * np.pi, 2000), rng.integers(3, size=2000)
    frame = pd.DataFrame(
        {
            "x": np.cos(angle),
            "y": np.sin(angle),
            "kind": np.array(["a", "b", "c"])[kind],
            "name": np.array(["p", "q", "r"])[kind],
            "size": 10 * kind + rng.normal(size=2000),
            "other": rng.normal(size=2000),
        }
    )
    frame.loc[:199, ["x", "y"]] = NAN
    frame.loc[200:399, ["kind", "name", "size"]] = NAN
    drawn = fitted(frame).draw(frame, 1)[0]
    assert np.median(np.abs(np.hypot(drawn.x, drawn.y)[:200] - 1)) < 0.08
    codes = drawn[200:400].kind.map("abc".index)
    assert codes.nunique() == 3
    assert (codes == drawn[200:400].name.map("pqr".index)).mean() > 0.95
    assert (np.abs(drawn["size"][200:400] - 10 * codes) < 4).mean() > 0.9


@pytest.mark.parametrize("arm", [("a", "b"), (0.0, 1.0)])
@pytest.mark.parametrize("decimals", [0, 6])
def test_an_effect_holds_in_rows_that_lack_both_its_columns(arm, decimals):
    rng = np.random.default_rng(0)
    treated, age, noise = rng.random(1500) < 0.5, *rng.normal(size=(2, 1500))
    frame = pd.DataFrame(
        {"arm": np.array(arm)[1 * treated], "y": (2 * treated + noise).round(decimals), "age": age}
    )
    frame.loc[:449, ["arm", "y"]] = NAN
    drawn = pd.concat(each[:450] for each in fitted(frame).draw(frame, 8))
    assert drawn.groupby("arm").y.mean().diff().iloc[1] == pytest.approx(2, abs=0.2)


def test_draws_keep_to_their_group():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"g": rng.integers(6, size=600), "x": rng.normal(size=600)})
    frame["y"] = hide(100 * frame.g + rng.normal(size=600), 0.3)
    for drawn in fitted(frame, group_by="g").draw(frame, 5):
        assert (drawn.y - 100 * drawn.g)[frame.y.isna()].std() == pytest.approx(1, rel=0.35)


def test_an_empty_row_s_intervals_are_the_columns_own():
    rng = np.random.default_rng(4)
    truth = pd.DataFrame(rng.normal(size=(1000, 1)) + rng.normal(size=(1000, 2)) / 5).add_prefix(
        "c"
    )
    given = truth.mask(np.repeat(rng.random((1000, 1)) < 0.3, 2, axis=1))
    assert 0.86 < covered(fitted(given).intervals(given), truth).mean() < 0.95


def test_a_heap_at_zero_keeps_its_share():
    rng = np.random.default_rng(0)
    truth = pd.DataFrame(rng.normal(size=(3000, 3)), columns=["a", "b", "spent"])
    truth["spent"] = np.exp(truth.spent) * (truth.a + rng.normal(size=3000) > 1.5)
    given = hide(truth, 0.25)
    gaps = given.spent.isna()
    drawn = pd.concat(fitted(given).draw(given, 4)).spent[gaps]
    assert (drawn == 0).mean() == pytest.approx((given.spent[~gaps] == 0).mean(), abs=0.025)
    assert drawn.isin(given.spent).all()


def test_draws_differ_as_much_as_a_short_table_leaves_open():
    """The mean of 40 values is uncertain, however many gaps are then filled."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(440, 2)), columns=["x", "y"])
    train, new = frame[:40], frame[40:].assign(x=NAN)
    means = [drawn.x.mean() for drawn in fitted(train).draw(new, 60)]
    assert np.std(means) == pytest.approx(train.x.std() * np.sqrt(1 / 40 + 1 / 400), rel=0.3)


def test_a_wide_table_s_panels_are_drawn_together():
    rng = np.random.default_rng(0)
    causes = np.repeat(rng.normal(size=(120, 2)), 150, axis=1)
    table = causes + 0.3 * rng.normal(size=causes.shape)
    table[:30, 150:] = NAN
    save("in.h5", table)
    run("impute", "in.h5", "d{}.h5", "--draws", 2, method=None, ranks=2)
    drawn = load("d2.h5")
    assert same_bits(drawn, fitted(table).draw(table, 2)[1])
    assert drawn[:30, 150:].std(axis=1).mean() < 0.45
    assert drawn[:30, 150:].mean(axis=1).std() > 0.6


def test_intervals_cover_and_are_narrow_where_a_fill_is_easy():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 3, 5000)
    noise = rng.normal(size=(3, 5000))
    truth = pd.DataFrame({"x": x, "y": x + 0.1 * np.exp(x) * noise[0], "z": x + 0.05 * noise[1]})
    given = hide(truth, 0.2)
    imputer = fitted(given)
    intervals = imputer.intervals(given)
    assert intervals.fill.tolist() == imputer.transform(given).to_numpy()[given.isna()].tolist()
    assert intervals.fill.between(intervals.low, intervals.high).all()
    width = intervals.high - intervals.low
    thirds = covered(intervals, truth).groupby(pd.qcut(width, 3, labels=False)).mean()
    assert 0.88 < thirds.mean() < 0.93
    assert thirds.between(0.85, 0.95).all()  # Chance alone moves a third by 0.015.
    of_y = width[intervals.column == "y"].groupby(x[intervals.row[intervals.column == "y"]] > 1.5)
    assert of_y.median()[True] > 3 * of_y.median()[False]


def test_a_level_s_probability_is_how_often_it_is_right():
    rng = np.random.default_rng(0)
    x = rng.normal(size=4000)
    truth = pd.DataFrame({"x": x, "side": np.where(2 * x + rng.logistic(size=4000) > 0, "=a", "b")})
    truth.assign(side=hide(truth, 0.3).side).to_csv("in.csv", index=False)
    run("impute", "in.csv", "out.csv", "--intervals", "i.tsv", method=None)
    levels = read_csv("i.tsv", sep="\t")
    assert set(levels.fill) == {"'=a", "b"}
    right = pd.Series((read_csv("out.csv").side == truth.side)[levels.row].to_numpy())
    for _, some in levels.groupby(levels.probability > 0.8):
        assert right[some.index].mean() == pytest.approx(some.probability.mean(), abs=0.05)


def test_a_series_draws_follow_it_and_are_less_sure_in_an_outage():
    rng = np.random.default_rng(0)
    truth = pd.DataFrame({"t": range(3000), "x": np.cumsum(rng.normal(size=3000))})
    is_outage = (truth.t % 150 >= 100) & (truth.t % 150 < 130)
    is_single = (truth.t % 150 < 90) & (truth.t % 9 == 4)
    given = truth.assign(x=truth.x.mask(is_outage | is_single))
    given.to_csv("in.csv", index=False)
    expected = draw("--time", "t")
    run("fit", "in.csv", "m.model", "--time", "t", method=None)
    assert draw("--model", "m.model", ranks=3) == expected

    intervals = read_csv("i.csv")
    assert 0.82 < covered(intervals, truth).mean() < 0.97
    widths = (intervals.high - intervals.low).groupby(is_outage[intervals.row].to_numpy()).mean()
    assert widths[True] > 2 * widths[False]
    first, second = read_csv("d1.csv").x, read_csv("d2.csv").x
    for gaps in (is_outage, is_single):
        assert (first - second)[gaps].std() == pytest.approx(
            (first - truth.x)[gaps].std(), rel=0.35
        )
    assert (first - second)[is_outage].autocorr() > 0.6


def test_low_values_are_drawn_below_their_limit():
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(800, 1)) + 0.5 * rng.normal(size=(800, 3))
    truth = pd.DataFrame(np.exp(logs), columns=["a", "b", "c"])
    gaps = truth.a < 0.5
    given = truth.assign(a=truth.a.astype(object).mask(gaps, "<0.5"), b=hide(truth, 0.1).b)
    given.to_csv("in.csv", index=False)
    options = ["--below-limit", "a", "--log", "b"]
    assert draw(*options) == draw(*options, ranks=2)
    drawn = read_csv("d1.csv")
    assert drawn.a[gaps].between(0, 0.5, inclusive="neither").all()
    assert np.log(drawn.a[gaps]).std() == pytest.approx(np.log(truth.a[gaps]).std(), rel=0.25)
    assert 0.82 < covered(read_csv("i.csv"), truth).mean() < 0.96


def test_gaps_that_stay_are_in_no_draw_or_interval():
    frame = patients(200).assign(same=1.5, empty=NAN)
    frame.loc[::7, "same"] = NAN
    frame.to_csv("in.csv", index=False)
    draw("--fill", "weight,same,empty", "--group-by", "ward", "--indicator", "flags.csv")
    drawn, intervals = read_csv("d3.csv"), read_csv("i.csv")
    assert drawn.age.isna().equals(frame.age.isna())
    assert (drawn.same == 1.5).all()
    assert set(intervals.column) == {"weight", "same"}
    assert (intervals[intervals.column == "same"][["low", "high"]] == 1.5).all(axis=None)
    assert read_csv("flags.csv").to_numpy().sum() == len(intervals)


def test_a_restart_on_other_ranks_gives_the_same_draws():
    save("in.h5", gappy(12_000, 4, 0.3))
    save("train.h5", gappy(300, 4, 0.3))
    words = ["--method", "learned", "--train", "train.h5", "--draws", 2, "--intervals", "i.csv"]
    run("impute", "in.h5", "first{}.h5", *words)
    expected = Path("i.csv").read_text()
    os.remove("i.csv")
    slowly = ["--isa", "portable", "--threads", 1, "--checkpoint-every", 0.01]
    process = start("impute", "in.h5", "d{}.h5", *words, *slowly)
    wait_for(lambda: any(f.stat().st_size for f in Path("d{}.h5.kinfill").glob("journal-*")))
    process.send_signal(signal.SIGUSR1)
    assert process.wait() == 75
    assert not list(Path().glob("d*.h5"))
    assert "esum" in run("impute", "in.h5", "d{}.h5", *words, ranks=3).stdout
    assert all(same_bits(load(f"d{m}.h5"), load(f"first{m}.h5")) for m in (1, 2))
    assert Path("i.csv").read_text() == expected


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_if_one_draw_cannot_be_put_in_place_none_is():
    pd.DataFrame(gappy(40, 3)).add_prefix("c").to_csv("in.csv", index=False)
    Path("d3.csv").write_text("earlier")
    calls = "rename,renameat,renameat2"
    wrapper = ["strace", "-o", "/dev/null", "-e", f"inject={calls}:error=EIO:when=3"]
    words = ["impute", "in.csv", "d{}.csv", "--draws", 4, "--force"]
    assert "cannot write d2.csv" in run(*words, method=None, wrapper=wrapper, status=1).stderr
    assert {file.name: file.read_text() for file in Path().glob("d*.csv")} == {"d3.csv": "earlier"}


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.parametrize("links", [[], ["-e", "inject=link,linkat:error=EPERM"]])
@pytest.mark.parametrize("failing", ["2", "3", "3+"])
def test_no_earlier_file_is_lost_whichever_renames_fail(links, failing):
    pd.DataFrame(gappy(40, 3)).add_prefix("c").to_csv("in.csv", index=False)
    earlier = {f"d{m}.csv": f"earlier {m}" for m in range(1, 5)}
    for name, text in earlier.items():
        Path(name).write_text(text)
    renames = f"inject=rename,renameat,renameat2:error=EIO:when={failing}"
    wrapper = ["strace", "-o", "/dev/null", "-e", renames, *links]
    words = ["impute", "in.csv", "d{}.csv", "--draws", 4, "--force"]
    errors = run(*words, method=None, wrapper=wrapper, status=1).stderr
    moved = dict(re.findall(r"the earlier (\S+) is kept as ([^;\s]+)", errors))
    assert bool(moved) == failing.endswith("+")
    assert {name: Path(moved.get(name, name)).read_text() for name in earlier} == earlier


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["out.csv", "--draws", 2], "'out_{}.csv'"),
        (["d{}.csv", "--draws", 1001], "1000"),
        (["d{}.csv", "--draws", 2, "-k", 3], "only the learned method"),
        (["out.csv", "--intervals", "i.csv", "--method", "mean"], "only the learned method"),
        (["out.csv", "--intervals", "i.h5"], "plain text"),
        (["d{}.csv", "--draws", 2, "--donors", "x.csv"], "--donors does not go"),
        (["d{}.csv", "--draws", 2, "--intervals", "d2.csv"], "same file"),
        (["in{}.csv", "--draws", 3, "--force"], "same file"),
        (
            ["d{}.csv", "--draws", 2, "--model", ROOT / "tests/program/learned.model"],
            "fit it again",
        ),
    ],
)
def test_refusals(words, message):
    patients(30).to_csv("in2.csv", index=False)
    assert message in refused("impute", "in2.csv", *words, method=None)


def test_the_examples_of_the_docs():
    """The first block of each language, of which R's runs only where mice is installed."""
    text = (ROOT / "docs" / "uncertainty.md").read_text()
    shell, python, r = (
        text.split(f"```{name}\n")[1].split("```")[0] for name in ("sh", "python", "r")
    )
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"bmi": rng.normal(27, 5, 400), "age": rng.integers(20, 80, 400)})
    frame["pressure"] = 70 + frame.bmi + 0.5 * frame.age + 10 * rng.normal(size=400)
    frame[["bmi", "pressure"]] = hide(frame, 0.25)[["bmi", "pressure"]]
    frame.to_csv("people.csv", index=False)
    names = {}
    exec(python, names)
    pooled = names["pooled"]
    assert pooled.term == ["Intercept", "bmi", "age"]
    assert (pooled.low < [70, 1, 0.5]).all()
    assert (pooled.high > [70, 1, 0.5]).all()

    has_mice = "Rscript -e 'library(mice)'"
    if subprocess.run(has_mice, shell=True, capture_output=True).returncode:
        pytest.skip("R's mice is not installed")
    run(*shell.replace("'", "").split()[1:], method=None)
    last = 'write.csv(pool(fits)$pooled, "pooled.csv")'
    subprocess.run(["Rscript", "-e", r + last], check=True, capture_output=True)
    theirs = read_csv("pooled.csv")
    np.testing.assert_allclose(pooled.std_error**2, theirs.t)
    for name in ["estimate", "df", "fmi"]:
        np.testing.assert_allclose(getattr(pooled, name), theirs[name])
