"""Parquet, beside the programs that write it and the same table as CSV."""

import datetime
import json
import shutil
import subprocess
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import KINFILL, gappy, load, patients, read_csv, refused, run, same_bits, save

WRITERS = {
    "pyarrow": lambda frame: pq.write_table(
        pa.Table.from_pandas(frame).replace_schema_metadata(),
        "in.parquet",
        row_group_size=70,
        data_page_size=100,
        data_page_version="2.0",
    ),
    "pandas": lambda frame: frame.to_parquet("in.parquet", compression="gzip"),
    "polars": lambda frame: pl.from_pandas(frame).write_parquet("in.parquet", row_group_size=150),
    "duckdb": lambda frame: duckdb.from_df(frame).write_parquet("in.parquet"),
}


def chunks(name):
    """For each column, the codec and the bytes of each of its chunks."""
    content, metadata, found = Path(name).read_bytes(), pq.read_metadata(name), {}
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            start = chunk.dictionary_page_offset or chunk.data_page_offset
            own = (chunk.compression, content[start : start + chunk.total_compressed_size])
            found.setdefault(chunk.path_in_schema, []).append(own)
    return found


def numbers(table):
    return pa.table({f"c{j}": column for j, column in enumerate(table.T)})


def fill(table, *words, **storage):
    pq.write_table(table, "in.parquet", **storage)
    run("impute", "in.parquet", "out.parquet", "--force", *words)
    return pq.read_table("out.parquet")


@pytest.fixture(scope="module")
def as_csv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("csv")
    patients(400).to_csv(folder / "in.csv", index=False)
    run("impute", folder / "in.csv", folder / "out.csv", method=None)
    return read_csv(folder / "out.csv").to_dict("list")


@pytest.mark.parametrize("writer", WRITERS)
def test_each_program_s_file_gets_the_fills_of_csv_and_opens_in_all(writer, as_csv):
    WRITERS[writer](patients(400))
    run("impute", "in.parquet", "out.parquet", method=None)
    run("impute", "in.parquet", "ranks.parquet", method=None, ranks=3)
    assert Path("ranks.parquet").read_bytes() == Path("out.parquet").read_bytes()
    assert pq.read_table("out.parquet").to_pydict() == as_csv
    assert pd.read_parquet("out.parquet").to_dict("list") == as_csv
    assert pl.read_parquet("out.parquet").to_dict(as_series=False) == as_csv
    assert duckdb.read_parquet("out.parquet").df().to_dict("list") == as_csv
    assert pq.read_schema("out.parquet").equals(pq.read_schema("in.parquet"), check_metadata=True)
    assert pl.read_parquet_schema("out.parquet") == pl.read_parquet_schema("in.parquet")
    before, after = chunks("in.parquet"), chunks("out.parquet")
    assert (after["id"], after["outcome"]) == (before["id"], before["outcome"])
    assert [codec for codec, _ in after["age"]] == [codec for codec, _ in before["age"]]


def test_columns_of_any_other_type_keep_their_bytes(filled):
    rows = range(len(filled))
    others = {
        "list": [[i, None] if i % 5 else None for i in rows],
        "struct": [{"a": i, "b": {"c": str(i)}} for i in rows],
        "map": pa.array([[("k", i)] for i in rows], pa.map_(pa.string(), pa.int16())),
        "bytes": [bytes([i % 256]) for i in rows],
        "half": pa.array(np.arange(len(rows), dtype=np.float16)),
        "day": [datetime.date(1960, 1, 1 + i % 9) if i % 7 else None for i in rows],
        "stamp": pa.array(rows, pa.timestamp("ns")),
        "nothing": pa.nulls(len(rows)),
    }
    table = pa.table(others | numbers(gappy()).to_pydict(), metadata={"source": "a survey"})
    codecs = {"c0": "zstd", "c1": "brotli", "c2": "lz4", "day": "snappy"}
    storage = {"use_deprecated_int96_timestamps": True, "write_page_index": True}
    result = fill(table, compression=codecs, row_group_size=100, **storage)
    assert result.schema.equals(pq.read_schema("in.parquet"), check_metadata=True)
    assert result.select(others).equals(pq.read_table("in.parquet").select(others))
    assert same_bits(np.column_stack(result.drop(list(others)).columns), filled)
    before, after = chunks("in.parquet"), chunks("out.parquet")
    assert {name for name in before if before[name] != after[name]} == {f"c{j}" for j in range(7)}


