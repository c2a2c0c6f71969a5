"""What the default method takes each column for."""

import netCDF4
import numpy as np
import pandas as pd
import pytest

from harness import gappy, impute, read_csv, run

ROWS = 200
RISING = np.arange(ROWS)
SHUFFLED = np.random.default_rng(0).permutation(ROWS)


def is_used(name, cells, *options, ranks=None):
    frame = pd.DataFrame(gappy(ROWS, 2), columns=["a", "b"]).assign(**{name: cells})
    frame.to_csv("in.csv", index=False)
    return name in impute(*options, source="in.csv", method=None, ranks=ranks)["columns_used"]


@pytest.mark.parametrize(
    ("name", "cells", "used"),
    [
        ("n", RISING + 1, False),
        ("n", SHUFFLED, False),
        ("SEQN", RISING * 3 + 51624, False),
        ("patient_id", RISING // 4, False),
        ("PassengerId", SHUFFLED + 892, False),
        ("subject", [f"{n // 4}{'a' * (n == 50)}" for n in range(ROWS)], False),
        ("studentid", RISING // 4, False),
        ("amount_paid", SHUFFLED * 37, True),
        ("ID_score", SHUFFLED % 7, True),
        ("n", RISING + 1820, True),
        ("year", RISING + 1820, True),
        ("age", RISING, True),
        ("acid", SHUFFLED % 17, True),
        ("price", np.sort(SHUFFLED**2), True),
    ],
)
def test_identifiers_are_left_out(name, cells, used):
    assert is_used(name, cells) == is_used(name, cells, ranks=3) == used


def test_an_identifier_is_named_and_can_be_brought_in():
    assert is_used("id", RISING, "--as-is")
    assert is_used("id", RISING, "--columns", "a,b,id")
    assert is_used("id", RISING, "--method", "knn")
    said = run("impute", "in.csv", "out.csv", method=None).stdout
    assert "Identifiers, not used unless --columns names them: id" in said


@pytest.mark.parametrize(
    "levels",
    [
        ["00100", "02134", "90210"],
        ["0", "1", "3+"],
        ["1", "1", "2", "2", "3", "APPR", "NOT", "PEND", "PROB"],
    ],
)
def test_codes_and_open_ended_answers_are_categories(levels):
    place = RISING % len(levels)
    frame = pd.DataFrame({"x": place + gappy(ROWS, 1, 0)[:, 0] / 9, "code": np.take(levels, place)})
    frame.assign(code=frame["code"].mask(RISING % 11 == 0)).to_csv("in.csv", index=False)
    run("impute", "in.csv", "out.csv", method=None)
    assert read_csv("out.csv", dtype=str)["code"].equals(frame["code"])


def test_levels_that_may_be_one_are_pointed_out():
    sexes = ["Male.", *np.take(["male", "female"], RISING[1:] % 2)]
    pd.DataFrame({"a": gappy(ROWS, 1)[:, 0], "sex": sexes}).to_csv("in.csv", index=False)
    said = run("impute", "in.csv", "out.csv", "--categorical", "sex").stderr
    assert "'Male.' and 'male' are taken for different levels" in said


def test_a_column_of_mostly_numbers_is_not_taken_for_text_in_silence():
    names = [str(n % 22 + 1) if n % 5 else "X" for n in RISING]
    pd.DataFrame({"a": gappy(ROWS, 1)[:, 0], "chr": names}).to_csv("in.csv", index=False)
    said = run("impute", "in.csv", "out.csv").stdout
    assert "'chr' is mostly numbers, but is taken for text, as it has 'X'" in said


@pytest.mark.parametrize("method", ["learned", "knn", "mean"])
def test_netcdfs_coordinates_are_never_filled_and_its_flags_are_categories(method):
    flags = np.take([1, 4, 9], RISING % 3)
    variables = {
        "when": (RISING * 1.5, {"units": "Days Since 2020-01-01"}),
        "depth": (SHUFFLED * 0.5, {}),
        "heat": (flags + gappy(ROWS, 1, 0)[:, 0], {"coordinates": "depth"}),
        "quality": (flags, {"flag_values": [1, 4, 9]}),
    }
    with netCDF4.Dataset("in.nc", "w") as file:
        file.createDimension("row", ROWS)
        for j, (name, (cells, attributes)) in enumerate(variables.items()):
            variable = file.createVariable(name, cells.dtype, "row", fill_value=-99)
            variable.setncatts(attributes)
            variable[:] = np.ma.masked_where(j == RISING % 10, cells)
    summary = impute("--method", method, source="in.nc")
    assert summary["left_by_reason"]["coordinate"] == summary["left_missing"] == 40
    with netCDF4.Dataset("out.h5") as file:
        assert [np.ma.count_masked(file[name][:]) for name in variables] == [20, 20, 0, 0]
        assert set(file["quality"][:]) == {1, 4, 9}
