"""`kinfill fit`, and `impute --model`."""

import json
import os
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from harness import ROOT, gappy, load, patients, refused, run, same_bits, save

TABLE = ("--categorical", "site,smoker", "--group-by", "ward", "--round", "age", "--missing=dose=0")


def fit(*options, **how):
    return run("fit", "train.csv", "m", "--force", "--ignore", "id,outcome", *options, **how)


def filled(*options, **how):
    run("impute", "new.csv", "out.csv", "--force", *options, **how)
    return Path("out.csv").read_bytes()


@pytest.fixture(autouse=True)
def _tables(_in_scratch_folder):
    patients(600).to_csv("train.csv", index=False)
    new = patients(200, seed=1).drop(columns="outcome").astype({"site": object})
    new.loc[3, "site"], new.loc[4, "ward"] = "elsewhere", 5
    new[new.columns[::-1]].to_csv("new.csv", index=False)


@pytest.mark.parametrize(
    "options",
    [
        TABLE,
        (*TABLE, "-k", 9, "--weights", "distance", "--scale", "robust", "--min-shared", 0.3),
        ("--regression", 0.3, "--categorical", "site"),
        ("--method", "median"),
    ],
)
def test_a_model_gives_the_bytes_of_its_training_table_on_any_ranks(options):
    expected = filled("--train", "train.csv", "--ignore", "id,outcome", *options)
    fit(*options)
    model = Path("m").read_bytes()
    fit(*options, ranks=3)
    assert Path("m").read_bytes() == model
    os.remove("train.csv")
    assert filled("--model", "m") == filled("--model", "m", ranks=4) == expected
    assert expected != Path("new.csv").read_bytes()
    assert sorted(os.listdir()) == ["m", "new.csv", "out.csv"]


def test_a_saved_regression_is_the_one_that_train_would_fit():
    patients(200, seed=1).to_csv("new.csv", index=False)
    options = ("--regression", 0.5, "--categorical", "site")
    fit(*options, ranks=2)
    assert filled("--model", "m") == filled("--train", "train.csv", "--ignore", "outcome", *options)


def test_a_model_keeps_the_settings_that_were_chosen():
    run("tune", "train.csv", "--ignore", "id,outcome", *TABLE, "--summary", "tune.json")
    chosen = json.loads(Path("tune.json").read_text())["command"].split(" -k ")[1].split()
    fit(*TABLE, "--auto", "--report", "report.html", "--summary", "fit.json")
    model = Path("m").read_bytes()
    assert json.loads(Path("fit.json").read_text())["neighbors"] == int(chosen[0])
    assert "train.csv" in Path("report.html").read_text()
    fit(*TABLE, "--auto", ranks=3)  # Tuning has dealt these ranks' rows out afresh.
    assert Path("m").read_bytes() == model
    fit(*TABLE, "--neighbors", *chosen)
    assert Path("m").read_bytes() == model


@pytest.mark.parametrize("options", [("--ignore", 2), ("--transpose",)])
def test_tables_without_names(options):
    save("train.h5", gappy(40, 40))
    save("new.h5", gappy(40, 40, seed=1))
    run("impute", "new.h5", "expected.h5", "--train", "train.h5", *options)
    run("fit", "train.h5", "m", *options)
    run("impute", "new.h5", "out.h5", "--model", "m", ranks=2)
    assert same_bits(load(), load("expected.h5"))
    save("other.h5", gappy(39, 39))
    assert "fitted on 40" in refused("impute", "other.h5", "o.h5", "--model", "m")


def test_new_rows_are_read_by_the_models_columns():
    fit(*TABLE)
    new = pd.read_csv("new.csv")
    result = run("impute", "new.csv", "out.csv", "--model", "m")
    assert "'site' has 1 value that the model never saw, such as 'elsewhere'" in result.stderr
    new.assign(extra=np.nan, more=1.5).drop(columns="id").to_csv("new.csv", index=False)
    filled("--model", "m")
    out = pd.read_csv("out.csv")
    assert out["extra"].isna().all()
    assert out["weight"].notna().all()
    for table, message in [
        (new.drop(columns="age"), "no column age, which the model uses"),
        (new.assign(age="old"), "'age' holds numbers in the model"),
    ]:
        table.to_csv("bad.csv", index=False)
        assert message in refused("impute", "bad.csv", "o.csv", "--model", "m", ranks=2)


@pytest.mark.parametrize(
    "options", [("-k", 3), ("--auto",), ("--train", "train.csv"), ("--ignore", "age")]
)
def test_what_a_model_has_settled_is_refused(options):
    fit()
    errors = refused("impute", "new.csv", "o.csv", "--model", "m", *options)
    assert "does not go with --model" in errors


def test_a_damaged_or_later_model_gets_one_error():
    fit(*TABLE)
    model = Path("m").read_bytes()

    def error(data, ranks=None):
        Path("bad").write_bytes(data)
        return refused("impute", "new.csv", "o.csv", "--model", "bad", ranks=ranks)

    for at in [16, 30, 400, len(model) // 2, len(model) - 1]:
        assert "cut short or altered" in error(model[:at])
        flipped = model[:at] + bytes([model[at] ^ 1]) + model[at + 1 :]
        assert "cut short or altered" in error(flipped, ranks=3)
    assert "cut short or altered" in error(model + bytes(8))
    assert "upgrade kinfill" in error(model[:8] + struct.pack("<Q", 4) + model[16:])
    assert "not a kinfill model" in error(b"")
    assert "not a kinfill model" in error(Path("train.csv").read_bytes())
    assert "a model, not a table" in refused("impute", "new.csv", "o.csv", "--train", "m")
    Path("empty.csv").write_text("x,y\n")
    assert "no rows" in refused("fit", "empty.csv", "other")
    assert "cannot open" in refused("impute", "new.csv", "o.csv", "--model", "absent")


def test_a_model_is_as_private_as_its_rows_and_replaces_nothing_unasked():
    os.chmod("train.csv", 0o600)
    fit()
    filled("--model", "m")
    assert os.stat("m").st_mode & 0o777 == os.stat("out.csv").st_mode & 0o777 == 0o600
    assert "--force" in refused("fit", "train.csv", "m")
    assert "same file" in refused("fit", "train.csv", "train.csv", "--force")
    assert "same file" in refused("impute", "new.csv", "m", "--model", "m", "--force")


def test_a_model_of_format_1():
    Path("new.csv").write_text("kind,x,y\nb,2.1,\n,1,-1\n")
    model = ROOT / "tests" / "program" / "format_1.model"
    assert filled("--model", model) == b"kind,x,y\nb,2.1,20\na,1,10\n"