@pytest.mark.parametrize("as_integer", [False, True])
def test_a_fill_is_the_nearest_that_its_type_has(as_integer):
    columns = {
        "i8": ([-128, -127, -127], pa.int8(), -127),
        "u32": ([2**32 - 1, 2**32 - 1, 2**32 - 2], pa.uint32(), 2**32 - 1),
        "u64": ([2**63, 2**63, 2**63], pa.uint64(), 2**63),
        "f32": ([1, 2, 2], pa.float32(), float(np.float32(5 / 3))),
        "cents": (["-1.10", "-1.20", "-1.20"], pa.decimal128(5, 2), Decimal("-1.17")),
        "wide": (["0.5", "1", "3"], pa.decimal128(38, 18), Decimal("1.5")),
    }
    table = {"x": [1.0, 2.0, 3.0, 4.0]}
    for name, (cells, kind, _) in columns.items():
        table[name] = pa.array([*map(str, cells), None]).cast(kind)
    result = fill(pa.table(table), store_decimal_as_integer=as_integer)
    assert result.slice(0, 3).equals(pa.table(table).slice(0, 3))
    assert result.drop("x").to_pylist()[3] == {name: last for name, (*_, last) in columns.items()}


def test_a_category_keeps_its_order_and_unused_levels_and_the_index_is_a_label():
    levels = ["never", "low", "unused", "NA", "high"]
    grade = pd.Categorical(["high", "NA", None, "low", "high", "high"], levels, ordered=True)
    frame = pd.DataFrame({"x": [9.0, 5, 9, 1, 8, 9], "grade": grade}, index=[7, 3, 3, 90, 1, 0])
    frame.to_parquet("in.parquet")
    output = run("impute", "in.parquet", "out.parquet", "--categorical", "grade", "-k", 1).stdout
    assert "Row labels, not used: __index_level_0__" in output
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), frame.fillna({"grade": "high"}))


@pytest.mark.parametrize(
    "levels",
    [
        pl.Series(["a", None], dtype=pl.Enum(["a", "b"])),
        pd.Categorical(["a", None], ordered=True),
        pd.Categorical(["a", None], ["a", *map(str, range(126))]),  # Its codes are bytes.
    ],
)
def test_a_category_takes_no_level_that_it_has_no_place_for(levels):
    if isinstance(levels, pl.Series):
        pl.DataFrame({"x": [1.0, 2], "c": levels}).write_parquet("in.parquet")
    else:
        table = pa.table({"x": [1.0, 2], "c": levels})
        kind = pa.dictionary(pa.int8(), pa.string(), levels.ordered)
        pq.write_table(table.cast(table.schema.set(1, pa.field("c", kind))), "in.parquet")
    Path("train.csv").write_text("x,c\n1,a\n2,new\n")
    words = ("--train", "train.csv", "--categorical", "c", "-k", 1)
    assert "cannot hold the fill 'new'" in refused("impute", "in.parquet", "out.parquet", *words)


def test_pandas_s_codes_periods_and_durations_are_no_quantities():
    frame = pd.DataFrame(
        {
            "x": [1.0, 2, 3, 4],
            "code": pd.Categorical([10, 10, 50, None]),
            "month": pd.PeriodIndex(["2020-01", None, "2020-03", "2020-04"], freq="M"),
            "wait": pd.to_timedelta([1, 2, None, 4]),
        }
    )
    frame.to_parquet("in.parquet")
    run("impute", "in.parquet", "out.parquet")
    assert pd.read_parquet("out.parquet").equals(frame.assign(code=[10, 10, 50, 10]))


