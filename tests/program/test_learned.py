"""The learned method, which is the default."""

import json
import re
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from harness import (
    NAN,
    ROOT,
    gappy,
    impute,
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

LEARNED = ("--method", "learned")


def curved(rows, rng):
    u = rng.uniform(-2, 2, (rows, 3))
    bends = [np.sin(2 * u[:, 0]) * u[:, 1], u[:, 2] ** 2 + u[:, 0], np.abs(u[:, 1] - u[:, 2])]
    return np.column_stack([u, *bends]) + 0.05 * rng.normal(size=(rows, 6))


def error_on(truth, given, *options):
    """The error of the fills, in the truth's deviations, and the run's summary."""
    Path("in.h5").unlink(missing_ok=True)
    save("in.h5", given)
    summary = impute(*options, method=None)
    misses = ((load() - truth) / truth.std(axis=0))[np.isnan(given)]
    return np.sqrt(np.mean(misses**2)), summary


def punched(table, rng, rate=0.1):
    return np.where(rng.random(table.shape) < rate, NAN, table)


def filled_text(source, *options, **how):
    run("impute", source, "out.csv", "--force", *options, method=None, **how)
    return Path("out.csv").read_text()


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ((), "learned"),
        (("--no-round",), "learned"),
        (("-k", 5), "knn"),
        (("--scale", "none"), "knn"),
        (("--auto",), "knn"),
    ],
)
def test_a_setting_of_knn_chooses_it(options, method):
    save("in.h5", gappy(60))
    assert impute(*options, method=None)["method"] == method


def test_settings_of_another_method_are_refused():
    save("in.h5", gappy())
    assert "--neighbors does not go" in refused("impute", "in.h5", "o.h5", *LEARNED, "-k", 3)
    assert "--no-round does not go" in refused("impute", "in.h5", "o.h5", "--no-round")
    save("wide.h5", gappy(2, 65_537))
    assert "'knn'" in refused("impute", "wide.h5", "o.h5", method=None)


def test_it_beats_tuned_knn_and_knows_its_error():
    rng = np.random.default_rng(1)
    truth = curved(3000, rng)
    given = punched(truth, rng)
    error, summary = error_on(truth, given)
    assert error < 0.93 * error_on(truth, given, "--auto")[0]
    assert summary["estimated_error"] == pytest.approx(error, rel=0.1)
    assert summary["estimated_error_of_mean"] == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("trouble", ["useless columns", "scales", "strays", "outliers"])
def test_trouble_costs_little(trouble):
    rng = np.random.default_rng(2)
    truth = curved(1500, rng)
    given = punched(truth, rng)
    clean = error_on(truth, given)[0]
    if trouble == "useless columns":
        noise = rng.normal(size=(1500, 14))
        truth, given = np.hstack([truth, noise]), np.hstack([given, noise])
    elif trouble == "scales":
        truth, given = (
            t * [1e-100, 1e100, 1, 1, 1, 1] + [0, 0, 1e9, 0, 0, 0] for t in (truth, given)
        )
    else:
        rate, factor = (0.003, 1e20) if trouble == "strays" else (0.005, 1000)
        # In rows with no gaps, so that no fill loses what it could have gone by.
        spoiled = (rng.random(given.shape) < 2 * rate) & ~np.isnan(given).any(axis=1)[:, None]
        given = np.where(spoiled, given * factor, given)
    assert error_on(truth, given)[0] < 1.2 * clean


def test_exact_relations_and_copies_are_used():
    rng = np.random.default_rng(3)
    causes = rng.normal(size=(1000, 3))
    truth = np.hstack([causes, causes @ rng.normal(size=(3, 7))])
    given = punched(truth, rng, 0.05)
    within_range = truth.clip(np.nanmin(given, axis=0), np.nanmax(given, axis=0))
    assert error_on(within_range, given)[0] < 0.01
    truth = np.repeat(rng.normal(size=(300, 8)), 5, axis=0)
    assert error_on(truth, punched(truth, rng, 0.05))[0] < 0.05


@pytest.mark.parametrize(("rows", "columns", "copies"), [(1500, 8, 1), (700, 8, 2), (200, 300, 1)])
def test_it_claims_no_gain_on_noise(rows, columns, copies):
    # Copies that have the same gaps cannot fill them, so they must not fill hidden cells either.
    save("in.h5", np.repeat(gappy(rows, columns), copies, axis=0))
    summary = impute(*LEARNED)
    assert summary["estimated_error"] > 0.99 * summary["estimated_error_of_mean"]


