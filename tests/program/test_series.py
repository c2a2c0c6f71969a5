"""--time: fills from the rows before and after a gap."""

import json
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import kinfill
from harness import (
    NAN,
    gappy,
    impute,
    load,
    read_csv,
    refused,
    run,
    same_bits,
    save,
    start,
    wait_for,
)

SENSORS = ["a", "b", "c"]


def sensors(rows=900, sites=2, seed=0):
    """Hourly readings that drift, share a cause and follow the day, and a state that lasts."""
    rng = np.random.default_rng(seed)
    parts = []
    for site in range(sites):
        drift = pd.DataFrame(rng.normal(size=(rows, 4))).ewm(alpha=0.05).mean().to_numpy() * 5
        day = np.sin(2 * np.pi * np.arange(rows) / 24)
        part = pd.DataFrame(site + drift[:, :3] / 2 + drift[:, 3:] + day[:, None], columns=SENSORS)
        part["state"] = np.repeat(rng.choice(["on", "off", "idle"], rows // 30), 30)
        part.insert(0, "site", f"s{site}")
        part.insert(0, "when", pd.date_range("2024-03-01", periods=rows, freq="h"))
        parts.append(part)
    return pd.concat(parts, ignore_index=True)


def with_gaps(truth, seed=0):
    rng = np.random.default_rng(seed)
    frame = truth.copy()
    for name in [*SENSORS, "state"]:
        frame[name] = frame[name].mask(rng.random(len(frame)) < 0.06)
    frame.loc[200:260, "a"] = NAN
    frame.loc[400:402, [*SENSORS, "state"]] = NAN
    return frame


def fill(frame, *options, name="in.csv", time=("--time", "when", "--group-by", "site"), **how):
    frame.to_csv(name, index=False)
    words = ["impute", name, "out.csv", "--force", "--summary", "run.json", *time, *options]
    result = run(*words, method=None, **how)
    return read_csv("out.csv"), json.loads(Path("run.json").read_text()), result


def error(fills, truth, gaps):
    misses = (fills[SENSORS] - truth[SENSORS]) / truth[SENSORS].std(ddof=0)
    return np.sqrt(np.mean(misses.to_numpy()[gaps[SENSORS].isna().to_numpy()] ** 2))


def test_a_series_beats_interpolation_and_its_rows_alone():
    truth = sensors()
    frame = with_gaps(truth)
    filled, summary, _ = fill(frame, "--report", "report.html")
    by_rows, _, result = fill(frame, "--fill-all", time=("--group-by", "site"))
    line = frame.groupby("site")[SENSORS].transform(lambda x: x.interpolate(limit_direction="both"))
    assert summary["left_missing"] == 0
    assert error(filled, truth, frame) < 0.7 * min(error(x, truth, frame) for x in (line, by_rows))
    assert summary["estimated_error"] == pytest.approx(error(filled, truth, frame), rel=0.3)
    assert summary["estimated_error"] < summary["estimated_error_of_interpolation"]
    assert (filled.state == truth.state)[frame.state.isna()].mean() > 0.9
    assert filled[SENSORS].where(frame[SENSORS].notna()).equals(frame[SENSORS])
    assert "A filled outage" in Path("report.html").read_text()
    assert "add --time when" in result.stdout


def test_the_fills_are_the_same_on_any_ranks_in_any_order_and_interface():
    frame = with_gaps(sensors(300, 3))
    frame.loc[300:820, "b"] = NAN  # Its nearest values lie several ranks away.
    frame.loc[[305, 590], "b"] = 1.0
    expected = fill(frame, "--threads", 1)[0]
    shuffled = frame.sample(frac=1, random_state=0)
    for ranks in (2, 7):
        filled = fill(shuffled, ranks=ranks)[0].set_axis(shuffled.index).sort_index()
        assert filled.equals(expected)
    assert fill(frame, "--train", "in.csv", "--isa", "portable", ranks=3)[0].equals(expected)
    run("fit", "in.csv", "m.model", "--time", "when", "--group-by", "site", method=None, ranks=2)
    backwards = fill(frame.iloc[:, ::-1], "--model", "m.model", time=())[0]
    assert backwards[frame.columns].equals(expected)

    columns = [*SENSORS, "state"]
    imputer = kinfill.Imputer(time="when", group_by="site", fill_all=False)
    assert imputer.fit_transform(frame)[columns].equals(expected[columns])
    loaded = kinfill.load("m.model")
    assert loaded.time == ["when"]
    in_polars = loaded.transform(pl.DataFrame({name: frame[name].tolist() for name in SENSORS} | {
        "when": frame.when.dt.to_pydatetime().tolist(),
        "site": frame.site.tolist(),
        "state": frame.state.replace({NAN: None}).tolist(),
    }))  # fmt: skip
    assert np.array_equal(in_polars.select(SENSORS).to_numpy(), expected[SENSORS], equal_nan=True)


def test_a_restart_on_other_ranks_gives_the_same_bits():
    for name, rows in [("in.h5", 20_000), ("train.h5", 300)]:
        table = gappy(rows, 4, 0.3)
        table[:, 0] = np.random.default_rng(0).permutation(rows)
        save(name, table)
    words = ["--method", "learned", "--train", "train.h5", "--time", 0, "--below-limit", 3]
    impute(*words)
    expected = load()
    slowly = ["--isa", "portable", "--threads", 1, "--checkpoint-every", 0.01]
    process = start("impute", "in.h5", "out.h5", "--force", *words, *slowly)
    wait_for(lambda: any(f.stat().st_size for f in Path("out.h5.kinfill").glob("journal-*")))
    process.send_signal(signal.SIGUSR1)
    assert process.wait() == 75
    assert impute(*words, ranks=3)["resumed_rows"] > 0
    assert same_bits(load(), expected)


def test_a_long_outage_follows_the_day():
    hours = np.arange(3000)
    day = 10 * np.sin(2 * np.pi * hours / 24)
    gaps = (hours % 237 > 70) & (hours % 237 <= 118)
    noisy = day + np.random.default_rng(0).normal(size=len(hours))
    frame = pd.DataFrame({"t": hours, "x": np.where(gaps, NAN, noisy)})
    assert np.std((fill(frame, time=("--time", "t"))[0].x - day)[gaps]) < 0.5


def test_new_rows_keep_to_the_training_table_s_times():
    frame = with_gaps(sensors(420, 1)).drop(columns=["site", "state"])
    imputer = kinfill.Imputer(time="when")
    written = frame.assign(when=frame.when.dt.strftime("%m/%d/%Y %H:%M"))
    ambiguous = imputer.fit(written).transform(written[:100])
    assert ambiguous[SENSORS].equals(imputer.transform(frame[:100])[SENSORS])
    with pytest.raises(ValueError, match="plain numbers, but the training table's are dates"):
        imputer.transform(frame.assign(when=range(420)))


def test_a_run_says_if_several_series_seem_to_be_taken_for_one():
    result = fill(with_gaps(sensors(210, 2)), time=("--time", "when"))[2]
    assert "many rows share a time" in result.stderr


def test_a_line_is_followed_through_uneven_and_repeated_times():
    times = np.sort(np.random.default_rng(0).integers(0, 400, 300)).astype(float)
    frame = pd.DataFrame({"t": times, "x": 0.37 * times + 5})
    frame.loc[[20, 21, 150, 222], "x"] = NAN
    filled = fill(frame, time=("--time", "t"))[0]
    assert filled.x.to_numpy() == pytest.approx(0.37 * times + 5, abs=1e-3)


def test_a_model_follows_a_trend_beyond_its_training_rows():
    frame = pd.DataFrame({"t": range(400), "x": np.arange(400) / 3, "y": np.arange(400) % 7 / 2})
    frame.loc[390, "x"] = NAN
    filled = kinfill.Imputer(time="t").fit(frame[:200]).transform(frame[200:])
    assert filled.x[390] == pytest.approx(130, abs=0.05)


@pytest.mark.parametrize(
    "spelling",
    [
        ["%Y-%m-%dT%H:%M:%SZ"],
        ["%Y-%m-%d %H:%M:%S.000+00:00"],
        ["%d/%m/%Y", "%H.%M.%S"],
        ["%H:%M", "%m/%d/%y"],
        ["%Y%m%d", "%H"],
        ["%Y%m%d%H"],
        ["%Y%m%dT%H%M%S"],
        ["%y.%m.%d %H:%M"],
        ["%a, %d %b %Y %I:%M %p"],
        ["%d.%m.%y %H:%M"],
    ],
)
def test_every_spelling_of_a_time_gives_the_same_fills(spelling):
    frame = with_gaps(sensors(420, 1)).drop(columns=["site", "state"])
    expected = kinfill.Imputer(time="when").fit_transform(frame)
    names = [f"part{i}" for i in range(len(spelling))]
    for name, form in zip(names, spelling, strict=True):
        frame[name] = frame.when.dt.strftime(form)
    filled = fill(frame.drop(columns="when"), time=("--time", ",".join(names)))[0]
    assert filled[SENSORS].equals(expected[SENSORS])


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (["01/02/2024", "02/02/2024", "03/02/2024"], [], "which is the day and which the month"),
        (["2024-01-30", "2024-02-30", "2024-03-30"], [], "line 3: '2024-02-30' in t is not a time"),
        (["2024-01-30", "", "2024-03-30"], [], "line 3"),
        ([1, "", 3], [], "line 3"),
        (["15/06/13", "16/06/14", "17/06/18"], [], "which is the day"),
        (["30/12/68", "31/12/68", "13/01/69"], [], "do not show their century"),
        ([1, 2, 3], ["-k", 2], "only the learned method"),
        ([1, 2, 3], ["--transpose"], "--time does not go with --transpose"),
        ([1, 2, 3], ["--donors", "d.csv"], "donors cannot be listed under --time"),
    ],
)
def test_times_that_cannot_be_used_are_refused(times, options, message):
    pd.DataFrame({"t": times, "x": [1.5, NAN, 3.5], "y": [2.5, 3, 4]}).to_csv("in.csv", index=False)
    assert message in refused("impute", "in.csv", "out.csv", "--time", "t", *options, method=None)


def test_tuning_is_not_flattered_by_neighbours_that_an_outage_lacks():
    rng = np.random.default_rng(0)
    walks = rng.normal(size=(2000, 5)).cumsum(axis=0)
    truth = pd.DataFrame(walks / walks.std(axis=0), columns=[*SENSORS, "d", "e"])
    frame = truth.copy()
    for first in range(20, 2000, 110):
        frame.loc[first : first + 59, SENSORS[first % 3]] = NAN
    filled, summary, _ = fill(frame, "--auto", "--method", "knn", time=())
    assert summary["tuning"]["best"]["error"] == pytest.approx(error(filled, truth, frame), rel=0.3)
