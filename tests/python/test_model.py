import os
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import kinfill
from harness import NAN, gappy, impute, load, patients, read_csv, run, same_bits, save
from kinfill import Imputer

pytestmark = pytest.mark.filterwarnings("ignore:.*of the distance")

TABLE = {
    "ignore": "outcome",
    "categorical": ["site", "smoker"],
    "group_by": "ward",
    "round": "age",
    "missing": {"dose": 0},
}
FLAGS = "--ignore outcome --categorical site,smoker --group-by ward --round age --missing=dose=0"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def as_polars(frame):
    columns = {name: [None if pd.isna(x) else x for x in frame[name].tolist()] for name in frame}
    return pl.DataFrame(columns)


def test_the_programs_model_and_fills_with_categories_groups_and_tuning():
    train, new = patients(600), patients(200, seed=1).drop(columns="outcome")
    new.loc[4, "ward"] = 99
    train.to_csv("train.csv", index=False)
    new.to_csv("new.csv", index=False)
    run("fit", "train.csv", "program.model", "--auto", *FLAGS.split(), ranks=2)
    run("impute", "new.csv", "out.csv", "--model", "program.model")
    expected = read_csv("out.csv").astype(new.dtypes)

    imputer = Imputer(auto=True, report="report.html", **TABLE).fit(train)
    assert imputer.errors_["chosen"] < imputer.errors_["mean"]
    assert "Imputer(auto=True" in Path("report.html").read_text()
    imputer.save("python.model")
    Imputer(auto=True, **TABLE).fit(as_polars(train)).save(Path("polars.model"))
    loaded = kinfill.load("program.model")
    clone(loaded).fit(train).save("clone.model")
    assert len({file.read_bytes() for file in Path().glob("*.model")}) == 1
    assert loaded.settings_ == imputer.settings_
    for each in [imputer, loaded, pickle.loads(pickle.dumps(imputer))]:
        pd.testing.assert_frame_equal(each.transform(new), expected, check_exact=True)
    backwards = loaded.transform(new[new.columns[::-1]])
    pd.testing.assert_frame_equal(backwards[new.columns], expected, check_exact=True)
    assert loaded.transform(as_polars(new)).equals(as_polars(expected))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"neighbors": 3, "regression": 0.5}, "-k 3 --regression 0.5"),
        (
            {"method": "constant", "fill_value": 7, "ignore": [1, "3-4"]},
            "--method constant --fill-value 7 --ignore 1,3-4",
        ),
        ({"transpose": True, "ignore": 0}, "--transpose --ignore 0"),
    ],
)
def test_the_programs_bits_for_arrays(options, flags, dtype):
    table = gappy(60, 9).astype(dtype)
    save("in.h5", table)
    impute(*flags.split())
    assert same_bits(Imputer(**options).fit_transform(table), load())
    assert np.isnan(table).any()


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        (object, ["a", "b"]),
        (object, [False, True]),
        ("string", ["a", "b"]),
        ("category", ["a", "b"]),
        ("category", [1, 4]),
        ("category", [0.5, 2.0]),
        ("boolean", [False, True]),
        ("Int8", [1, 4]),
        ("Float32", [0.5, 2]),
        ("float32", [0.5, 2]),
    ],
)
def test_a_pandas_column_keeps_its_type(dtype, values):
    def frame(x, cells):
        return pd.DataFrame({"x": x, "c": pd.Series(cells, dtype=dtype)}).set_axis([7, 7])

    imputer = Imputer(neighbors=1, categorical="c").fit(frame([0.0, 1.0], values))
    new = frame([0.0, 0.9], [values[0], None])  # It has never held the value that it is lent.
    pd.testing.assert_frame_equal(imputer.transform(new), frame([0.0, 0.9], values))
    assert new["c"].isna().sum() == 1
    assert imputer.transform(pd.DataFrame({"x": [0.9], "c": [NAN]}))["c"].tolist() == values[1:]


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        (pl.String, ["a", "b"]),
        (pl.Categorical, ["a", "b"]),
        (pl.Enum(["b", "a"]), ["a", "b"]),
        (pl.Boolean, [False, True]),
        (pl.UInt8, [1, 4]),
        (pl.Float32, [0.5, 2.0]),
    ],
)
def test_a_polars_column_keeps_its_type(dtype, values):
    def frame(x, cells):
        return pl.DataFrame({"x": x, "c": pl.Series(cells, dtype=dtype)})

    imputer = Imputer(neighbors=1, categorical="c").fit(frame([0.0, 1.0], values))
    new = frame([0.0, 0.9], [values[0], None])
    filled = imputer.transform(new)
    assert (filled.schema, filled["c"].to_list()) == (new.schema, values)
    assert new["c"].null_count() == 1
    assert imputer.transform(pl.DataFrame({"x": [0.9], "c": [None]}))["c"].to_list() == values[1:]