def test_panels_are_hidden_whole():
    rng = np.random.default_rng(4)
    shared, own = rng.normal(size=(2, 3000, 1))
    truth = np.hstack(
        [shared + 0.1 * rng.normal(size=(3000, 3)), shared + own + 0.1 * rng.normal(size=(3000, 3))]
    )
    given = truth.copy()
    given[rng.random(3000) < 0.85, 3:] = NAN
    error, summary = error_on(truth, given)
    assert summary["estimated_error"] == pytest.approx(error, rel=0.15)
    assert summary["filled_from_donors"] == summary["gaps"]


def test_what_becomes_of_each_kind_of_column():
    frame = patients(500).assign(one="same", constant=2.5, empty=NAN)
    frame.loc[::7, ["id", "one", "constant"]] = None
    frame.to_csv("in.csv", index=False)
    result = run("impute", "in.csv", "out.csv", method=None)
    assert "Categorical: site, smoker\n" in result.stdout
    assert "Expected error: 0." in result.stdout
    out = read_csv("out.csv")
    assert list(out.columns[out.isna().any()]) == ["id", "one", "empty"]
    assert set(out["site"]) == {"north", "south", "a,b"}
    assert set(out["smoker"]) == {True, False}
    assert set(out["constant"]) == {2.5}
    assert (out["age"] % 1 == 0).all()
    assert out["dose"].between(0, frame["dose"].max()).all()
    filled_text("in.csv", "--no-round", "--round", "dose", "--ignore", "site")
    out = read_csv("out.csv")
    assert (out["age"] % 1 != 0).any()
    assert (out["dose"][frame["dose"].isna()] % 1 == 0).all()
    assert out["site"].isna().any()


@pytest.mark.parametrize("seed", range(6))
def test_a_row_that_matches_in_one_column_by_luck_does_not_sway_a_tiny_table(seed):
    table = 50 + np.random.default_rng(seed).normal(size=(9, 6))
    table[0, 5] = table[7:] = np.nan
    table[7, [0, 5]] = table[0, 0] + 0.01, 700
    table[8, [1, 5]] = table[0, 1] - 0.01, 600
    save("in.h5", table)
    impute("--seed", seed, method=None)
    assert abs(load()[0, 5] - 50) < 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\n1,\n", "a,b\n1,\n"),
        ("a,b\n1,2\n3,\n", "a,b\n1,2\n3,2\n"),
        ("a,b\n1,2\n3,4\n", "a,b\n1,2\n3,4\n"),
        ("a,id\n1,p\n3,q\n,r\n", "a,id\n1,p\n3,q\n,r\n"),
    ],
)
def test_tiny_tables(text, expected):
    Path("in.csv").write_text(text)
    assert filled_text("in.csv") == filled_text("in.csv", ranks=3) == expected


@pytest.mark.parametrize("options", [(), ("--group-by", "ward", "--no-round", "--seed", 7)])
def test_a_model_gives_the_bytes_of_its_training_table_in_any_order_of_columns(options):
    patients(400).to_csv("train.csv", index=False)
    new = patients(100, seed=1).astype({"site": object})
    new.loc[3, "site"], new.loc[4, "ward"] = "a new first level", 0
    new.to_csv("straight.csv", index=False)
    new[new.columns[::-1]].to_csv("new.csv", index=False)
    expected = filled_text("new.csv", "--train", "train.csv", *options)
    backwards = read_csv("out.csv")
    run("fit", "train.csv", "m", *options, ranks=3, method=None)
    assert filled_text("new.csv", "--model", "m", ranks=2) == expected
    filled_text("straight.csv", "--model", "m")
    pd.testing.assert_frame_equal(read_csv("out.csv"), backwards[new.columns], check_exact=True)


def test_a_stored_model():
    # Its rows have y = 10 x, and the kind is b from x = 6 on.
    Path("new.csv").write_text("kind,x,y\nb,7,\n,2,20\n")
    model = ROOT / "tests" / "program" / "learned.model"
    assert filled_text("new.csv", "--model", model) == "kind,x,y\nb,7,70\na,2,20\n"


