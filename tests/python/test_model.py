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

pytestmark = pytest.mark.filterwarnings("ignore:.*(of the distance|never saw)")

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


def test_the_programs_learned_model_and_fills_by_default():
    train, new = patients(400), patients(100, seed=1)
    train.to_csv("train.csv", index=False)
    new.to_csv("new.csv", index=False)
    run("fit", "train.csv", "program.model", "--fill-all", ranks=2, method=None)
    run("impute", "new.csv", "out.csv", "--model", "program.model")
    expected = read_csv("out.csv").astype(new.dtypes)

    imputer = Imputer(report="report.html").fit(train)
    assert imputer.settings_ == {"method": "learned", "no_round": False}
    assert imputer.errors_["chosen"] < 0.8 * imputer.errors_["mean"]
    assert imputer.errors_["share_right"] > imputer.errors_["share_right_of_mode"]
    imputer.save("python.model")
    loaded = kinfill.load("program.model")
    clone(loaded).fit(train).save("clone.model")
    assert len({file.read_bytes() for file in Path().glob("*.model")}) == 1
    for each in [imputer, loaded, pickle.loads(pickle.dumps(imputer))]:
        pd.testing.assert_frame_equal(each.transform(new), expected, check_exact=True)
    assert expected.notna().all().all()
    assert Imputer(neighbors=3).fit(gappy()).settings_["method"] == "knn"


