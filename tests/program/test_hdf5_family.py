"""Each kind of HDF5 table is read as its own software reads it, and still opens there."""

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import reference
from harness import NAN, gappy, impute, load, read_csv, refused, run, same_bits, save

NAMES = list("gfedcba")
WHOLE = np.round(gappy() * 1000)


@pytest.mark.parametrize("storage", [{}, {"compression": "szip"}, {"scaleoffset": 0}])
@pytest.mark.parametrize("dtype", ["<i2", ">i4", "<i8"])
def test_integers_become_float64_unless_rounded(dtype, storage):
    save("in.h5", np.nan_to_num(WHOLE, nan=-9999).astype(dtype), **storage)
    assert "become float64" in run("impute", "in.h5", "out.h5", "--missing=-9999").stdout
    np.testing.assert_allclose(load(), reference.impute(WHOLE))
    impute("--missing=-9999", "--round", "*", ranks=2)
    assert same_bits(load(), reference.impute(WHOLE, rounded=range(7)).astype(dtype))


def test_integers_that_float64_would_change():
    save("in.h5", np.array([[2**53 + 1, 1], [5, 0], [6, 3]]))
    assert "9007199254740993" in refused("impute", "in.h5", "out.h5", "--missing", 0, ranks=2)
    impute("--missing", 0, "--round", "*")
    assert load().tolist() == [[2**53 + 1, 1], [5, 2], [6, 3]]
    run("impute", "in.h5", "out.csv", "--missing", 0)
    assert read_csv("out.csv", header=None)[0][0] == 2**53 + 1


def test_a_marker_matches_as_the_file_stores_it():
    table = gappy().astype("f4")
    save("in.h5", np.nan_to_num(table, nan=-99.9))
    assert impute("--missing=-99.9")["gaps"] == np.isnan(table).sum()


def test_a_fill_that_does_not_fit_is_an_error():
    save("in.h5", np.array([[1, 0]], "u1"))
    save("train.h5", np.array([[1, 300.0]]))
    words = ["--train", "train.h5", "--missing", 0, "--round", "*"]
    assert "cannot hold 300" in refused("impute", "in.h5", "out.h5", *words)


@pytest.mark.parametrize("text", ["S3", h5py.string_dtype()])
def test_records(text, filled):
    records = np.zeros(300, [("x", ">f8"), ("note", text), ("y", "f8", (6,)), ("n", "i4")])
    records["x"], records["y"], records["n"] = gappy()[:, 0], gappy()[:, 1:], np.arange(300)
    records["note"] = [b"abc", b"abc", b""] * 100
    save("in.h5", records, compression="gzip")
    assert impute("--ignore", "n", ranks=2)["columns_used"][:2] == ["x", "y.0"]
    assert np.array_equal(np.c_[load()["x"], load()["y"]], filled)
    assert load()[["note", "n"]].tolist() == records[["note", "n"]].tolist()
    impute("--categorical", "note")
    assert set(load()["note"]) == {b"abc"}
    assert "add --round n" in refused("impute", "in.h5", "new.h5", "--missing", "n=7")


@pytest.mark.parametrize("layout", ["fixed", "table"])
def test_pandas(layout, filled):
    frame = pd.DataFrame(gappy(), np.arange(300) * 1000, NAMES)
    frame = frame.assign(when=np.datetime64("2026-01-01", "ns"), who="x")
    extras = {"data_columns": ["e"], "complevel": 1} if layout == "table" else {}
    frame.to_hdf("in.h5", key="df", format=layout, **extras)
    assert impute(ranks=2)["columns_used"] == NAMES
    frame[NAMES] = filled
    pd.testing.assert_frame_equal(pd.read_hdf("out.h5"), frame)
    if layout == "table":
        assert len(pd.read_hdf("out.h5", where="e > 0")) == (frame["e"] > 0).sum()


def test_pandas_categories_are_not_numbers():
    frame = pd.DataFrame({"x": [1, 1.1, 9], "kind": pd.Categorical(["b", None, "a"])})
    frame.set_index([[7, 8, 9], [1, 2, 3]]).rename_axis(["i", "j"]).to_hdf(
        "in.h5", key="df", format="table"
    )
    assert impute()["columns_used"] == ["x"]
    impute("--categorical", "kind", "-k", 1)
    assert pd.read_hdf("out.h5")["kind"].tolist() == ["b", "b", "a"]


