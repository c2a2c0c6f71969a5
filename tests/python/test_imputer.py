import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn.impute
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import nan_euclidean_distances
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from harness import NAN, gappy, impute, load, same_bits, save
from kinfill import KNNImputer

PACKAGES = Path(__file__).parents[2] / "build" / "python"


def manhattan(x, y, *, missing_values):
    return np.nanmean(np.abs(x - y)) if np.isfinite(x - y).any() else NAN


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": "distance", "n_neighbors": 3},
        {"weights": lambda distances: np.exp(-distances)},
        {"metric": manhattan, "weights": "distance"},
        {"missing_values": -1, "add_indicator": True},
        {"keep_empty_features": True, "add_indicator": True},
    ],
)
def test_agrees_with_scikit_learn(options):
    train, table = gappy(80), gappy(40, seed=1)
    train[:, 2], train[:, 3] = NAN, np.arange(80) / 50
    train, table = (
        pd.DataFrame(each).add_prefix("c").fillna(options.get("missing_values", NAN))
        for each in [train, table]
    )
    ours, theirs = KNNImputer(**options).fit(train), sklearn.impute.KNNImputer(**options).fit(train)
    filled = ours.set_output(transform="pandas").transform(table)
    np.testing.assert_allclose(filled, theirs.transform(table), rtol=1e-9)
    # scikit-learn leaves out the name of an empty column even when it keeps the column.
    assert [name for name in filled if name != "c2"] == list(theirs.get_feature_names_out())


@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": "distance", "scale": "standard"},
        {"min_shared": 0.7, "aggregate": "median"},
        {"regression": 0.4},
    ],
)
def test_the_same_bits_as_the_command_line(options, dtype, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = gappy(3000, 24).round(1).astype(dtype)
    save("in.h5", table)
    impute(*(f"--{name.replace('_', '-')}={value}" for name, value in options.items()), ranks=2)
    assert same_bits(KNNImputer(**options).fit_transform(table), load())


@pytest.mark.parametrize("copy", [True, False])
def test_any_layout(copy):
    expected = KNNImputer().fit_transform(gappy())
    frozen = gappy()
    frozen.flags.writeable = False
    strided = np.repeat(gappy(), 2, axis=1)[:, ::2]
    for table in [gappy(), np.asfortranarray(gappy()), strided, frozen]:
        assert np.array_equal(KNNImputer(copy=copy).fit_transform(table), expected)
        assert np.isnan(table).any() == (copy or table is frozen)
    assert np.array_equal(KNNImputer(copy=copy).fit_transform(gappy().astype(">f8")), expected)


def test_the_training_table_may_change_after_fit():
    train = gappy()
    imputer = KNNImputer(copy=False).fit(train)
    train[:] = 0
    assert same_bits(imputer.transform(gappy()), KNNImputer().fit_transform(gappy()))


def test_parameters_may_change_after_fit():
    imputer = KNNImputer(n_neighbors=1).fit(gappy()).set_params(n_neighbors=9, add_indicator=True)
    expected = KNNImputer(n_neighbors=9, add_indicator=True).fit_transform(gappy())
    assert same_bits(imputer.transform(gappy()), expected)


@pytest.mark.parametrize(
    "options",
    [
        {"n_neighbors": 0},
        {"weights": "inverse"},
        {"metric": "euclidean"},
        {"scale": "z"},
        {"min_shared": 2},
        {"regression": -1},
        {"regression": 0.5, "weights": np.sqrt},
        {"n_jobs": 0},
        {"keep_empty_features": 1},
        {"missing_values": "?"},
        {"scale": "standard", "metric": nan_euclidean_distances},
    ],
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        KNNImputer(**options).fit(gappy())


def test_a_fit_that_fails_changes_nothing():
    imputer = KNNImputer().fit(gappy())
    with pytest.raises(ValueError, match="row 1, column 0"):
        imputer.fit([[1, 2], [1e200, 3]])
    assert same_bits(imputer.transform(gappy()), KNNImputer().fit_transform(gappy()))


def test_python_exits_cleanly_under_a_daemon_thread():
    code = """
import threading, time, kinfill
imputer = kinfill.KNNImputer().fit([[1, 2], [3, 4]])
def serve():
    while True:
        imputer.transform([[1, float("nan")]])
threading.Thread(target=serve, daemon=True).start()
time.sleep(0.2)
"""
    result = subprocess.run([sys.executable, "-c", code], cwd=PACKAGES, capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_grid_search_in_other_processes(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(PACKAGES))
    table = gappy()
    grid = {"knnimputer__n_neighbors": [1, 30], "knnimputer__scale": [None, "minmax"]}
    search = GridSearchCV(make_pipeline(KNNImputer(), Ridge()), grid, n_jobs=2, error_score="raise")
    assert search.fit(table, np.nansum(table, axis=1)).best_params_["knnimputer__n_neighbors"] == 30


def test_a_pickle_is_the_table_and_the_parameters():
    imputer = KNNImputer(add_indicator=True, scale="minmax").fit(gappy())
    stored = pickle.dumps(imputer)
    assert len(stored) < gappy().nbytes + 1000
    assert b"sklearn" not in stored
    assert same_bits(pickle.loads(stored).transform(gappy()), imputer.transform(gappy()))


def test_a_pickle_of_format_2():
    imputer = pickle.loads((Path(__file__).parent / "format_2.pickle").read_bytes())
    assert imputer.transform([[1.3, NAN]])[0, 1] == pytest.approx(13, abs=0.01)


def test_a_large_table_while_python_exits():
    code = """import atexit, kinfill, numpy
imputer = kinfill.KNNImputer(n_jobs=2)
atexit.register(lambda: print(imputer.fit_transform(numpy.ones((3000, 500))).sum()))"""
    env = {"PYTHONPATH": PACKAGES, "PYTHONDONTWRITEBYTECODE": "1"}
    assert subprocess.check_output([sys.executable, "-c", code], env=env) == b"1500000.0\n"


def test_several_threads_at_once():
    imputer = KNNImputer().fit(gappy(5000))
    tables = [gappy(500, seed=seed) for seed in range(16)]
    with ThreadPoolExecutor(4) as pool:
        for table, filled in zip(tables, pool.map(imputer.transform, tables), strict=True):
            assert same_bits(filled, imputer.transform(table))


def test_a_forked_child_can_use_threads():
    imputer = KNNImputer(n_jobs=-1)
    expected = imputer.fit_transform(gappy(9000))

    def again():
        assert same_bits(imputer.transform(gappy(9000)), expected)

    child = multiprocessing.get_context("fork").Process(target=again, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.fixture
def _ctrl_c_raises():
    """A shell makes its background jobs ignore SIGINT, and Python then leaves it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("_ctrl_c_raises")
def test_another_thread_runs_and_ctrl_c_stops_it():
    table = gappy(100_000, 64)
    imputer = KNNImputer(copy=False, n_jobs=1).fit(table)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        imputer.transform(table)
    assert np.isnan(table[-100:]).any()
