"""Checks against the real files, cases and oracle in ../shared, where that folder exists."""

import json
import sys

import numpy as np
import pandas as pd
import pytest

from harness import ROOT, impute, load, refused, same_bits, save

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


def test_weather():
    table = workloads.make("weather")
    save("in.h5", table)
    assert impute(ranks=2)["rows"] == 145_460
    verdict = oracle.check(table, load())
    assert verdict.checked > 0
    assert not verdict.wrong, verdict
