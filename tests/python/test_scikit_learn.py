"""scikit-learn's own checks and installed tests, with our class in place of its own."""

import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.utils.estimator_checks import check_estimator

import kinfill

SWAP_AND_RUN = """
import sys, kinfill, pytest, sklearn.impute
sklearn.impute.KNNImputer = kinfill.KNNImputer
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", "--pyargs", *sys.argv[1:]]))
"""


@pytest.mark.parametrize("options", [{}, {"scale": "robust", "add_indicator": True}])
def test_check_estimator(options):
    check_estimator(kinfill.KNNImputer(**options))


def test_installed_tests(tmp_path):
    modules = ["sklearn.impute.tests.test_knn", "sklearn.impute.tests.test_common"]
    result = subprocess.run(
        [sys.executable, "-c", SWAP_AND_RUN, *modules],
        cwd=tmp_path,
        env={"PYTHONPATH": Path(kinfill.__file__).parents[1], "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-5000:]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_check_estimator_on_the_imputer_with_every_option():
    check_estimator(kinfill.Imputer())
