"""Exact k-nearest-neighbour imputation, as a fast replacement for scikit-learn's KNNImputer."""

from kinfill._core import __version__
from kinfill._imputer import KNNImputer

KNNImputer.__module__ = __name__  # So that pickles name no private module.

__all__ = ["KNNImputer", "__version__"]