def test_donors_are_named_and_come_from_the_rows_group():
    frame = patients(300).dropna(subset="ward").reset_index(drop=True)
    frame.to_csv("in.csv", index=False)
    expected = filled_text("in.csv", "--group-by", "ward")
    assert filled_text("in.csv", "--group-by", "ward", "--donors", "d.csv", ranks=2) == expected
    donors = pd.read_csv("d.csv", dtype={"donor_value": str})
    assert len(donors.groupby(["row", "column"])) == frame.isna().sum().sum()
    assert donors.groupby(["row", "column"])["distance"].is_monotonic_increasing.all()
    assert (frame["ward"][donors["row"]].array == frame["ward"][donors["donor_row"]].array).all()
    for name in ["age", "dose", "site"]:
        lent = donors[donors["column"] == name]
        assert list(lent["donor_value"].astype(frame[name].dtype)) == list(
            frame[name][lent["donor_row"]]
        )


def test_the_report_says_which_columns_inform_which():
    rng = np.random.default_rng(5)
    frame = pd.DataFrame(rng.normal(size=(800, 4)), columns=["<cause>", "idle", "other", "effect"])
    frame["effect"] = 1000 * (np.abs(frame["<cause>"]) + 0.05 * frame["effect"])
    frame.loc[::5, "effect"] = NAN
    frame.to_csv("in.csv", index=False)
    filled_text("in.csv", "--report", "page.html")
    page = Path("page.html").read_text()
    line = page.split("<tr><td>effect</td>")[-1].split("</tr>")[0]
    _, error, of_mean, _, informers = re.findall("<td>(.*?)</td>", line)
    assert 40 < float(error) < 70 < 500 < float(of_mean)
    assert informers.startswith("&#60;cause&#62; ")


def test_a_restart_gives_the_same_bits():
    save("in.h5", gappy(20_000, 4, 0.3))
    save("train.h5", gappy(300, 4, seed=1))
    words = [*LEARNED, "--train", "train.h5"]
    impute(*words)
    expected = load()
    slowly = ["--isa", "portable", "--threads", 1, "--checkpoint-every", 0.01]
    for seed, resumes in [(1, True), (2, False)]:
        process = start("impute", "in.h5", "out.h5", "--force", *words, *slowly, "--seed", seed)
        wait_for(lambda: any(f.stat().st_size for f in Path("out.h5.kinfill").glob("journal-*")))
        process.send_signal(signal.SIGUSR1)
        assert process.wait() == 75
        assert (impute(*words, ranks=2)["resumed_rows"] > 0) == resumes
        assert same_bits(load(), expected)
    assert json.loads(Path("run.json").read_text())["estimated_error"] > 0.9


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_subjects_other_rows_do_not_fill_what_they_lack_too(shuffled):
    rng = np.random.default_rng(6)
    subjects = rng.normal(size=(250, 5))
    order = rng.permutation(1250) if shuffled else np.arange(1250)
    truth, given = (
        np.column_stack([np.repeat(table, 5, axis=0), np.arange(1250) % 5])[order]
        for table in (subjects, punched(subjects, rng, 0.15))
    )
    error, summary = error_on(truth, given)
    assert error < 1.05 * error_on(truth, given, "--method", "mean")[0]
    assert summary["estimated_error"] > 0.9 * summary["estimated_error_of_mean"]


def test_a_site_that_lacks_a_column_gets_donors_from_the_others():
    rng = np.random.default_rng(7)
    site = np.repeat(np.arange(5), 200)
    x, p, q, noise = rng.normal(size=(4, 1000))
    truth = np.column_stack([site, 3 * site + p, q - 3 * site, x, 3 * np.abs(x) + 0.1 * noise])
    given = truth.copy()
    given[site == 2, 4] = NAN
    error, summary = error_on(truth, given)
    assert summary["filled_from_donors"] == 200
    assert error < 0.15
    expected = load()
    impute(*LEARNED, "--donors", "d.csv", ranks=3)
    assert same_bits(load(), expected)
    assert set(pd.read_csv("d.csv")["row"]) == set(range(400, 600))


def test_a_rare_kind_of_row_keeps_its_large_values():
    z = np.random.default_rng(8).normal(size=1000)
    rare = np.arange(1000) % 120 == 0
    given = np.column_stack([z, rare, np.where(rare, 5000 + 100 * z, 0)])
    given[7, 2], given[[0, 120], 2] = 12.5, NAN
    save("in.h5", given)
    impute(*LEARNED)
    assert load()[[0, 120], 2] == pytest.approx(5000, rel=0.1)


def test_an_estimate_that_rests_on_few_cells_says_so():
    given = gappy(1000, 4, 0.01)
    given[3:, 0] = NAN
    save("in.h5", given)
    assert "from only " in run("impute", "in.h5", "out.h5", *LEARNED).stdout
