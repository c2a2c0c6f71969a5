"""netCDF's conventions for gaps, packing and ranges."""

import h5py
import netCDF4
import numpy as np
import pytest

import reference
from harness import NAN, gappy, impute, load, read_csv, refused, run, save

WHOLE = np.round(gappy() * 1000)

NETCDF = {
    "fill value": ("f4", -999, {}),
    "default fill": ("f8", None, {}),
    "default fill of integers": ("i2", None, {}),
    "default fill of int64": ("i8", None, {}),
    "fill value of int64": ("i8", -(2**63), {}),
    "missing value": ("i4", None, {"missing_value": np.int32(-9999)}),
    "valid range": ("f8", NAN, {"valid_range": [-2000.0, 2000.0]}),
    "packed": ("i2", -32768, {"scale_factor": 0.5, "add_offset": 100.0}),
    "unsigned": ("i2", -1, {"_Unsigned": "true", "scale_factor": 0.125, "add_offset": -4000.0}),
}


@pytest.mark.parametrize("kind", NETCDF)
def test_netcdf(kind):
    dtype, fill, attributes = NETCDF[kind]
    with netCDF4.Dataset("in.nc", "w") as file:
        file.createDimension("time", None)
        file.createDimension("site", 7)
        file.createVariable("time", "f8", ["time"])[:] = np.arange(300)
        variable = file.createVariable("v", dtype, ["time", "site"], zlib=True, fill_value=fill)
        variable.setncatts(attributes | {"units": "K"})
        variable[:] = np.ma.array(np.nan_to_num(WHOLE), mask=np.isnan(WHOLE))
    with netCDF4.Dataset("in.nc") as file:
        table = file["v"][:].astype(float).filled(NAN)
    run("impute", "in.nc", "out.nc", ranks=2)
    with netCDF4.Dataset("out.nc") as file:
        variable, step = file["v"], attributes.get("scale_factor", 0)
        assert (variable.dimensions, variable.units) == (("time", "site"), "K")
        assert variable.dtype == (dtype if step or dtype[0] == "f" else "f8")
        output = variable[:].filled(NAN)
    assert np.array_equal(output[~np.isnan(table)], table[~np.isnan(table)])
    np.testing.assert_allclose(output, reference.impute(table), rtol=1e-7, atol=step / 2)


def test_netcdf_variables_go_together_by_their_dimension():
    with netCDF4.Dataset("in.nc", "w") as file:
        for name, size in [("time", None), ("edge", 2), ("depth", 3)]:
            file.createDimension(name, size)
        file.createVariable("time", "f8", ["time"]).bounds = "edges"
        file.createVariable("edges", "f8", ["time", "edge"])[:] = np.eye(3, 2)
        for name, dimension in [("a", "time"), ("b", "time"), ("other", "depth")]:
            file.createVariable(name, "f8", [dimension])[:] = [1, 2, 3]
        file["time"][:] = [1, 2, 3]
    assert impute(source="in.nc")["columns_used"] == ["a", "b"]
    with netCDF4.Dataset("in.nc", "a") as file:
        file["a"][3] = 4
    assert "only 3 of the 4 records" in refused("impute", "in.nc", "new.nc")


f4, i1, i2 = np.float32, np.int8, np.int16
HUNDREDTHS = {"scale_factor": f4(0.01)}

# The stored type, its attributes, stored numbers, and what each means.
RANGES = {
    "float on packed": (
        "i2",
        HUNDREDTHS | {"valid_range": f4([0, 99.9])},
        {0: 0, 5000: 50, 9990: 99.9, 9991: NAN, -1: NAN},
    ),
    "each bound alone": (
        "i2",
        HUNDREDTHS | {"add_offset": f4(273.15), "valid_min": f4(200.1), "valid_max": i2(3000)},
        {-7305: 200.1, -7306: NAN, 3000: 303.15, 3001: NAN},
    ),
    "integer on packed": (
        "i2",
        HUNDREDTHS | {"valid_range": i2([0, 9990])},
        {9990: 99.9, 9991: NAN, -1: NAN},
    ),
    "negative scale": (
        "i2",
        {"scale_factor": -0.5, "valid_min": 0.0},
        {-200: 100, 0: 0, 1: NAN},
    ),
    "float that can only be in stored units": (
        "u2",
        {"scale_factor": 0.02, "valid_range": [7500.0, 65534.0]},
        {7500: 150, 15000: 300, 7499: NAN},
    ),
    "float that may be in either units": (
        "i2",
        HUNDREDTHS | {"add_offset": f4(-100), "valid_range": f4([0, 20000])},
        {100: -99, 19000: 90, -1: NAN},
    ),
    "float64 on packed float32": (
        "f4",
        {"scale_factor": 10.0, "valid_range": [0.0, 100.0]},
        {5: 50, 90: 900, 101: NAN},
    ),
    "generous float on a short": (
        "i2",
        HUNDREDTHS | {"valid_range": f4([0, 600])},
        {150: 1.5, 32000: 320, -9999: NAN},
    ),
    "generous float on a byte": (
        "i1",
        {"scale_factor": f4(0.4), "add_offset": f4(50), "valid_max": f4(110)},
        {-100: 10, 127: 100.8},
    ),
    "unsigned byte": ("i1", {"valid_range": i2([0, 250])}, {5: 5, -6: 250, -5: NAN}),
    "unsigned byte by its maximum": ("i1", {"valid_max": i2(200)}, {5: 5, -56: 200, -55: NAN}),
    "unsigned byte, wrapped": ("i1", {"valid_range": i1([0, -6])}, {5: 5, -6: 250, -5: NAN}),
    "unsigned byte, packed": (
        "i1",
        {"scale_factor": f4(0.5), "valid_range": f4([0, 100])},
        {5: 2.5, -56: 100, -55: NAN},
    ),
    "unsigned short": ("i2", {"valid_range": [0, 65000]}, {5: 5, -536: 65000, -535: NAN}),
    "signed byte": ("i1", {"valid_range": i2([-100, 200])}, {-100: -100, 127: 127, -101: NAN}),
    "float32 on float64": ("f8", {"valid_range": f4([0.1, 0.7])}, {0.1: 0.1, 0.7: 0.7, 0.8: NAN}),
    "not a number": ("f8", {"valid_range": [NAN, 5]}, {-1: -1, 5: 5}),
}


