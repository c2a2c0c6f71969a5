"""Bad input gets one clear error, no output, and no hanging rank."""

import os
import resource
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import gappy, on_small_disk, refused, run, save

IMPUTE = ("impute", "in.h5", "out.h5")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "no command"),
        (("imptue",), "unknown command 'imptue'"),
        (("impute", "in.h5"), "OUTPUT is missing"),
        ((*IMPUTE, "more.h5"), "too many arguments"),
        ((*IMPUTE, "--neighbours", 3), "--neighbours"),
        ((*IMPUTE, "-k", 0), "whole number"),
        ((*IMPUTE, "-k", -1), "whole number"),
        ((*IMPUTE, "-k", 2.5), "whole number"),
        ((*IMPUTE, "--weights", "inverse"), "uniform or distance"),
        ((*IMPUTE, "--threads", 0), "whole number"),
        ((*IMPUTE, "--isa", "mmx"), "portable"),
        ((*IMPUTE, "--checkpoint-every", "nan"), "takes a number"),
        ((*IMPUTE, "--dataset", "Y"), "/Y does not exist"),
        ((*IMPUTE, "--train", "absent.h5"), "absent.h5: No such file"),
        ((*IMPUTE, "--summary", "in.h5"), "same file"),
        ((*IMPUTE, "--summary", "out.h5"), "same file"),
        ((*IMPUTE, "--summary", "absent/run.json"), "no folder"),
        (("impute", "/dev/zero", "out.h5"), "not a regular file"),
        (("inspect", "."), "a folder must hold text or Parquet"),
        (("impute", "in.h5", "."), "folder"),
        (("impute", "in.h5", "/dev/null", "--force"), "not a regular file"),
        ((*IMPUTE, "--donors", "-"), "standard output"),
        ((*IMPUTE, "--indicator", "-"), "standard output"),
        ((*IMPUTE, "--summary", "-"), "/dev/stdout"),
        (("tune", "in.h5", "--report", "-"), "/dev/stdout"),
        (("generate", "-"), "standard output"),
        (("generate", "in.h5"), "--force"),
        (("generate", "out.h5", "--gap-rate", 2), "from 0 to 1"),
        (("generate", "out.h5", "--rows", 10**18), "of disk"),
    ],
)
def test_usage(words, cause):
    save("in.h5", gappy())
    assert cause in refused(*words)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (np.zeros(5), "is 1-D"),
        (np.zeros((2, 2, 2)), "is 3-D"),
        (np.zeros((2, 2), "f2"), "16-bit floats"),
        (np.zeros((2, 2), "c16"), "plain numbers"),
    ],
)
def test_not_a_table(table, cause):
    save("in.h5", table)
    assert cause in refused(*IMPUTE)


def test_several_tables_are_listed():
    save("in.h5", gappy(), "a")
    save("in.h5", gappy(10), "g/b")
    error = refused(*IMPUTE, ranks=3)
    assert all(part in error for part in ["--dataset", "/a (300 x 7)", "/g/b (10 x 7)"])


def test_missing_filter():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("X", (4, 4), "f8", compression=31999, allow_unknown_filter=True)
    assert "31999" in refused(*IMPUTE)


def test_truncated():
    save("in.h5", gappy())
    os.truncate("in.h5", 10000)
    assert "truncated" in refused(*IMPUTE, ranks=3)


def test_damaged_chunk_in_the_last_shard():
    save("in.h5", gappy(), chunks=(20, 7), compression="gzip")
    with h5py.File("in.h5") as file:
        offset = file["X"].id.get_chunk_info(14).byte_offset
    with open("in.h5", "r+b") as raw:
        raw.seek(offset + 100)
        raw.write(bytes(64))
    assert "damaged" in refused(*IMPUTE, ranks=3)


@pytest.mark.parametrize("value", [np.inf, -1e151])
@pytest.mark.parametrize("name", ["in.h5", "train.h5"])
def test_bad_cell_in_the_last_shard(name, value):
    tables = {"in.h5": gappy(), "train.h5": gappy()}
    tables[name][299, 4] = value
    for each, table in tables.items():
        save(each, table)
    assert f"{name}:/X: row 299, column 4" in refused(*IMPUTE, "--train", "train.h5", ranks=3)


