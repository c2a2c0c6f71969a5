"""Arrays and data frames as the core takes them, and back again with their own types."""

import sys
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from kinfill import _core

Cells = NDArray[np.float64]
Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]
BOOLEANS = {"false": False, "true": True}


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["number", "large integer", "text", "label", "time", "other"]
    values: list[Any] = field(default_factory=list)
    """Of a column of text or labels, whose cells are positions in this list."""
    precision: int = 53
    """In bits, before its numbers became float64."""
    limits: list[float] = field(default_factory=list)
    """By row, if any cell was such as "<0.5": that number, or NaN."""


def spell(value: object) -> str:
    """A value as the program would read it from a file, in which 1.0 and 1 are one level."""
    if isinstance(value, Real) and not isinstance(value, Integral):
        return repr(float(value) + 0.0).removesuffix(".0")
    return str(value)


def _read_like(level: str, known: list[Any]) -> object:
    """A level that only the model has, in the type of the column's own values."""
    if level.lower() in BOOLEANS and all(isinstance(value, bool | np.bool_) for value in known):
        return BOOLEANS[level.lower()]
    if known and all(isinstance(value, Real) for value in known):
        with suppress(ValueError):
            return int(level) if level.lstrip("-").isdigit() else float(level)
    return level


def _numbers(name: str, cells: Cells, stored: np.dtype[Any]) -> Column:
    if stored.kind in "iu" and (np.abs(cells) >= 2.0**53).any():
        return Column(name, "large integer")
    return Column(name, "number", precision=_precision(stored))


def _precision(stored: np.dtype[Any]) -> int:
    return min(53, np.finfo(stored).nmant + 1) if stored.kind == "f" else 53


class Frame(ABC):
    """A copy of a table, as float64 in C order."""

    cells: Cells
    columns: list[Column]

    def described(self) -> list[tuple[str, str, list[str], int, list[float]]]:
        return [
            (c.name, c.kind, list(map(spell, c.values)), c.precision, c.limits)
            for c in self.columns
        ]

    def read_limits(self, j: int, markers: set[str]) -> None:
        """Makes numbers of a column that is text because of cells such as "<0.5"."""
        column, pairs = self.columns[j], []
        texts = [spell(value).strip() for value in column.values]
        if column.kind != "text" or not any(text.startswith(("<", "≤")) for text in texts):
            return
        for text in texts:
            pair = _core.number_and_limit("" if text in markers else text)
            if pair is None:
                raise ValueError(f"column {column.name!r} holds {text!r} among numbers; mend it")
            pairs.append(pair)
        codes = np.nan_to_num(self.cells[:, j], nan=-1).astype(np.intp)
        self.cells[:, j], limits = np.array([*pairs, (np.nan, np.nan)])[codes].T
        self.columns[j] = Column(column.name, "number", limits=limits.tolist())

    def fills_of(self, j: int, filled: Flags, dictionary: list[str]) -> tuple[Rows, NDArray[Any]]:
        """The rows in which a column was filled, and its fills: objects for text, else float64."""
        rows = np.flatnonzero(filled[:, j])
        if not dictionary:
            return rows, self.cells[rows, j]
        known = self.columns[j].values
        added = [_read_like(level, known) for level in dictionary[len(known) :]]
        return rows, np.fromiter(known + added, dtype=object)[self.cells[rows, j].astype(np.intp)]

    def intervals(
        self, filled: Flags, dictionaries: list[list[str]], low: Cells, high: Cells
    ) -> Any:
        """A row for each flagged cell. A category has no `high`, and its probability in `low`."""
        rows, columns = np.nonzero(filled)
        fills, low, high = self.cells[filled], low[filled], high[filled]
        is_level = np.isnan(high)
        levels = np.full(len(rows), None)
        for j in np.unique(columns[is_level]).tolist():
            own = is_level & (columns == j)
            texts = dictionaries[j]
            levels[own] = [texts[int(fill)] if texts else spell(fill) for fill in fills[own]]
        names = np.array([column.name for column in self.columns])
        return self.table_of(
            {
                "row": rows,
                "column": columns if isinstance(self, Array) else names[columns],
                "fill": np.where(is_level, np.nan, fills),
                "low": np.where(is_level, np.nan, low),
                "high": high,
                "level": levels,
                "probability": np.where(is_level, low, np.nan),
            }
        )

    @abstractmethod
    def table_of(self, columns: dict[str, NDArray[Any]]) -> Any:
        """A new table, of the same library as the original."""

    @abstractmethod
    def with_fills(self, filled: Flags, dictionaries: list[list[str]]) -> Any:
        """A table like the original, whose flagged cells are now those of `cells`."""


