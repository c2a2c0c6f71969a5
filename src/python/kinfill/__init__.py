"""Exact k-nearest-neighbour imputation, as a fast replacement for scikit-learn's KNNImputer."""

from kinfill._core import __version__
from kinfill.impute import KNNImputer
from kinfill.model import Imputer, load
from kinfill.pooling import Pooled, pool

__all__ = ["Imputer", "KNNImputer", "Pooled", "__version__", "load", "pool"]
