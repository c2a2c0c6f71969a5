"""The scikit-learn estimator. Pickles name this module, so it must stay."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.impute import MissingIndicator
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.validation import check_is_fitted, validate_data

from kinfill import _core
from kinfill._blocks import blocks, map_blocks
from kinfill._callables import Metric, Table, WeightFunction, average, fills_by_metric
from kinfill._settings import Options, marker_of, means_nan, options_of, threads_of

PICKLE_FORMAT = 2
# What a pickle leaves out, as it can be made again from the training table.
DERIVED = ("_index", "_gaps")
# A table that is not C-ordered float64 is filled through a copy of this size.
BLOCK_CELLS = 1 << 22


class KNNImputer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Fills each gap from the nearest training rows that have its column.

    It gives the result of `sklearn.impute.KNNImputer`. Where donors tie, the lowest row wins.

    Parameters
    ----------
    missing_values : number, np.nan, None or pandas.NA, default=np.nan
        What stands for a gap.
    n_neighbors : int, default=5
        Donors for each gap.
    weights : {"uniform", "distance"} or callable, default="uniform"
        A callable turns one gap's distances, of shape (1, up to k), into weights. It is slow.
    metric : "nan_euclidean" or callable, default="nan_euclidean"
        A callable is `metric(x, y, *, missing_values)` for two rows. It is very slow.
    copy : bool, default=True
        If False, `transform` fills a writable array of floats in place. `fit` always copies.
    add_indicator : bool, default=False
        Appends a column of 0 and 1 for each column that had gaps in `fit`.
    keep_empty_features : bool, default=False
        Whether a column with no value in `fit` is kept, as zeros, or dropped.
    scale : {None, "standard", "minmax", "robust"}, default=None
        Scales columns for the distance alone; fills stay in their own units.
    min_shared : float, default=0.0
        The fraction of a row's observed columns that a donor must share.
    aggregate : {"mean", "median"}, default="mean"
        How the donors' values become a fill.
    regression : float, default=0.0
        The share of each fill that comes from a linear regression on the row's other columns.
    n_jobs : int, default=None
        Threads. None leaves it to OpenMP, which takes every CPU unless told otherwise.

    Attributes
    ----------
    indicator_ : MissingIndicator or None
    n_features_in_ : int
    feature_names_in_ : ndarray of str, if `fit` was given names
    """

    def __init__(
        self,
        *,
        missing_values: object = np.nan,
        n_neighbors: int = 5,
        weights: Literal["uniform", "distance"] | WeightFunction | None = "uniform",
        metric: Literal["nan_euclidean"] | Metric = "nan_euclidean",
        copy: bool = True,
        add_indicator: bool = False,
        keep_empty_features: bool = False,
        scale: Literal["none", "standard", "minmax", "robust"] | None = None,
        min_shared: float = 0.0,
        aggregate: Literal["mean", "median"] = "mean",
        regression: float = 0.0,
        n_jobs: int | None = None,
    ) -> None:
        self.missing_values = missing_values
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.copy = copy
        self.add_indicator = add_indicator
        self.keep_empty_features = keep_empty_features
        self.scale = scale
        self.min_shared = min_shared
        self.aggregate = aggregate
        self.regression = regression
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> "KNNImputer":
        """Keeps a copy of X, and indexes it."""
        before = vars(self).copy()
        try:
            options_of(self)
            train = self._with_gaps_as_nan(self._validated(X, reset=True), np.float64)
            self._take(train, threads_of(self.n_jobs))
            self._indexed()
        except BaseException:
            self.__dict__ = before  # A fit that fails changes nothing.
            raise
        return self

    @property
    def indicator_(self) -> MissingIndicator | None:
        if not hasattr(self, "_gaps"):
            raise AttributeError("indicator_ is set by fit")
        if not self.add_indicator:
            return None
        indicator = MissingIndicator(error_on_new=False).fit([np.where(self._gaps, np.nan, 0)])
        return indicator.set_params(missing_values=self.missing_values)

    def transform(self, X: ArrayLike) -> NDArray[np.floating[Any]]:
        """Returns X with its gaps filled. float32 stays float32."""
        check_is_fitted(self, "_train")
        given = self._validated(X, reset=False)
        in_place = not self.copy and given.flags.writeable
        table = self._with_gaps_as_nan(given, given.dtype, in_place)
        flags = np.isnan(table[:, self._gaps > 0]) if self.add_indicator else None
        if table.dtype == np.float64 and table.flags.c_contiguous:
            self._fill(table)
        else:
            for rows in blocks(table, BLOCK_CELLS):
                block = np.array(table[rows], dtype=np.float64, order="C")
                self._fill(block)
                table[rows] = block

        empty = self._gaps == len(self._train)
        if self.keep_empty_features:
            table[:, empty] = 0
        elif empty.any():
            table = table[:, ~empty]
        return table if flags is None else np.hstack([table, flags])

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The names of the columns that `transform` returns."""
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        kept: NDArray[np.object_] = names
        if not self.keep_empty_features:
            kept = names[self._gaps < len(self._train)]
        if (indicator := self.indicator_) is None:
            return kept
        return np.concatenate([kept, indicator.get_feature_names_out(names)])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = means_nan(self.missing_values)
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in DERIVED}
        return state | {"_format": PICKLE_FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["_format"] > PICKLE_FORMAT:
            raise ValueError("This KNNImputer was saved by a later release of kinfill; upgrade.")
        self.__dict__.update({name: value for name, value in state.items() if name != "_format"})
        if "_train" in state:
            self._take(np.require(state["_train"], np.float64, ["C", "A"]), threads=1)

    def _validated(self, X: ArrayLike, *, reset: bool) -> NDArray[Any]:
        floats = (np.float64, np.float32, np.float16)
        given = np.asarray(
            validate_data(self, X, reset=reset, dtype=floats, ensure_all_finite=False)
        )
        allow_nan = marker_of(self.missing_values) is None
        map_blocks(
            lambda rows: assert_all_finite(given[rows], allow_nan=allow_nan, input_name="X"),
            given,
            threads_of(self.n_jobs),
        )
        return given

    def _with_gaps_as_nan(
        self, given: NDArray[Any], dtype: Any, in_place: bool = False
    ) -> NDArray[Any]:
        table = given if in_place else np.empty(given.shape, dtype)
        marker = marker_of(self.missing_values)

        def convert(rows: slice) -> None:
            if not in_place:
                table[rows] = given[rows]
            if marker is not None:
                table[rows][given[rows] == marker] = np.nan

        map_blocks(convert, table, threads_of(self.n_jobs))
        return table

    def _take(self, train: Table, threads: int) -> None:
        self._train = train
        self._index: tuple[Options, _core.Imputer] | None = None
        by_block = map_blocks(lambda rows: np.isnan(train[rows]).sum(axis=0), train, threads)
        self._gaps: NDArray[np.int64] = np.sum(by_block, axis=0)

    def _indexed(self) -> _core.Imputer:
        """The index, which is built again after a pickle, or a change to the parameters."""
        options, index = options_of(self), self._index
        if index is None or index[0] != options:
            index = self._index = (
                options,
                _core.Imputer(self._train, threads_of(self.n_jobs), options),
            )
        return index[1]

    def _fill(self, table: Table) -> None:
        fills: dict[tuple[int, int], float] = {}
        if callable(self.metric):
            marker = marker_of(self.missing_values)
            marker = np.nan if marker is None else marker
            fills = fills_by_metric(
                table, self._train, self.metric, marker, self.n_neighbors, self.weights
            )

        def weigh(row: int, column: int, distances: list[float], values: list[float]) -> None:
            fills[row, column] = average(distances, values, self.weights)

        self._indexed().transform(
            table, threads_of(self.n_jobs), weigh if callable(self.weights) else None
        )
        for cell, fill in fills.items():
            table[cell] = table[cell] if np.isnan(fill) else fill