class Array(Frame):
    def __init__(self, table: Any) -> None:
        floats = (np.float64, np.float32, np.float16)
        given = check_array(table, dtype=floats, ensure_all_finite=False, input_name="X")
        self.dtype = given.dtype
        self.cells = np.array(given, dtype=np.float64, order="C")
        if np.ma.isMaskedArray(table):
            self.cells[np.ma.getmaskarray(table)] = np.nan
        self.columns = [Column("", "number", precision=_precision(self.dtype))] * given.shape[1]

    def with_fills(self, filled: Flags, dictionaries: list[list[str]]) -> Any:
        return self.cells.astype(self.dtype, copy=False)

    def table_of(self, columns: dict[str, NDArray[Any]]) -> Any:
        fields = [(name, values.dtype) for name, values in columns.items()]
        return np.rec.fromarrays(list(columns.values()), fields)


def _as_integers(fills: Cells, dtype: Any, name: object) -> NDArray[Any]:
    whole, limits = np.rint(fills), np.iinfo(dtype)
    if whole.min() < limits.min or whole.max() >= limits.max + 1.0:
        raise ValueError(f"A fill does not fit the integers of column {name!r}; make it float.")
    return whole.astype(dtype)


class Pandas(Frame):
    """Columns of plain float64 are taken and rebuilt together, and the others one at a time."""

    def __init__(self, table: Any, *, transposed: bool) -> None:
        self.pd, self.table = sys.modules["pandas"], table
        self.plain = np.array([dtype == np.float64 for dtype in table.dtypes], dtype=bool)
        # The index names a transposed table's features. It becomes a last column.
        labelled = transposed and not table.index.equals(self.pd.RangeIndex(len(table)))
        self.cells = np.empty((len(table), table.shape[1] + labelled))
        self.columns = [Column(str(label), "number") for label in table.columns]
        self.cells[:, np.flatnonzero(self.plain)] = table.iloc[:, self.plain]
        for j in np.flatnonzero(~self.plain):
            self.columns[j], self.cells[:, j] = self.encode(table.iloc[:, j])
            if labelled and self.columns[j].kind == "text":
                self.columns[j] = Column(self.columns[j].name, "other")
        if labelled:
            self.columns.append(Column("", "label", list(table.index)))
            self.cells[:, -1] = np.arange(len(table))

    def with_fills(self, filled: Flags, dictionaries: list[list[str]]) -> Any:
        still_plain = self.plain & [not texts for texts in dictionaries[: len(self.plain)]]
        plain, others = np.flatnonzero(still_plain), np.flatnonzero(~still_plain)
        parts = [self.pd.DataFrame(self.cells[:, plain], copy=False)]
        for j in others.tolist():
            series = self.table.iloc[:, j].reset_index(drop=True)
            if self.columns[j].limits:
                series = self.pd.Series(self.cells[:, j])
            elif filled[:, j].any():
                series = self.put(series, *self.fills_of(j, filled, dictionaries[j]))
            parts.append(series)
        table = self.pd.concat(parts, axis=1) if len(others) else parts[0]
        table = table.iloc[:, np.argsort(np.concatenate([plain, others]))]
        table.index, table.columns, table.attrs = (
            self.table.index,
            self.table.columns,
            self.table.attrs,
        )
        return table

    def table_of(self, columns: dict[str, NDArray[Any]]) -> Any:
        return self.pd.DataFrame(columns)

    @staticmethod
    def stored(series: Any) -> np.dtype[Any]:
        dtype = getattr(series.dtype, "numpy_dtype", getattr(series.dtype, "subtype", series.dtype))
        return dtype if isinstance(dtype, np.dtype) else np.dtype(object)

    def encode(self, series: Any) -> tuple[Column, Cells | float]:
        name = str(series.name)
        content = self.pd.api.types.infer_dtype(series)
        if content in ("floating", "integer", "mixed-integer-float", "decimal", "empty"):
            cells = series.to_numpy(np.float64, na_value=np.nan)
            return _numbers(
                name, cells, np.dtype(int) if content == "integer" else self.stored(series)
            ), cells
        if content in ("datetime64", "datetime", "date"):
            times = self.pd.to_datetime(series, utc=True, errors="coerce")
            since = (times - self.pd.Timestamp(0, tz="UTC")).dt.total_seconds()
            return Column(name, "time"), since.to_numpy(np.float64, na_value=np.nan)
        if content not in ("string", "boolean", "categorical", "mixed", "mixed-integer"):
            return Column(name, "other"), np.nan
        try:
            codes, values = series.factorize()
        except TypeError:  # Such as lists.
            return Column(name, "other"), np.nan
        return Column(name, "text", list(values)), np.where(codes < 0, np.nan, codes)

    def put(self, series: Any, rows: Rows, fills: NDArray[Any]) -> Any:
        if fills.dtype != object and series.dtype.kind not in "iuf":
            series = self.pd.Series(series.to_numpy(np.float64, na_value=np.nan), name=series.name)
        if isinstance(series.dtype, self.pd.CategoricalDtype):
            known = {spell(value): value for value in series.cat.categories}
            fills = np.fromiter((known.get(spell(fill), fill) for fill in fills), dtype=object)
            new = [fill for fill in dict.fromkeys(fills) if spell(fill) not in known]
            if new and series.cat.ordered:
                raise ValueError(f"The ordered column {series.name!r} lacks the fill {new[0]!r}.")
            series = series.cat.add_categories(new)
        elif fills.dtype == object and series.dtype.kind in "iuf":  # It had nothing but gaps.
            series = series.astype(object)
        elif series.dtype.kind in "iuf":
            stored = self.stored(series)
            whole = series.dtype.kind != "f"
            fills = _as_integers(fills, stored, series.name) if whole else fills.astype(stored)
        values = series.array.copy()
        values[rows] = self.pd.array(fills, dtype=series.dtype)
        return self.pd.Series(values, index=series.index, dtype=series.dtype)