def test_integers_get_whole_fills_and_other_columns_pass_through():
    frame = pd.DataFrame(
        {
            "x": [0.0, 1.0, 2.0, 1.0],
            "n": pd.array([1, 2, 2, None], "Int64"),
            "large": [2**60 + 1, 2**60 + 2, 2**60 + 3, 2**60 + 4],
            "day": pd.to_datetime(["2020-01-01", None, "2020-01-03", None]),
            "text": ["a", None, "b", "c"],
            "lists": [[1], [2], None, []],
        }
    )
    expected = frame.assign(n=frame["n"].fillna(2))
    pd.testing.assert_frame_equal(Imputer(ignore="large").fit_transform(frame), expected)
    with pytest.raises(ValueError, match="above 2\\^53"):
        Imputer(group_by="large").fit(frame)
    with pytest.raises(ValueError, match="does not fit the integers"):
        Imputer(method="constant", fill_value=1e30, columns="n").fit_transform(frame)


def test_it_has_a_parameter_for_each_of_the_programs_options():
    flags = set(re.findall(r"^  (?:-\w \[ )?--([\w-]+)", run("fit", "--help").stdout, re.M))
    about_files = {"dataset", "separator", "decimal", "header", "summary", "force", "quiet", "help"}
    wanted = {flag.replace("-", "_") for flag in flags - about_files - {"threads", "isa"}}
    assert set(Imputer().get_params()) == wanted | {"n_jobs"}


def test_in_a_pipeline():
    train = patients(400)
    encode = make_column_transformer((OneHotEncoder(), ["site"]), ("passthrough", ["age", "dose"]))
    pipeline = make_pipeline(Imputer(categorical="site", scale="standard"), encode, Ridge())
    outcome = train.pop("outcome")
    assert pipeline.fit(train, outcome).score(train, outcome) > 0.3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"neighbors": 0}, "from 1 to"),
        ({"neighbors": 2.5}, "neighbors must be a whole number, not 2.5"),
        ({"weights": "near"}, "'uniform' or 'distance'"),
        ({"min_shared": 2}, "from 0 to 1"),
        ({"method": "mean", "neighbors": 3}, "does not go with"),
        ({"method": "mean", "auto": True}, "no settings to choose"),
        ({"group_by": "wrad"}, "^group_by: no column matches 'wrad'"),
        ({"device": "gpu"}, "'cpu' or 'cuda'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        Imputer(**options).fit(patients(50))


def test_hints_are_warnings_in_pythons_terms():
    frame = patients(300).assign(row=range(300))
    with pytest.warns(UserWarning, match="add ignore=row"):
        Imputer(scale="standard").fit(frame)


def test_a_model_that_is_saved_again_stays_private():
    Imputer().fit(gappy()).save("first")
    os.chmod("first", 0o600)
    kinfill.load("first").save("second")
    assert os.stat("second").st_mode & 0o777 == 0o600
    with pytest.raises(FileNotFoundError):
        kinfill.load("first").save("absent/second")
    Path("first").write_bytes(Path("second").read_bytes()[:-8])
    with pytest.raises(ValueError, match="cut short"):
        kinfill.load("first")
    assert sorted(os.listdir()) == ["first", "second"]
