"""Under the learned method, the spellings of a level are one level."""

import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kinfill
from harness import read_csv, run

CITIES = ["Zürich", "Oslo", "Lyon"]


def table_of(levels):
    rng = np.random.default_rng(0)
    codes = np.arange(150) % len(levels)
    frame = pd.DataFrame({"x": codes + rng.normal(size=150) / 9, "y": rng.normal(size=150)})
    frame["city"] = np.array(levels, object)[codes]
    frame.loc[100:119, "city"] = None
    frame.loc[:9, "x"] = np.nan
    return frame


def fill(frame, *options, **how):
    frame.to_csv("in.csv", index=False)
    said = run("impute", "in.csv", "out.csv", "--force", *options, method=None, **how).stdout
    return read_csv("out.csv"), said


def respelled():
    frame = table_of(CITIES)
    full_width = "".join(chr(ord(letter) + 0xFEE0) for letter in "Oslo")
    frame.loc[:4, "city"] = [
        unicodedata.normalize("NFD", "Zürich"), full_width, "Lyon.", "ZÜRICH", "oslo"
    ]  # fmt: skip
    return frame


@pytest.mark.parametrize("ranks", [None, 3])
def test_the_fills_are_those_of_a_clean_file(ranks):
    expected, _ = fill(table_of(CITIES))
    filled, said = fill(respelled(), ranks=ranks)
    assert "In city, 'Lyon.' is taken for 'Lyon'" in said
    assert said.count("is taken for") == 5
    expected.loc[:4, "city"] = respelled().loc[:4, "city"]
    assert filled.equals(expected)
    assert not fill(respelled(), "--as-is")[0].equals(expected)


def test_a_model_reads_new_spellings_as_its_training_table_would():
    table_of(CITIES).replace({"Oslo": "OSLO"}).to_csv("train.csv", index=False)
    expected, _ = fill(respelled(), "--train", "train.csv")
    assert set(expected.loc[100:119, "city"]) == {"Zürich", "OSLO", "Lyon"}
    run("fit", "train.csv", "model", method=None)
    assert fill(respelled(), "--model", "model")[0].equals(expected)
    for imputer in [kinfill.load("model"), kinfill.Imputer().fit(read_csv("train.csv"))]:
        assert imputer.transform(read_csv("in.csv")).equals(expected)


@pytest.mark.parametrize(
    "levels",
    [
        "AA Aa BB Bb",
        "mW MW kW",
        "a A b B",
        "Mbps MBps",
        "AaBbCc AABBCC aabbcc",
        "Cd4 CD4",
        "10²m 102m",
    ],
)
def test_levels_that_case_tells_apart_stay_apart(levels):
    levels = levels.split()
    filled, said = fill(table_of(levels))
    assert "is taken for" not in said
    assert list(filled["city"]) == [levels[row % len(levels)] for row in range(150)]


def test_text_that_is_not_utf8_is_compared_as_it_is():
    table_of(["Zürich", "Zärich", "Lyon"]).to_csv("in.csv", index=False, encoding="latin-1")
    run("impute", "in.csv", "out.csv", method=None)
    assert Path("out.csv").read_bytes().count("Zärich".encode("latin-1")) == 50


def test_each_level_is_judged_apart():
    said = fill(table_of(["PhD", "phd", "Master", "master", "No", "no"]))[1]
    assert said.count("is taken for") == 2
    assert "PhD" not in said


def test_a_rule_names_one_genotype():
    filled, _ = fill(table_of(["AA", "Aa", "aa"]), "--leave", "x if city=aa")
    assert list(filled.index[filled["x"].isna()]) == [2, 5, 8]


def test_one_level_in_two_spellings_is_no_category():
    assert "Text, not used: city" in fill(table_of(["Oslo", "oslo"]))[1]
