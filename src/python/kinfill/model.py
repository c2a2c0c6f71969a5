"""The estimator with all of the program's options. Pickles name this module, so it must stay."""

import os
import re
import shlex
import warnings
from ast import literal_eval
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatch
from itertools import compress
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kinfill import _core
from kinfill._frames import Array, Cells, Column, Flags, Frame, frame_of, spell
from kinfill._settings import threads_of

Columns = str | int | Iterable[str | int] | None
File = str | os.PathLike[str]
ROLES = ("categorical", "round", "group_by")
LISTS = ("columns", "ignore", "fill", "time", "below_limit", "log", *ROLES)
SWITCHES = ("transpose", "as_is", "fill_all")


class _Filled(NamedTuple):
    frame: Frame
    filled: Flags
    dictionaries: list[list[str]]
    draws: list[Cells]
    bounds: list[Cells]


def _items(given: Any) -> list[Any]:
    if given is None:
        return []
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)


def _list_item(column: object, names: list[str]) -> str:
    """A column's own label comes before a position or a pattern, whatever characters it has."""
    name = str(column)
    if name not in names or (name == name.strip() and not name[:1].isdigit()):
        return name
    return ",".join(f"{j}-{j}" for j, each in enumerate(names) if each == name)


def _rules(missing: Any, names: list[str]) -> list[str]:
    by_column = missing if isinstance(missing, Mapping) else {None: missing}
    rules = []
    for column, values in by_column.items():
        for value in map(spell, _items(values)):
            if "=" in value:
                raise ValueError(f"A marker of gaps cannot hold '=', as {value!r} does.")
            rules.append(value if column is None else f"{_list_item(column, names)}={value}")
    return rules


def _words_among_numbers(column: Column, markers: set[str]) -> list[str]:
    """What alone makes a column text, if most of its different values are numbers. Levels such as
    "X" and "3+" do not count."""
    some = [text for text in map(spell, column.values[:1000]) if text not in markers]
    words = [text for text in some if not re.fullmatch(r" *[-+]?\.?\d[\d.]*(e[-+]?\d+)? *", text)]
    are_levels = all(re.fullmatch(r"|[A-Za-z]{1,2}|.*\d.*", word) for word in words)
    return words if 2 * len(words) <= len(some) - len(words) and not are_levels else []


def _read_limits(frame: Frame, names: list[str], lists: list[str], missing: list[str]) -> None:
    """In the columns that `lists` pick from `names`, which are this table's or another's."""
    if not lists:
        return
    picked = _core.pick(names, lists, "--below-limit")
    wanted = {name.lower() for name in compress(names, picked)}
    for j, column in enumerate(frame.columns):
        if column.name.lower() in wanted:
            frame.read_limits(j, {rule.rpartition("=")[2] for rule in missing})