class Polars(Frame):
    def __init__(self, table: Any) -> None:
        self.pl, self.series, self.columns = sys.modules["polars"], table.get_columns(), []
        self.cells = np.empty(table.shape)
        for j, series in enumerate(self.series):
            column, self.cells[:, j] = self.encode(series)
            self.columns.append(column)

    def with_fills(self, filled: Flags, dictionaries: list[list[str]]) -> Any:
        series = list(self.series)
        for j in np.flatnonzero(filled.any(axis=0)).tolist():
            if self.columns[j].limits:
                series[j] = self.pl.Series(series[j].name, self.cells[:, j], nan_to_null=True)
            else:
                series[j] = self.put(series[j], *self.fills_of(j, filled, dictionaries[j]))
        return self.pl.DataFrame(series)

    def table_of(self, columns: dict[str, NDArray[Any]]) -> Any:
        levels = self.pl.Series(columns["level"].tolist(), dtype=self.pl.String)
        return self.pl.DataFrame(columns | {"level": levels}, nan_to_null=True)

    def stored(self, series: Any) -> np.dtype[Any]:
        name = str(series.dtype).lower()
        return np.dtype(name if name in np.sctypeDict else int if "int" in name else float)

    def encode(self, series: Any) -> tuple[Column, Cells | float]:
        pl, dtype = self.pl, series.dtype
        if dtype.is_numeric() or dtype == pl.Null:
            cells = series.cast(pl.Float64).to_numpy()
            return _numbers(series.name, cells, self.stored(series)), cells
        if dtype == pl.Boolean:
            return Column(series.name, "text", [False, True]), series.cast(pl.Float64).to_numpy()
        if dtype in (pl.Date, pl.Datetime):
            microseconds = series.dt.epoch("us").cast(pl.Float64).to_numpy()
            return Column(series.name, "time"), microseconds / 1e6
        if dtype not in (pl.String, pl.Categorical, pl.Enum):
            return Column(series.name, "other"), np.nan
        text = series.cast(pl.String)
        values = text.drop_nulls().unique()
        codes = text.cast(pl.Enum(values)).to_physical().cast(pl.Float64).to_numpy()
        return Column(series.name, "text", values.to_list()), codes

    def put(self, series: Any, rows: Rows, fills: NDArray[Any]) -> Any:
        pl, dtype = self.pl, series.dtype
        if fills.dtype != object and not dtype.is_numeric():
            series, dtype = series.cast(pl.String), pl.Float64  # It had nothing but gaps.
        if dtype in (pl.String, pl.Categorical, pl.Enum):
            levels = list(map(str, fills))
            if dtype == pl.Enum and (new := set(levels) - set(dtype.categories)):
                raise ValueError(f"The Enum of column {series.name!r} lacks the fill {min(new)!r}.")
            return series.cast(pl.String).scatter(rows, levels).cast(dtype)
        if fills.dtype == object:
            values = pl.Series(fills.tolist())
        elif dtype.is_integer():
            values = pl.Series(_as_integers(fills, self.stored(series), series.name))
        else:
            values = pl.Series(fills)
        if dtype == pl.Null or (fills.dtype == object and dtype.is_numeric()):
            dtype = values.dtype  # It had nothing but gaps.
        return series.cast(dtype).clone().scatter(rows, values.cast(dtype))


def frame_of(table: Any, *, transposed: bool) -> Frame:
    if "pandas" in sys.modules and isinstance(table, sys.modules["pandas"].DataFrame):
        return Pandas(table, transposed=transposed)
    if "polars" in sys.modules and isinstance(table, sys.modules["polars"].DataFrame):
        return Polars(table)
    return Array(table)
