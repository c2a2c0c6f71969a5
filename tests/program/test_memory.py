"""A rank needs at most 2.5 times its shard plus 256 MiB, and no more than --dry-run says."""

import json
import os
import re
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import gappy, run, save


@pytest.fixture(autouse=True)
def _remove_large_files():
    yield
    for name in os.listdir():
        os.remove(name)


def check_peak(source, target, *options, ranks=None, beyond_bound=0):
    words = ["impute", source, target, *options]
    plan = run(*words, "--dry-run", ranks=ranks).stdout
    amount, unit = re.search(r"Memory: +up to (\S+) (.)iB", plan).groups()
    run(*words, "--summary", "run.json", ranks=ranks)
    summary = json.loads(Path("run.json").read_text())
    shard = 8 * summary["train_rows"] * summary["columns"] / summary["ranks"]
    assert summary["peak_memory_bytes"] <= 2.5 * shard + 2**28 + beyond_bound
    assert summary["peak_memory_bytes"] <= float(amount) * {"M": 2**20, "G": 2**30}[unit]


@pytest.mark.parametrize(("ranks", "k"), [(None, 5), (None, 2000), (3, 2000)])
def test_queries_or_donor_lists_far_larger_than_the_bound(ranks, k):
    run("generate", "in.h5", "--rows", 1_500_000 if k == 5 else 4000, "--columns", 32)
    run("generate", "train.h5", "--rows", 200 if k == 5 else 3000, "--columns", 32)
    check_peak("in.h5", "out.h5", "--train", "train.h5", "-k", k, ranks=ranks)


@pytest.mark.parametrize("target", ["out.parquet", "out.h5"])
def test_a_row_group_larger_than_the_bound(target):
    column = gappy(2_500_000, 1, 1e-4)[:, 0]
    complete = np.nan_to_num(column)
    table = pa.table({f"c{j}": complete if j > 1 else column for j in range(16)})
    pq.write_table(table, "in.parquet", row_group_size=len(table), compression="none")
    pq.write_table(table.slice(0, 200), "train.parquet")
    check_peak("in.parquet", target, "--train", "train.parquet")


@pytest.mark.parametrize(("columns", "ranks"), [(8, None), (32, 2)])
def test_a_shard_of_512_mib(columns, ranks):
    # At this size, a factor of 3 would break the bound.
    shape = ["--rows", 2**26 * (ranks or 1) // columns, "--columns", columns]
    run("generate", "in.h5", *shape, "--gap-rate", 1e-5, "--type", "float32")
    check_peak("in.h5", "out.h5", ranks=ranks)


@pytest.mark.parametrize(
    ("source", "target", "options", "ranks"),
    [
        ("in.h5", "out.h5", (), None),
        ("in.h5", "out.csv", ("--scale", "standard"), 2),
        ("in.csv", "out.csv", ("--threads", 16), None),
        ("in.csv", "out.h5", ("--train", "in.csv"), None),
    ],
)
def test_a_million_columns(source, target, options, ranks):
    table = gappy(4, 1_000_000, 0.1).round(1)
    if source == "in.h5":
        save(source, table)
    else:
        lines = [(f"c{j}" for j in range(1_000_000)), *(map(str, row) for row in table.tolist())]
        Path(source).write_text("".join(",".join(line) + "\n" for line in lines))
    check_peak(source, target, *options, ranks=ranks)


@pytest.mark.parametrize(("rows", "columns"), [(4, 1_000_000), (30, 200_000)])
def test_tuning_and_a_report_on_very_wide_tables(rows, columns):
    save("in.h5", gappy(rows, columns, 0.1))
    documented = 112 * 2**20 + 200 * columns
    check_peak("in.h5", "out.h5", "--auto", "--report", "page.html", beyond_bound=documented)


@pytest.mark.parametrize(("rows", "columns", "ranks"), [(2**23, 4, None), (40, 4000, 2)])
def test_the_learned_method(rows, columns, ranks):
    shape = ["--rows", rows, "--columns", columns]
    run("generate", "in.h5", *shape, "--gap-rate", 1e-3, "--type", "float32")
    check_peak("in.h5", "out.h5", "--method", "learned", ranks=ranks)


NOTE = "x" * 100_000


def test_long_text_from_csv_to_hdf5():
    with open("in.csv", "w") as file:
        file.write("a,b,note\n" + "1,2,short\n" * 100_000)
        file.writelines(f"{i % 7},{'' if i % 9 else 3},{NOTE}\n" for i in range(3000))
    check_peak("in.csv", "out.h5")
    with h5py.File("out.h5") as file:
        assert file["text/note"].asstr()[[0, -1]].tolist() == ["short", NOTE]


@pytest.mark.parametrize("target", ["out.h5", "out.csv"])
def test_long_text_in_hdf5_records(target):
    records = np.zeros(3000, [("x", "f8", (2,)), ("note", h5py.string_dtype())])
    records["x"], records["note"] = gappy(3000, 2), NOTE
    save("in.h5", records)
    check_peak("in.h5", target)


def test_many_threads_on_long_lines_of_short_cells():
    lines = [",".join(["0", "1"] * 500_000)] * 7 + ["," + ",".join(["1"] * 999_999)]
    Path("in.csv").write_text("\n".join(lines))
    check_peak("in.csv", "out.csv", "--threads", 16, "--header", 0, "--separator", ",")