def test_the_programs_model_and_fills_with_categories_groups_and_tuning():
    train, new = patients(600), patients(200, seed=1).drop(columns="outcome")
    new.loc[4, "ward"] = 99
    train.to_csv("train.csv", index=False)
    new.to_csv("new.csv", index=False)
    run("fit", "train.csv", "program.model", "--auto", "--fill-all", *FLAGS.split(), ranks=2)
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
    impute(*flags.split(), method=None)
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
    about_files = {"dataset", "separator", "decimal", "header", "footer", "summary", "force"}
    about_runs = {"threads", "isa", "quiet", "help"}
    wanted = {flag.replace("-", "_") for flag in flags - about_files - about_runs}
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
        ({"columns": []}, "columns is empty"),
        ({"missing": "<=5"}, "cannot hold"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        Imputer(**options).fit(patients(50))


def test_hints_are_warnings_in_pythons_terms():
    frame = patients(300).assign(row=range(300))
    with pytest.warns(UserWarning, match="add ignore=row"):
        Imputer(scale="standard").fit(frame)


def fitted_on(text, *flags):
    Path("train.csv").write_text(text)
    run("fit", "train.csv", "m", "-k", 1, *flags)
    return kinfill.load("m")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_booleans_match_any_spelling_in_a_file(frame):
    imputer = fitted_on("x,b\n1,TRUE\n9,FALSE\n", "--categorical", "b")
    filled = imputer.transform(frame({"x": [None, 8.0], "b": [True, None]}))
    assert (list(filled["x"]), list(filled["b"])) == ([1, 8], [True, False])


def test_groups_that_cannot_match_are_not_silent():
    imputer = fitted_on("x,y,g\n1,10,01\n1,20,a\n", "--group-by", "g")
    with pytest.warns(UserWarning, match="'g' has 1 value that the model never saw, such as 'A'"):
        imputer.transform(pd.DataFrame({"x": [1.0], "y": [NAN], "g": ["A"]}))
    with pytest.raises(ValueError, match="has the level '01'; make it text"):
        imputer.transform(pd.DataFrame({"x": [1.0], "y": [NAN], "g": [1]}))


def test_float32_matches_markers_and_levels_as_they_are_written():
    imputer = fitted_on("x,y,g\n1,10,0.1\n1,20,0.2\n", "--group-by", "g", "--missing=-99.9")
    cells = np.float32([[1, -99.9, 0.2]])
    for table in [cells, pd.DataFrame(cells, columns=[*"xyg"]), pl.DataFrame(cells, [*"xyg"])]:
        assert np.asarray(imputer.transform(table))[0, 1] == 20


def test_an_index_names_the_features_of_a_transposed_frame():
    imputer = fitted_on("gene,s1,s2\ng1,1,5\ng2,10,50\n", "--transpose")
    new = pd.DataFrame({"note": ["a", "b"], "s3": [NAN, 5]}, index=["g2", "g1"])
    pd.testing.assert_frame_equal(imputer.transform(new), new.fillna(50))


def test_columns_are_never_swapped():
    train = pd.DataFrame([[1.0, 10.0], [2.0, 20.0]])
    imputer = Imputer(neighbors=1).fit(train)
    assert imputer.transform(pd.DataFrame({1: [NAN], 0: [2.0]})).to_numpy().tolist() == [[20, 2]]
    train.columns = ["x", "y"]
    imputer = Imputer().set_output(transform="pandas").fit(train)
    pd.testing.assert_frame_equal(imputer.transform(train), train)
    with pytest.raises(ValueError, match="in the same order"):
        imputer.transform(train[["y", "x"]])


def test_labels_come_before_positions():
    frame = pd.DataFrame({1: [1.0, NAN], 2: [1.0, NAN], " a": [1.0, NAN], "b": [1.0, 2.0]})
    filled = Imputer(ignore=[1, " a"]).fit_transform(frame)
    assert filled.isna().sum().tolist() == [1, 0, 1, 0]


def test_empty_text_stands_for_numbers_and_a_mask_for_gaps():
    imputer = fitted_on("x,y\n1,10\n2,20\n")
    assert imputer.transform(pl.read_csv(b"x,y\n2,\n"))["y"].to_list() == [20]
    blank = pd.DataFrame({"x": [2], "y": pd.array([None], "string")})
    assert imputer.transform(blank)["y"].tolist() == [20]
    assert imputer.transform(np.ma.array([[2.0, 0]], mask=[[0, 1]])).tolist() == [[2, 20]]


def test_what_cannot_be_done_is_said():
    with pytest.warns(UserWarning, match="'y' is text because of '\\?'"):
        Imputer().fit(pd.DataFrame({"x": [1.0, 2.0, 2.0], "y": ["1", "?", "3"]}))
    with pytest.raises(ValueError, match="no rows"):
        Imputer().fit(patients(0))
    imputer = fitted_on("x,size\n1,low\n2,high\n", "--categorical", "size")
    ordered = pd.Categorical([None], ["mid", "high"], ordered=True)
    with pytest.raises(ValueError, match="lacks the fill 'low'"):
        imputer.transform(pd.DataFrame({"x": [1], "size": ordered}))


def test_a_saved_model_is_private_and_whole():
    Imputer().fit(gappy()).save("first")
    kinfill.load("first").save("second")
    assert os.stat("first").st_mode & 0o777 == os.stat("second").st_mode & 0o777 == 0o600
    with pytest.raises(FileNotFoundError):
        kinfill.load("first").save("absent/second")
    Path("first").write_bytes(Path("second").read_bytes()[:-8])
    with pytest.raises(ValueError, match="cut short"):
        kinfill.load("first")
    assert sorted(os.listdir()) == ["first", "second"]


def test_a_code_for_gaps_raises_with_the_parameter_to_add():
    frame = pd.DataFrame(np.nan_to_num(gappy(), nan=-999)).add_prefix("x")
    with pytest.raises(ValueError, match=r"missing=\{None: \[-999\]\}\n.*add as_is=True"):
        Imputer().fit(frame)
    with pytest.raises(ValueError, match="-999 stands apart"):
        Imputer().fit(frame.replace(-999, np.nan)).transform(frame)
    assert Imputer(missing={None: [-999]}).fit_transform(frame).min().min() > -9
    assert Imputer(as_is=True).fit_transform(frame).equals(frame)
    assert np.array_equal(kinfill.KNNImputer().fit_transform(frame), frame)


def test_gaps_that_stay_are_the_programs():
    frame = patients(300)
    frame.loc[5, frame.columns[1:]] = None
    frame.to_csv("in.csv", index=False)
    options = {"fill": "age,dose,weight", "leave": "dose if site=north", "max_missing": 0.4}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    run("impute", "in.csv", "out.csv", *flags, method=None)
    imputer = Imputer(fill_all=False, **options).fit(frame)
    imputer.save("m")
    for each in [imputer, kinfill.load("m"), clone(kinfill.load("m")).fit(frame)]:
        pd.testing.assert_frame_equal(
            each.transform(frame), read_csv("out.csv").astype(frame.dtypes)
        )
    assert Imputer().fit_transform(frame).notna().all(axis=None)


def test_words_among_numbers_are_never_lent():
    frame = pd.DataFrame({"x": gappy(60, 1)[:, 0], "q": ["1", "2", "3", "refused", None] * 12})
    with pytest.raises(ValueError, match="'q' is text because of 'refused'"):
        Imputer().fit(frame)
    assert set(Imputer(missing="refused").fit_transform(frame)["q"]) == {"1", "2", "3"}
    assert Imputer(categorical="q").fit_transform(frame).notna().all(axis=None)