def test_statistics_and_order_describe_the_filled_columns():
    table = pa.table({"key": [1.0, 2, 3, 4], "y": [1.0, 2, 3, None], "z": [0.0, 0, 0, 0]})
    sorted_by = [pq.SortingColumn(j) for j in range(3)]
    fill(table, "--method", "constant", "--fill-value", -5, sorting_columns=sorted_by)
    group = pq.read_metadata("out.parquet").row_group(0)
    assert list(group.sorting_columns) == sorted_by[:1]
    statistics = [group.column(j).statistics for j in range(2)]
    assert [(s.min, s.max, s.null_count) for s in statistics] == [(1, 4, 0), (-5, 3, 0)]
    assert duckdb.sql("select key from 'out.parquet' where y < 0").fetchall() == [(4,)]


def test_markers_count_as_the_column_stores_them():
    table = pa.table({"a": pa.array([1, -99.9, 3], pa.float32()), "b": [2, 4, -1]})
    result = fill(table, "--missing=-99.9", "--missing=b=-1", "--method", "mean")
    assert result.to_pydict() == {"a": [1, 2, 3], "b": [2, 4, 3]}


@pytest.mark.parametrize("kind", [pa.timestamp("us", "UTC"), pa.timestamp("ms"), pa.date32()])
def test_dates_give_the_time_and_go_to_csv(kind):
    days = [datetime.datetime(1969, 12, 30) + datetime.timedelta(days) for days in (4, 0, 1)]
    table = pa.table({"when": pa.array(days).cast(kind), "x": [8.0, 0, None], "y": [1.0, 2, 4]})
    assert fill(table, "--time", "when", "--method", "learned")["x"].to_pylist() == [8, 0, 2]
    run("impute", "in.parquet", "out.csv")
    assert list(pd.to_datetime(read_csv("out.csv").when).dt.tz_localize(None)) == days


def test_other_formats_become_parquet_and_come_from_it(filled):
    save("in.h5", gappy())
    run("impute", "in.h5", "out.parquet", "--indicator", "flags.parquet", ranks=3)
    assert same_bits(pd.read_parquet("out.parquet").to_numpy(), filled)
    assert np.array_equal(pd.read_parquet("flags.parquet"), np.isnan(gappy()))
    pq.write_table(numbers(gappy()), "in.parquet")
    run("impute", "in.h5", "out.h5", "--train", "in.parquet")
    assert same_bits(load(), filled)

    Path("in.csv").write_text("name,n,x,code\nÅ,1,0.5,007\n,,1.5,8\nb,3,,9\n")
    run("impute", "in.csv", "text.parquet", "--method", "mean", "--ignore", "code")
    result = pq.read_table("text.parquet")
    assert result.schema.types == [pa.string(), pa.int64(), pa.float64(), pa.string()]
    assert result.to_pylist()[:2] == [
        {"name": "Å", "n": 1, "x": 0.5, "code": "007"},
        {"name": None, "n": 2, "x": 1.5, "code": "8"},
    ]
    Path("in.csv").write_bytes("name,x,y\nÅ,1,2\nb,,3\n".encode("latin-1"))
    assert "must be UTF-8" in refused("impute", "in.csv", "latin.parquet")


@pytest.mark.parametrize("statistics", [True, False])
def test_large_integers_are_not_turned_into_doubles(statistics):
    table = pa.table({"id": [1, 2**53 + 1], "x": [1.0, None], "y": [1.0, 2]})
    assert fill(table, write_statistics=statistics)["id"] == table["id"]
    assert "above 2^53" in refused("impute", "in.parquet", "out.h5")
    run("impute", "in.parquet", "out.csv")
    assert read_csv("out.csv").id[1] == 2**53 + 1


def test_decimals_and_endless_dates_go_to_csv_as_they_are():
    cells = (
        "12345678901234.123456::decimal(38, 6) as sum, 'infinity'::date as due, 1.5::double as x"
    )
    duckdb.sql(f"select {cells}").write_parquet("in.parquet")
    assert (
        run("impute", "in.parquet", "-").stdout == "sum,due,x\n12345678901234.123456,infinity,1.5\n"
    )


def test_a_key_that_the_files_store_too_is_not_filled():
    pl.DataFrame({"x": [1.0, 2, 3], "g": [1, None, 3]}).write_parquet("in", partition_by="g")
    assert "--ignore g" in refused("impute", "in", "out")