def _in_python_terms(message: str) -> str:
    """The core names options as the command line does."""

    def rename(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        return name + ("=" if flag[2] else "") if name in Imputer().get_params() else flag[0]

    def as_dict(options: re.Match[str]) -> str:
        missing: dict[str | None, list[float]] = {}
        for rule in shlex.split(options[0].replace("--missing=", "--missing "))[1::2]:
            columns, _, value = rule.rpartition("=")
            missing.setdefault(columns or None, []).append(literal_eval(value))
        return f"{missing=}"

    message = re.sub(r"(?<=add:\n  )--missing.*", as_dict, message)
    message = re.sub(r"--leave ('[^']*')(?!')", r"leave=\1", message).replace(
        "--as-is", "as_is=True"
    )
    message = re.sub(r"--([a-z-]+)([ =](?=\S))?", rename, message)
    return message.replace("see 'kinfill inspect', ", "").split(", or add --header")[0]


@contextmanager
def _python_errors() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(_in_python_terms(str(error))) from None


class Imputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Fills the gaps of arrays, and of pandas and polars frames, as `kinfill impute` does.

    `transform` returns the same kind of table, with the same columns and types. Parameters have the
    names of the program's options. None means that one is not given: it then has the program's
    default or, with `auto`, is chosen.

    Parameters
    ----------
    method : {"learned", "knn", "mean", "median", "most-frequent", "constant", "iterative",
              "random-sample", "end-of-distribution"}
        By default "knn" if one of its settings is given, or `auto`, and otherwise "learned".
    no_round : bool
        Lets "learned" give fractions to columns of whole numbers.
    neighbors : int
    weights : {"uniform", "distance"}
    scale : {"none", "standard", "minmax", "robust"}
    min_shared, regression : float, from 0 to 1
    aggregate : {"mean", "median"}
    fill_value : float
    auto : bool, default=False
        Chooses the settings that are not given, by hiding cells and filling them.
    report : path
        Where `fit` writes an HTML page on the gaps, and on how well hidden cells were filled.
    seed : int, default=1
        Picks the cells to hide, and decides the draws and any random fills.
    columns, ignore, categorical, round, group_by : a name, pattern or position, or a list of them
        Text, categories and booleans are used and filled if `categorical` names them or, under
        "learned", if they have a few levels that repeat.
    time : a name or position, or those of a date and a time of day
        The rows are a series, or one for each group. A fill then also goes by the rows before and
        after it, in the table that is being filled.
    below_limit : a name, pattern or position, or a list of them
        Gaps in these columns are values too low to measure. A cell may give its limit, as "<0.5".
    log : a name, pattern or position, or a list of them
        The method works on these columns' logarithms.
    missing : a value, a list of them, or a dict of either by column, or None for all
        What marks a gap, besides NaN, None and the like.
    as_is : bool, default=False
        Every number is a value. Otherwise a number that very likely marks a gap, such as -999,
        raises ValueError, and "learned" leaves out identifiers.
    fill : a name, pattern or position, or a list of them
        Only these columns are filled. The others still count.
    leave : str or list of str
        Gaps that do not apply, as in "pregnancies if sex=male" or "married,income if age<18".
    max_missing : float, from 0 to 1
        A row with a greater share of gaps stays as it is.
    fill_all : bool, default=True
        Fills even a row with nothing to go by, and a column that the row's group never has. The
        program does not by default, but estimators refuse NaN.
    transpose : bool, default=False
        The samples are the table's columns.
    n_jobs : int
        Threads. None leaves it to OpenMP.

    Attributes
    ----------
    settings_ : dict
        The method's settings, as given or as chosen.
    errors_ : dict or None
        After a fit that learns, or has `auto` or `report`: the error on held-out cells, in standard
        deviations, of the "chosen" method and of the column's "mean". "learned" adds the
        "share_right" of categories and the "share_right_of_mode"; others add kNN's "defaults".
        With `time` there is that of "interpolation". They are NaN if the gaps are low values.
    n_features_in_ : int
    feature_names_in_ : ndarray of str, if the table had names
    """

    def __init__(
        self,
        *,
        method: str | None = None,
        no_round: bool | None = None,
        neighbors: int | None = None,
        weights: str | None = None,
        scale: str | None = None,
        min_shared: float | None = None,
        aggregate: str | None = None,
        regression: float | None = None,
        fill_value: float | None = None,
        auto: bool = False,
        report: File | None = None,
        seed: int = 1,
        columns: Columns = None,
        ignore: Columns = None,
        categorical: Columns = None,
        round: Columns = None,
        group_by: str | int | None = None,
        time: Columns = None,
        below_limit: Columns = None,
        log: Columns = None,
        missing: object = None,
        as_is: bool = False,
        fill: Columns = None,
        leave: str | Iterable[str] | None = None,
        max_missing: float | None = None,
        fill_all: bool = True,
        transpose: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.no_round = no_round
        self.neighbors = neighbors
        self.weights = weights
        self.scale = scale
        self.min_shared = min_shared
        self.aggregate = aggregate
        self.regression = regression
        self.fill_value = fill_value
        self.auto = auto
        self.report = report
        self.seed = seed
        self.columns = columns
        self.ignore = ignore
        self.categorical = categorical
        self.round = round
        self.group_by = group_by
        self.time = time
        self.below_limit = below_limit
        self.log = log
        self.missing = missing
        self.as_is = as_is
        self.fill = fill
        self.leave = leave
        self.max_missing = max_missing
        self.fill_all = fill_all
        self.transpose = transpose
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> "Imputer":
        """Keeps a copy of the columns in use, chooses any settings, and builds the index."""
        frame = frame_of(X, transposed=self.transpose)
        given = {name: getattr(self, name) for name in _core.option_names()}
        table = self._table_options(frame)
        with _python_errors():
            if not self.transpose:
                names = [column.name for column in frame.columns]
                _read_limits(frame, names, table["below_limit"], table["missing"])
            model = _core.Model.fit(
                frame.cells,
                frame.described(),
                table,
                {name: value for name, value in given.items() if value is not None},
                bool(self.auto),
                self._seed(),
                self.report,
                repr(self),
                threads_of(self.n_jobs),
            )
        cautions = list(map(_in_python_terms, model.warnings))
        if not self.transpose and not self.as_is:
            cautions += self._check_numbers_as_text(frame, model)
        self._take(model)
        for caution in cautions:
            warnings.warn(caution, stacklevel=2)
        return self

    def transform(self, X: Any) -> Any:
        """Returns X with its gaps filled. It may lack the columns that were not used in `fit`."""
        done = self._fill(X)
        return done.frame.with_fills(done.filled, done.dictionaries)

    def draw(self, X: Any, draws: int = 10) -> list[Any]:
        """Multiple imputation: this many copies of X, each with other plausible values in its gaps.

        Analyse each as if it were complete, and give the results to `kinfill.pool`.
        """
        if not (isinstance(draws, Integral) and 1 <= draws <= _core.MOST_DRAWS):
            raise ValueError(f"draws must be from 1 to {_core.MOST_DRAWS}, not {draws!r}")
        done = self._fill(X, draws=int(draws))
        tables = []
        for cells in done.draws:
            done.frame.cells = cells
            tables.append(done.frame.with_fills(done.filled, done.dictionaries))
        return tables

    def intervals(self, X: Any) -> Any:
        """A 90% interval for each fill that `transform` makes.

        The result is a frame if X is one, and else a record array. It has the fill's `row` and
        `column`; the `fill`, `low` and `high` of a number; and the `level` and `probability` of a
        category. Rows are given by position, as are columns that have no names.
        """
        done = self._fill(X, wants_bounds=True)
        return done.frame.intervals(done.filled, done.dictionaries, *done.bounds)

    def _fill(self, X: Any, draws: int = 0, *, wants_bounds: bool = False) -> _Filled:
        model = self._model()
        frame = frame_of(X, transposed=model.transposed)
        fitted_names = [name for name, _ in model.columns]
        _read_limits(frame, fitted_names, _items(model.gap_options["below_limit"]), model.missing)
        self._check_names_for_set_output(frame)
        width = frame.cells.shape[1]
        if isinstance(frame, Array) and not model.transposed and width != self.n_features_in_:
            raise ValueError(
                f"X has {width} features, but Imputer is expecting {self.n_features_in_} features"
                " as input."
            )
        filled = np.zeros(frame.cells.shape, dtype=bool)
        # Those of a transposed table's options that name its samples.
        samples = self._table_options(frame) if model.transposed else {}
        samples |= {"as_is": []} if self.as_is else {}
        drawn = [frame.cells.copy() for _ in range(draws)]
        bounds = [np.full_like(frame.cells, np.nan) for _ in range(2 if wants_bounds else 0)]
        with _python_errors():
            dictionaries, cautions = model.transform(
                frame.cells,
                frame.described(),
                samples,
                filled,
                drawn,
                self._seed(),
                bounds,
                threads_of(self.n_jobs),
            )
        for caution in cautions:
            warnings.warn(caution, stacklevel=3)
        return _Filled(frame, filled, dictionaries, drawn, bounds)

    def _seed(self) -> int:
        if not (isinstance(self.seed, Integral) and 0 <= self.seed < 2**64):
            raise ValueError(f"seed must be a whole number from 0, not {self.seed!r}")
        return int(self.seed)

    def save(self, file: File) -> None:
        """Writes the file that `kinfill fit` writes. It holds every training row, so only its
        owner can read it."""
        self._model().save(file, threads_of(self.n_jobs))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model's file, whose format has a version of its own."""
        state = dict(vars(self))
        if "_fitted" in state:
            state["_fitted"] = state["_fitted"].to_bytes(threads_of(self.n_jobs))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(Imputer().get_params() | state)
        if "_fitted" in state:
            self._fitted = _core.Model.from_bytes(state["_fitted"], threads_of(self.n_jobs))

    def _table_options(self, frame: Frame) -> dict[str, list[str]]:
        for name in ("columns", "fill", "time"):
            if getattr(self, name) is not None and not _items(getattr(self, name)):
                raise ValueError(f"{name} is empty; name some, or give None for all")
        names = [column.name for column in frame.columns]
        options = {"missing": _rules(self.missing, names)}
        for name in ("leave", "max_missing"):
            options[name] = list(map(str, _items(getattr(self, name))))
        for name in LISTS:
            # Transposed, all but these two name rows.
            own = names if not self.transpose or name in ("columns", "ignore") else []
            options[name] = [_list_item(item, own) for item in _items(getattr(self, name))]
        return options | {name: [] for name in SWITCHES if getattr(self, name)}

    def _check_numbers_as_text(self, frame: Frame, model: _core.Model) -> Iterator[str]:
        """Raises if such a column would be filled with its words, and warns if it is not used."""
        markers = {rule.rpartition("=")[2] for rule in model.missing}
        named = _items(self.categorical) + _items(self.group_by) + _items(self.ignore)
        for j, (column, (_, role)) in enumerate(zip(frame.columns, model.columns, strict=True)):
            is_named = any(item == j or fnmatch(column.name, str(item)) for item in named)
            if is_named or not (words := _words_among_numbers(column, markers)):
                continue
            finding = (
                f"column {column.name!r} is text because of {words[0]!r}; convert it to numbers,"
                " or add it to categorical or ignore"
            )
            if role is not None:
                raise ValueError(finding)
            if self.columns is None:
                yield finding

    def _check_names_for_set_output(self, frame: Frame) -> None:
        """scikit-learn's set_output puts the training table's names on whatever is returned."""
        own = getattr(self, "_sklearn_output_config", {})
        if own.get("transform", get_config()["transform_output"]) == "default":
            return
        fitted = [name for name, _ in self._model().columns]
        names = [column.name for column in frame.columns]
        if self._model().transposed or (any(fitted) and any(names) and names != fitted):
            raise ValueError(
                "With set_output, X must have the columns that it had in fit, in the same order,"
                " and cannot be transposed. Without it, a frame comes back as a frame anyway."
            )

    def _take(self, model: _core.Model) -> None:
        self._fitted = model
        self.settings_, self.errors_ = model.settings, model.errors
        names = [name for name, _ in model.columns]
        self.n_features_in_ = len(names)
        self.__dict__.pop("feature_names_in_", None)
        if any(names) and names != list(map(str, range(len(names)))):
            self.feature_names_in_ = np.array(names, dtype=object)

    def _model(self) -> _core.Model:
        check_is_fitted(self, "_fitted")
        return self._fitted


def load(file: File, *, n_jobs: int | None = None) -> Imputer:
    """Opens a model from `kinfill fit` or `Imputer.save`. No code in the file is run."""
    model = _core.Model.load(file, threads_of(n_jobs))
    imputer = Imputer(transpose=model.transposed, n_jobs=n_jobs)
    missing: dict[str | None, list[str]] = {}
    for columns, _, value in (rule.rpartition("=") for rule in model.missing):
        missing.setdefault(columns or None, []).append(value)
    imputer.set_params(**model.settings, **model.gap_options, missing=missing or None)
    # So that a clone is fitted alike.
    for option, role in [("ignore", None), *((name, name) for name in ROLES)]:
        listed = [name or j for j, (name, own) in enumerate(model.columns) if own == role]
        imputer.set_params(**{option: listed or None})
    imputer._take(model)
    return imputer