def test_different_widths():
    save("in.h5", gappy())
    save("train.h5", gappy(columns=8))
    assert "has 7 columns, but" in refused(*IMPUTE, "--train", "train.h5", ranks=3)


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("target", ["in.h5", "train.h5"])
def test_output_is_an_input_by_another_name(target, link):
    save("in.h5", gappy())
    save("train.h5", gappy())
    link(target, "out.h5")
    assert "same file" in refused(*IMPUTE, "--train", "train.h5", "--force", ranks=3)


def test_existing_output_is_kept():
    save("in.h5", np.full((3, 3), np.inf))
    Path("out.h5").write_text("precious")
    assert "--force" in refused(*IMPUTE, ranks=3)
    assert "row 0" in refused(*IMPUTE, "--force", ranks=3)


def test_absent_folder():
    save("in.h5", gappy())
    assert "no folder absent" in refused("impute", "in.h5", "absent/out.h5", ranks=3)


def test_unwritable_folder():
    save("in.h5", gappy())
    error = refused("impute", "in.h5", "disk/out.h5", ranks=3, wrapper=on_small_disk("ro"))
    assert "Read-only" in error


def test_full_disk_is_found_before_the_search():
    save("in.h5", gappy(20000))
    wrapper = on_small_disk("size=512k")
    assert "No space" in refused(
        "impute", "in.h5", "disk/out.h5", ranks=3, status=1, wrapper=wrapper
    )


def test_disk_fills_while_writing():
    # Gaps compress well and their fills do not, so the output outgrows the estimate.
    save("in.h5", gappy(8000, 16, 0.7), chunks=(500, 16), compression="gzip")
    wrapper = on_small_disk(f"size={8000 * 16 * 8 + os.path.getsize('in.h5') + 50000}")
    assert "No space" in refused(
        "impute", "in.h5", "disk/out.h5", ranks=3, status=1, wrapper=wrapper
    )


def declare(name, shape):
    with h5py.File(name, "w") as file:
        file.create_dataset("X", shape, "f8", chunks=(1, 7))


def test_a_small_file_that_declares_a_trillion_rows():
    declare("in.h5", (10**12, 7))
    assert "nodes like this one would do" in refused(*IMPUTE, ranks=3)
    save("train.h5", gappy())
    assert "1000000000000 rows" in refused(*IMPUTE, "--train", "train.h5", ranks=3)


@pytest.mark.parametrize(
    "words",
    [
        ("inspect", "in.h5"),
        ("tune", "in.h5", "--train", "train.h5"),
        (*IMPUTE, "--train", "train.h5", "--categorical", 0),
    ],
)
def test_rows_that_were_never_written_are_not_scanned(words):
    declare("in.h5", (2**40, 7))
    save("train.h5", gappy())
    assert "never written" in refused(*words, wrapper=["timeout", "-s", "KILL", "20"])


@pytest.mark.parametrize("written", ["in.h5", "train.h5", "source.h5"])
def test_a_file_that_is_still_open_for_writing(written):
    for name in ["source.h5", "train.h5"]:
        save(name, gappy())
    with h5py.File("in.h5", "w") as file:
        file["X"] = h5py.ExternalLink("source.h5", "X")
    with h5py.File(written, "a"):
        assert f"{written} open for writing" in refused(*IMPUTE, "--train", "train.h5", ranks=2)
    with h5py.File(written):
        run(*IMPUTE, "--train", "train.h5")


def test_too_many_columns():
    declare("in.h5", (2, 10**6 + 1))
    assert "limit is 1000000" in refused(*IMPUTE)


def test_slurm_memory_limit():
    declare("in.h5", (10**7, 7))
    error = refused(*IMPUTE, ranks=2, env=os.environ | {"SLURM_MEM_PER_NODE": "600"})
    assert "Slurm's memory limit" in error
    assert "would do" in error


def test_address_space_limit():
    declare("in.h5", (10**8, 7))
    error = refused(
        *IMPUTE, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31,) * 2)
    )
    assert "ranks would do" in error


def test_a_summary_does_not_overwrite_data():
    save("in.h5", gappy())
    save("precious.h5", gappy())
    assert "--force" in refused(*IMPUTE, "--summary", "precious.h5")
