"""Checks against the real files, cases and oracle in ../shared, where that folder exists."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import anndata
import h5py
import netCDF4
import numpy as np
import pandas as pd
import pytest

from harness import KINFILL, ROOT, impute, load, read_csv, refused, run, same_bits, save

SHARED = ROOT.parent / "shared"
if not (SHARED / "cases.json").exists():
    pytest.skip("../shared is absent", allow_module_level=True)
sys.path.append(str(SHARED / "tools"))
oracle = pytest.importorskip("oracle")
workloads = pytest.importorskip("workloads")


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize(
    "case", json.loads((SHARED / "cases.json").read_text()), ids=lambda case: case["name"]
)
def test_case(case, ranks):
    table = np.array(case["input"], dtype=case["dtype"])
    save("in.h5", table)
    options = ["-k", case["k"], "--weights", case["weights"]]
    if "train" in case:
        save("train.h5", np.array(case["train"], dtype=case["dtype"]))
        options += ["--train", "train.h5"]
    if case.get("refused"):
        assert "column" in refused("impute", "in.h5", "out.h5", *options, ranks=ranks)
        return
    impute(*options, ranks=ranks)
    np.testing.assert_allclose(load(), np.array(case["expected"], dtype=case["dtype"]), rtol=1e-14)
    assert same_bits(load()[~np.isnan(table)], table[~np.isnan(table)])


def titanic(part):
    return pd.read_csv(SHARED / "data" / f"titanic_{part}.csv")[
        ["Age", "Pclass", "Fare"]
    ].to_numpy()


@pytest.mark.parametrize(("weights", "age"), [("distance", 25.768415), ("uniform", 37.333333)])
def test_titanic(weights, age):
    save("train.h5", titanic("train"))
    impute("-k", 3, "--weights", weights, source="train.h5")
    assert load()[632, 0] == pytest.approx(age, abs=1e-6)

    save("in.h5", titanic("test"))
    impute("-k", 3, "--weights", weights, "--train", "train.h5", ranks=3)
    verdict = oracle.check(titanic("test"), load(), titanic("train"), 3, weights)
    assert (verdict.checked, verdict.wrong) == (29, 0), verdict


def test_the_tutorial():
    shutil.copy(SHARED / "data" / "titanic.csv", "titanic.csv")
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.S)
    programs = {"python": [sys.executable, "-c"], "sh": ["sh", "-ec"]}
    env = os.environ | {"PATH": f"{KINFILL.parent}:{os.environ['PATH']}"}
    printed = None
    for language, text in blocks:
        if language == "text":
            assert printed == text
        else:
            printed = subprocess.check_output([*programs[language], text], env=env, text=True)
    assert os.path.getsize("report.html") > 0


def assert_oracle_agrees(table, filled):
    verdict = oracle.check(np.asarray(table, float), np.asarray(filled), rows=30)
    assert verdict.checked > 0
    assert not verdict.wrong, verdict


TEXT_FILES = {
    "titanic.csv": {},
    "weatherAUS.csv.gz": {},
    "NHANES.csv": {},
    "penguins.csv": {},
    "Data_Cortex_Nuclear.csv": {"sep": ";", "decimal": ","},
    "horse-colic.csv": {"header": None, "na_values": "?"},
}


@pytest.mark.parametrize("name", TEXT_FILES)
def test_text_file(name):
    run("impute", SHARED / "data" / name, name, ranks=2)
    before, after = (read_csv(path, **TEXT_FILES[name]) for path in [SHARED / "data" / name, name])
    assert_oracle_agrees(before.select_dtypes("number"), after.select_dtypes("number"))
    assert before.select_dtypes(exclude="number").equals(after.select_dtypes(exclude="number"))


def test_proteomics():
    source = SHARED / "data" / "UbiLength.csv"
    run("impute", source, "out.csv", "--columns", "LFQ.*", "--missing", 0, "--transpose", ranks=2)
    before, after = (read_csv(path).filter(like="LFQ").T for path in [source, "out.csv"])
    assert_oracle_agrees(before.replace(0, np.nan), after.replace(0, np.nan))


def test_network_connections():
    source = SHARED / "data" / "kddcup.tsv.gz"
    impute("--missing", "Atr-4=181", source=source, ranks=2)
    table = read_csv(source, sep="\t").replace({"Atr-4": {181: np.nan}})
    assert_oracle_agrees(table, load())


def punch(dataset, member=None, marker=np.nan):
    cells = dataset[...]
    numbers = cells[member] if member else cells
    numbers[np.random.default_rng(0).random(numbers.shape) < 0.1] = marker
    dataset[...] = cells


def read_vaex(path):
    names = ["pclass", "survived", "age", "sibsp", "parch", "fare", "body"]
    return np.transpose([load(path, f"table/columns/{name}/data") for name in names])


PSD = "Res/HRV/TimeVar/tvPSD"
HDF5_FILES = {
    "krumsiek11_augmented_v0-8.h5ad": (["X"], [], lambda path: anndata.read_h5ad(path).X),
    "mat73_testfile4.mat": ([PSD], ["--dataset", PSD], lambda path: load(path, PSD).T),
    "deeplabcut_pandas_table.h5": (["df_with_missing/table", "values_block_0"], [], pd.read_hdf),
    "h5ex_d_szip.h5": (
        ["DS1", None, -9999],
        ["--missing=-9999"],
        lambda path: np.where(load(path, "DS1") == -9999, np.nan, load(path, "DS1")),
    ),
    "vaex_titanic.hdf5": ([], [], read_vaex),
}


@pytest.mark.parametrize("name", HDF5_FILES)
def test_hdf5_file(name):
    holes, options, read = HDF5_FILES[name]
    shutil.copyfile(SHARED / "data" / "hdf5" / name, name)
    if holes:
        with h5py.File(name, "a") as file:
            punch(file[holes[0]], *holes[1:])
    run("impute", name, f"out-{name}", *options, ranks=2)
    assert_oracle_agrees(read(name), read(f"out-{name}"))


def test_soil_moisture():
    source = SHARED / "data" / "hdf5" / "soil_moisture.nc"
    run("impute", source, "out.nc", ranks=2)
    run("impute", source, "out.csv")
    with netCDF4.Dataset(source) as before, netCDF4.Dataset("out.nc") as after:
        step = float(before["soil_moisture"].scale_factor)
        packed = after["soil_moisture"][:].filled(np.nan)
        assert after["soil_moisture"].dtype == np.int16
    raw = load(source, "soil_moisture")
    exact = read_csv("out.csv", header=None).to_numpy()
    assert_oracle_agrees(np.where(raw == -1, np.nan, raw * step), exact)
    np.testing.assert_allclose(packed, exact, atol=0.51 * step)


@pytest.mark.parametrize(
    ("name", "options", "pattern"),
    [
        ("lucky_donor.csv", (), r"\n10.0,10.0,10.0,10.0,(9\.9|10\.[01])"),
        ("stata_dots.csv", (), r"^[^\n]*(\n[^\n]*,(1[89]|[23]\d|4[0-8])(\.\d+)?)+\n$"),
        ("true_false.csv", (), r"\n31,119,False\n"),
        ("binary.csv", (), r"\n31,119,0\n"),
        ("leading_zeros.csv", (), r"\n10.2,5.2,00\d{4}\n"),
        ("absent_row.csv", (), r"(?s)\nf,2,,,\n.*\nj,2,5,[45],5\n"),
        ("label_row.csv", (), r"\nLabel,0,0,1,1\nalanine,0.8,1\.[0-4]"),
        ("footer.txt", (), r"(?s)\t0\.(8[7-9]|9[01])\d*\t0.93\n.*_end\n"),
        ("flags_after_numbers.tsv", (), r"^[^:]* [a-z]\b[^:]*$"),
        ("fill_one_column.csv", ("--fill", "weight"), r"\n161,71,5[5-9],0\n"),
        ("mostly_missing_row.tsv", ("--max-missing", 0.6), r"\nP6(\t22[.\d]*){6}\nP7.*(NA|\t\t)"),
    ],
)
def test_tables_that_are_easily_misread(name, options, pattern):
    run("impute", SHARED / "data" / "misread" / name, "out.txt", *options, method=None)
    assert re.search(pattern, Path("out.txt").read_text())
