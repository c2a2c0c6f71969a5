"""Arrays and data frames as the core takes them, and back again with their own types."""

import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

Cells = NDArray[np.float64]
Flags = NDArray[np.bool_]
BOOLEANS = {"False": False, "True": True}


@dataclass
class Column:
    name: str
    kind: str
    """One of "number", "large integer", "text", "other" and, for nothing but gaps, "blank"."""
    values: list[Any] = field(default_factory=list)
    """Of a column of text, whose cells are positions in this list."""


def spell(value: object) -> str:
    """A value as the program would read it from a file, in which 1.0 and 1 are one level."""
    if isinstance(value, Real) and not isinstance(value, Integral):
        return repr(float(value) + 0.0).removesuffix(".0")
    return str(value)


def _read_like(level: str, known: list[Any]) -> object:
    """A level that only the model has, in the type of the column's own values."""
    if level in BOOLEANS and all(isinstance(value, bool | np.bool_) for value in known):
        return BOOLEANS[level]
    if known and all(isinstance(value, Real) for value in known):
        try:
            return int(level) if level.lstrip("-").isdigit() else float(level)
        except ValueError:
            pass
    return level


def _kind_of_numbers(cells: Cells, *, integers: bool) -> str:
    if integers and (np.abs(cells) >= 2.0**53).any():
        return "large integer"
    return "blank" if np.isnan(cells).all() else "number"


class Frame(ABC):
    """A copy of a table, as float64 in C order."""

    cells: Cells
    columns: list[Column]

    def described(self) -> list[tuple[str, str, list[str]]]:
        return [(each.name, each.kind, list(map(spell, each.values))) for each in self.columns]

    @abstractmethod
    def with_fills(self, filled: Flags, dictionaries: list[list[str]]) -> Any:
        """A table like the original, whose flagged cells are now those of `cells`."""


class Array(Frame):
    def __init__(self, table: Any) -> None:
        floats = (np.float64, np.float32, np.float16)
        given = check_array(table, dtype=floats, ensure_all_finite=False, input_name="X")
        self.dtype = given.dtype
        self.cells = np.array(given, dtype=np.float64, order="C")
        self.columns = [Column("", "number")] * given.shape[1]

    def with_fills(self, filled: Flags, dictionaries: list[list[str]]) -> Any:
        return self.cells.astype(self.dtype, copy=False)


class DataFrame(Frame):
    """What pandas and polars have in common: they are taken and rebuilt a column at a time."""

    def __init__(self, table: Any, series: list[Any]) -> None:
        self.table, self.series, self.columns = table, series, []
        by_column = np.empty(table.shape, order="F")
        for j, each in enumerate(series):
            column, by_column[:, j] = self.encode(each)
            self.columns.append(column)
        self.cells = np.ascontiguousarray(by_column)

    def with_fills(self, filled: Flags, dictionaries: list[list[str]]) -> Any:
        series = list(self.series)
        for j in np.flatnonzero(filled.any(axis=0)):
            rows = np.flatnonzero(filled[:, j])
            fills: NDArray[Any] = self.cells[rows, j]
            if dictionaries[j]:
                known = self.columns[j].values
                added = [_read_like(level, known) for level in dictionaries[j][len(known) :]]
                fills = np.fromiter(known + added, dtype=object)[fills.astype(np.intp)]
            series[j] = self.put(series[j], rows, fills)
        return self.join(series)

    @abstractmethod
    def encode(self, series: Any) -> tuple[Column, Cells | float]: ...

    @abstractmethod
    def put(self, series: Any, rows: NDArray[np.intp], fills: NDArray[Any]) -> Any:
        """A copy with these fills, which are objects for text, and otherwise float64."""

    @abstractmethod
    def join(self, series: list[Any]) -> Any: ...


def _as_integers(fills: Cells, dtype: Any, name: object) -> NDArray[Any]:
    whole, limits = np.rint(fills), np.iinfo(dtype)
    if whole.min() < limits.min or whole.max() >= limits.max + 1.0:
        raise ValueError(f"A fill does not fit the integers of column {name!r}; make it float.")
    return whole.astype(dtype)


