"""Exact k-nearest-neighbour imputation, as a fast replacement for scikit-learn's KNNImputer."""

from kinfill._core import __version__
from kinfill.impute import KNNImputer

__all__ = ["KNNImputer", "__version__"]