def test_a_table_with_no_rows():
    table = numbers(gappy()).slice(0, 0)
    assert fill(table).equals(table)


def test_a_fill_that_its_column_cannot_hold_is_refused():
    pq.write_table(pa.table({"x": [1.0, 2], "n": [900, 900]}), "train.parquet")
    words = ("impute", "in.parquet", "out.parquet", "--train", "train.parquet")
    pq.write_table(pa.table({"x": [1.0], "n": [None]}), "in.parquet")
    assert "its type, null, can hold no fill" in refused(*words)
    pq.write_table(pa.table({"x": [1.0], "n": pa.array([None], pa.int8())}), "in.parquet")
    assert "cannot hold the fill 900" in refused(*words)


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("damage", ["cut short", "footer", "page", "unused page"])
def test_a_damaged_file_gets_one_error(damage, ranks):
    table = numbers(gappy()).append_column("note", [[f"note {i}".encode() for i in range(300)]])
    pq.write_table(table, "in.parquet", row_group_size=100, write_page_checksum=True)
    content = bytearray(Path("in.parquet").read_bytes())
    chunk = pq.read_metadata("in.parquet").row_group(2).column(7 if "unused" in damage else 3)
    if damage == "cut short":
        del content[-100:]
    elif damage == "footer":
        start = len(content) - 8 - pq.read_metadata("in.parquet").serialized_size
        content[start : start + 50] = bytes(50)
    else:
        content[chunk.data_page_offset - 5] ^= 1
    Path("in.parquet").write_bytes(content)
    assert "in.parquet is damaged" in refused("impute", "in.parquet", "out.parquet", ranks=ranks)


def test_a_partitioned_folder_is_its_table():
    frame = patients(400)
    frame["part"] = [f"p/{row // 100}" for row in range(400)]
    frame.to_csv("in.csv", index=False)
    run("impute", "in.csv", "out.csv", method=None)
    frame.to_parquet("in.parquet", partition_cols=["part"])
    run("impute", "in.parquet", "out.parquet", "--summary", "run.json", method=None, ranks=3)
    assert "part" in json.loads(Path("run.json").read_text())["columns_used"]
    assert pq.read_table("out.parquet").to_pydict() == read_csv("out.csv").to_dict("list")


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"x": [1.0]}, "in/b.parquet has no more columns where in/a.parquet has"),
        ({"x": [1.0], "z": [1.0]}, "in/b.parquet has the column 'z' where in/a.parquet has"),
        ({"x": [1.0], "y": ["1"]}, "in/b.parquet has another type for the column 'y'"),
    ],
)
def test_a_file_whose_columns_differ_is_named(other, message):
    Path("in").mkdir()
    pq.write_table(pa.table({"x": [1.0, 2], "y": [1.0, None]}), "in/a.parquet")
    pq.write_table(pa.table(other), "in/b.parquet")
    assert message in refused("impute", "in", "out")


@pytest.mark.parametrize("files", [("in.parquet", "out.h5"), ("in.h5", "out.parquet")])
def test_a_program_without_parquet_says_how_to_add_it(files):
    pq.write_table(numbers(gappy()), "in.parquet")
    save("in.h5", gappy())
    alone = shutil.copy(KINFILL, "./kinfill")
    result = subprocess.run([alone, "impute", *files], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("-DKINFILL_PARQUET=ON")) == (2, 1)


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_boolean_matches_any_spelling_in_the_training_table(ranks):
    Path("train.csv").write_text("smoker,y\nFalse,1\nTrue,2\n")
    frame = pd.DataFrame({"smoker": [True, False, None], "y": [None, None, 2.0]})
    frame.to_parquet("in.parquet")
    options = ("--train", "train.csv", "--categorical", "smoker", "-k", 1)
    run("impute", "in.parquet", "out.parquet", *options, ranks=ranks)
    filled = pq.read_table("out.parquet").to_pydict()
    assert filled == {"smoker": [True, False, True], "y": [2, 1, 2]}