class Pandas(DataFrame):
    def __init__(self, table: Any) -> None:
        self.pd = sys.modules["pandas"]
        # A frame that was given no names has none.
        self.named = not table.columns.equals(self.pd.RangeIndex(table.shape[1]))
        super().__init__(table, [series for _, series in table.items()])

    def encode(self, series: Any) -> tuple[Column, Cells | float]:
        name = str(series.name) if self.named else ""
        content = self.pd.api.types.infer_dtype(series)
        if content in ("floating", "integer", "mixed-integer-float", "decimal", "empty"):
            cells = series.to_numpy(np.float64, na_value=np.nan)
            return Column(name, _kind_of_numbers(cells, integers=content == "integer")), cells
        if content not in ("string", "boolean", "categorical", "mixed", "mixed-integer"):
            return Column(name, "other"), np.nan
        try:
            codes, values = series.factorize()
        except TypeError:  # Such as lists.
            return Column(name, "other"), np.nan
        return Column(name, "text", list(values)), np.where(codes < 0, np.nan, codes)

    def put(self, series: Any, rows: NDArray[np.intp], fills: NDArray[Any]) -> Any:
        if isinstance(series.dtype, self.pd.CategoricalDtype):
            known = {spell(value): value for value in series.cat.categories}
            fills = np.fromiter((known.get(spell(fill), fill) for fill in fills), dtype=object)
            new = [fill for fill in dict.fromkeys(fills) if spell(fill) not in known]
            series = series.cat.add_categories(new)
        elif fills.dtype == object and series.dtype.kind in "iuf":  # It had nothing but gaps.
            series = series.astype(object)
        elif series.dtype.kind in "iuf":
            stored = getattr(series.dtype, "numpy_dtype", series.dtype)
            whole = series.dtype.kind != "f"
            fills = _as_integers(fills, stored, series.name) if whole else fills.astype(stored)
        values = series.array.copy()
        values[rows] = self.pd.array(fills, dtype=series.dtype)
        return self.pd.Series(values, index=series.index, dtype=series.dtype)

    def join(self, series: list[Any]) -> Any:
        table = self.table.copy()
        for j, each in enumerate(series):
            if each is not self.series[j]:
                table.isetitem(j, each)
        return table


class Polars(DataFrame):
    def __init__(self, table: Any) -> None:
        self.pl = sys.modules["polars"]
        super().__init__(table, table.get_columns())

    def encode(self, series: Any) -> tuple[Column, Cells | float]:
        pl, dtype = self.pl, series.dtype
        if dtype.is_numeric() or dtype == pl.Null:
            cells = series.cast(pl.Float64).to_numpy()
            return Column(series.name, _kind_of_numbers(cells, integers=dtype.is_integer())), cells
        if dtype == pl.Boolean:
            return Column(series.name, "text", [False, True]), series.cast(pl.Float64).to_numpy()
        if dtype not in (pl.String, pl.Categorical, pl.Enum):
            return Column(series.name, "other"), np.nan
        text = series.cast(pl.String)
        values = text.drop_nulls().unique()
        codes = text.cast(pl.Enum(values)).to_physical().cast(pl.Float64).to_numpy()
        return Column(series.name, "text", values.to_list()), codes

    def put(self, series: Any, rows: NDArray[np.intp], fills: NDArray[Any]) -> Any:
        pl, dtype = self.pl, series.dtype
        if dtype in (pl.String, pl.Categorical, pl.Enum):
            levels = list(map(str, fills))
            if dtype == pl.Enum and (new := set(levels) - set(dtype.categories)):
                raise ValueError(f"The Enum of column {series.name!r} lacks the fill {min(new)!r}.")
            return series.cast(pl.String).scatter(rows, levels).cast(dtype)
        if fills.dtype == object:
            values = pl.Series(fills.tolist())
        elif dtype.is_integer():
            values = pl.Series(_as_integers(fills, series.head(0).to_numpy().dtype, series.name))
        else:
            values = pl.Series(fills)
        if dtype == pl.Null or (fills.dtype == object and dtype.is_numeric()):
            dtype = values.dtype  # It had nothing but gaps.
        return series.cast(dtype).clone().scatter(rows, values.cast(dtype))

    def join(self, series: list[Any]) -> Any:
        return self.pl.DataFrame(series)


def frame_of(table: Any) -> Frame:
    for package, kind in [("pandas", Pandas), ("polars", Polars)]:
        if package in sys.modules and isinstance(table, sys.modules[package].DataFrame):
            return kind(table)
    return Array(table)
