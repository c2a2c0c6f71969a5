import re

import numpy as np
import pytest
from sklearn.impute import KNNImputer

from harness import NAN, gappy, impute, load, run, same_bits, save


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("separate", [False, True])
def test_agrees_with_scikit_learn(weights, separate):
    table = gappy(400, 12)
    train = gappy(700, 12, seed=1) if separate else table
    save("in.h5", table)
    save("train.h5", train)
    impute("-k", 3, "--weights", weights, *(["--train", "train.h5"] if separate else []), ranks=2)
    expected = KNNImputer(n_neighbors=3, weights=weights).fit(train).transform(table)
    np.testing.assert_allclose(load(), expected, atol=1e-9)


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_same_bits_on_any_layout(dtype):
    save("in.h5", np.round(gappy(3000, 24, 0.3) * 2).astype(dtype))
    impute("--weights", "distance", "--threads", 1)
    expected = load()
    isas = re.search(r"can run (.*)\)", run("--version").stdout)[1].split(", ")
    for ranks, isa in zip([1, 2, 3, 7], isas * 4, strict=False):
        summary = impute("--weights", "distance", "--isa", isa, "--threads", 2, ranks=ranks)
        assert (summary["ranks"], summary["threads"], summary["isa"]) == (ranks, 2, isa)
        assert same_bits(load(), expected)


@pytest.mark.parametrize("ranks", [None, 7])
def test_accounts_for_every_gap(ranks):
    save("in.h5", np.array([[1, 10, NAN], [1.5, NAN, NAN], [NAN, NAN, NAN], [5, 30, NAN]]))
    summary = impute("-k", 1, ranks=ranks)
    np.testing.assert_array_equal(
        load(), [[1, 10, NAN], [1.5, 10, NAN], [2.5, 20, NAN], [5, 30, NAN]]
    )
    counts = ["rows", "columns", "gaps", "filled_from_donors", "filled_from_mean", "left_missing"]
    assert [summary[name] for name in counts] == [4, 3, 7, 1, 2, 4]
    assert summary["pairs_examined"] > 0
    assert summary["peak_memory_bytes"] > 2**20
    assert {"read", "index", "search", "write"} <= summary["seconds"].keys()


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("shape", [(0, 4), (4, 0), (0, 0)])
def test_an_empty_table_stays_empty(shape, ranks):
    save("in.h5", np.zeros(shape))
    assert impute(ranks=ranks)["gaps"] == 0
    assert load().shape == shape


def test_an_empty_training_table_fills_nothing():
    save("in.h5", gappy())
    save("train.h5", np.zeros((0, 7)))
    summary = impute("--train", "train.h5", ranks=2)
    assert summary["left_missing"] == summary["gaps"] > 0
    assert same_bits(load(), gappy())


def test_donors_from_another_dataset_of_the_same_file():
    save("in.h5", np.array([[1, NAN]]), "test")
    save("in.h5", np.array([[0.0, 7], [9, 8]]), "train")
    impute("--dataset", "test", "--train-dataset", "train", "-k", 1)
    assert load(path="test").tolist() == [[1, 7]]


@pytest.mark.parametrize(("ranks", "most_pairs"), [(None, 0.6), (2, 0.85)])
def test_a_table_that_is_its_own_donors_compares_a_pair_once(ranks, most_pairs):
    rng = np.random.default_rng(0)
    table = np.where(rng.random((3000, 60)) < 0.1, np.nan, rng.normal(size=(3000, 60)))
    save("in.h5", table)
    save("copy.h5", table)
    twice = impute("--train", "copy.h5")["pairs_examined"]
    expected = load()
    assert impute(ranks=ranks)["pairs_examined"] < most_pairs * twice
    assert same_bits(load(), expected)