def meanings(dtype, attributes, stored):
    """What kinfill takes a column of stored numbers for, and the run's summary and messages."""
    save("in.h5", np.c_[stored, np.full(len(stored), stored[0])].astype(dtype))
    with h5py.File("in.h5", "a") as file:
        file["X"].attrs.update(attributes)
    constant = ("--method", "constant", "--fill-value", 12345, "--as-is")
    result = run("impute", "in.h5", "out.csv", *constant, ranks=2)
    return read_csv("out.csv", header=None)[0].replace(12345, NAN), result.stderr


@pytest.mark.parametrize("kind", RANGES)
def test_valid_range(kind):
    dtype, attributes, cells = RANGES[kind]
    found, warnings = meanings(dtype, attributes, list(cells))
    expected = np.array(list(cells.values()))
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    outside = np.isnan(expected).sum()
    assert (f"valid range turns {outside} cell" in warnings) == (outside > 0)
    assert (f"valid range turns {outside} cell" in run("inspect", "in.h5").stdout) == (outside > 0)
    assert impute("--as-is")["outside_valid_range"] == outside
    observed = ~np.isnan(expected)
    before, after = load("in.h5")[observed, 0], load()[observed, 0]
    assert np.array_equal(after, before if after.dtype == before.dtype else expected[observed])


def test_a_fill_value_is_not_counted_as_out_of_range():
    meanings("i2", {"valid_range": i2([0, 9]), "_FillValue": i2(-1)}, [1, -1, -1, 10])
    summary = impute()
    assert (summary["gaps"], summary["outside_valid_range"]) == (3, 1)


@pytest.mark.parametrize(
    ("dtype", "attributes", "marker"),
    [
        ("f8", {"missing_value": f4(-99.9)}, -99.9),
        ("i2", HUNDREDTHS | {"missing_value": -9.99}, -999),
    ],
)
def test_a_missing_value_of_another_type(dtype, attributes, marker):
    assert meanings(dtype, attributes, [1, marker])[0].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("dtype", "bounds"), [("f8", [9, -9]), ("i2", [9, -9]), ("u1", [300, 400])]
)
def test_an_empty_range_is_refused(dtype, bounds):
    save("in.h5", np.ones((3, 2), dtype))
    with h5py.File("in.h5", "a") as file:
        file["X"].attrs["valid_range"] = bounds
    assert "valid range is empty" in refused("impute", "in.h5", "out.h5")


def test_a_huge_marker_is_no_reason_to_keep_integers():
    save("in.h5", np.array([[1, 2], [1, -(2**63)], [1, 3]]))
    impute(f"--missing={-(2**63)}")
    assert load()[1, 1] == 2.5


@pytest.mark.parametrize("by_attribute", [True, False])
def test_an_integer_next_to_a_huge_marker_is_not_a_gap(by_attribute):
    save("in.h5", np.array([[1, 10**18], [1, 10**18 + 5], [1, 3]]))
    options = [] if by_attribute else ["--missing", 10**18]
    with h5py.File("in.h5", "a") as file:
        file["X"].attrs["_FillValue"] = 10**18 if by_attribute else -1
    assert str(10**18 + 5) in refused("impute", "in.h5", "out.h5", *options)
    assert impute(*options, "--round", "*")["gaps"] == 1
    assert load()[1, 1] == 10**18 + 5