def test_a_dataset_for_each_column(filled):
    with h5py.File("in.h5", "w", track_order=True) as file:
        for name, column in zip(NAMES, gappy().T, strict=True):
            file.create_dataset(name, data=column, compression="gzip")
        file["who"] = ["x"] * 300
        file["short"] = [1, 2]
    impute(ranks=3)
    assert np.array_equal(np.transpose([load(path=name) for name in NAMES]), filled)
    run("impute", "in.h5", "out.csv")
    assert list(read_csv("out.csv")) == [*NAMES, "who"]


def test_pandas_blocks_keep_the_frames_order():
    columns = pd.MultiIndex.from_tuples([("m", "i"), ("m", "f"), ("n", "yes"), ("n", "s")])
    pd.DataFrame([[1, 0.5, True, "x"], [2, NAN, False, "y"]], columns=columns).to_hdf(
        "in.h5", key="df"
    )
    assert impute()["columns_used"] == ["m.i", "m.f", "n.yes"]
    assert "format='table'" in refused("impute", "in.h5", "new.h5", "--categorical", "n.s")


def test_a_cube_is_not_passed_over_for_a_small_table():
    save("in.h5", np.zeros((3, 3, 3)), "temperature")
    save("in.h5", np.zeros((3, 2)), "time_bounds")
    assert "/temperature is 3-D" in refused("impute", "in.h5", "out.h5")
    assert "--dataset /time_bounds" in run("inspect", "in.h5").stdout


def test_anndata(filled):
    obs = pd.DataFrame({"x": np.arange(300.0), "n": pd.array([4, None, 4] * 100, "Int64")})
    obs = obs.assign(kind=pd.Categorical(["a", "a", None] * 100)).rename(index=str)
    data = anndata.AnnData(gappy(), obs, pd.DataFrame(index=NAMES), obsm={"pca": np.eye(300, 2)})
    data.write_h5ad("in.h5ad")
    run("impute", "in.h5ad", "out.h5ad", ranks=2)
    assert same_bits(anndata.read_h5ad("out.h5ad").X, filled)
    run("impute", "in.h5ad", "out.csv")
    assert list(read_csv("out.csv")) == NAMES
    run("impute", "in.h5ad", "obs.h5ad", "--dataset=obs", "--round=n", "--categorical=kind")
    assert anndata.read_h5ad("obs.h5ad").obs.equals(obs.fillna({"n": 4, "kind": "a"}))

    data.X = scipy.sparse.csr_matrix(data.X)
    data.write_h5ad("in.h5ad")
    assert "/X is a sparse matrix" in refused("impute", "in.h5ad", "new.h5ad")


def test_loom(filled):
    save("in.h5", gappy().T, "matrix", chunks=(4, 64))
    save("in.h5", np.array(NAMES, "S"), "row_attrs/Gene")
    save("in.h5", np.eye(300, 2), "col_attrs/tSNE")
    impute("--transpose", ranks=2)
    assert np.array_equal(load(path="matrix").T, filled)


@pytest.mark.parametrize(("table", "kind"), [(gappy(), "double"), (WHOLE, "int32")])
def test_a_matlab_matrix_is_turned_back(table, kind):
    stored = table if kind == "double" else np.nan_to_num(table, nan=-9999).astype(kind)
    with h5py.File("in.mat", "w", userblock_size=512) as file:
        file.create_dataset("m", data=stored.T, chunks=(7, 64), compression="gzip")
        file["title"] = np.array([[104, 105], [104, 111]], "u2")
        file["#refs#/a"] = np.eye(2)
        file["m"].attrs["MATLAB_class"] = np.bytes_(kind)
        file["title"].attrs["MATLAB_class"] = np.bytes_("char")
    assert "300 rows of 7" in run("impute", "in.mat", "out.mat", "--missing=-9999", ranks=2).stdout
    with h5py.File("out.mat") as file:
        np.testing.assert_allclose(file["m"][...].T, reference.impute(table), atol=1e-15)
        assert (file["m"].attrs["MATLAB_class"], file.userblock_size) == (b"double", 512)
