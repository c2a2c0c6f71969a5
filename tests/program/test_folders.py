"""A folder of text files as one table."""

import gzip
import json
import signal
import stat
from pathlib import Path

import pandas as pd
import pytest

from harness import gappy, load, patients, read_csv, refused, run, same_bits, start, wait_for

TWO = {"in/a.csv": "x,y\n1,10\n2,\n", "in/b.csv": "x,y\n3,30\n"}
MEAN = ("--method", "mean")


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def contents(folder):
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def split(frame, ends, folder="in"):
    for i, (first, end) in enumerate(zip([0, *ends], [*ends, len(frame)], strict=True)):
        write({f"{folder}/day{i:02}.csv": frame[first:end].to_csv(index=False)})


@pytest.mark.parametrize("ranks", [None, 3])
def test_the_bytes_of_the_files_end_to_end(ranks):
    frame = patients(300)
    frame.to_csv("in.csv", index=False)
    run("impute", "in.csv", "out.csv", method=None)
    split(frame, [0, 1, 1, 90, 91, 250])
    run("impute", "in/", "out/", method=None, ranks=ranks)
    assert contents("out").keys() == contents("in").keys()
    header, rows = Path("out.csv").read_bytes().split(b"\n", 1)
    assert b"".join(text.removeprefix(header + b"\n") for text in contents("out").values()) == rows


@pytest.mark.parametrize("ranks", [None, 3])
def test_large_files_among_small_ones_as_input_and_donors(ranks):
    frame = pd.DataFrame(gappy(60000, 4, 0.001)).add_prefix("c")
    frame.to_csv("in.csv", index=False)
    run("impute", "in.csv", "out.h5")
    split(frame, [10, 30000, 30010, 30020, 45000])
    run("impute", "in", "out", "--train", "in", ranks=ranks)
    joined = pd.concat(read_csv(f"out/{name}") for name in contents("out"))
    assert same_bits(joined.to_numpy(), load())


def test_each_file_keeps_its_own_form():
    files = {
        "a.csv": "x;y\n1;10,5\n2;{}\nTotal;9\n",
        "b.csv": "\ufeffExported today\r\nx;y\r\n3;{}\r\n",
        "c/d.csv.gz": "x;y\n4;{}\n5;30,5",
        "e.csv": "",
    }
    write({f"in/{name}": text.format("") for name, text in files.items()})
    write({"in/c/d.csv.gz": gzip.compress(Path("in/c/d.csv.gz").read_bytes())})
    write({"in/_SUCCESS": "", "in/.a.csv.crc": b"\0\1", "in/_temporary/f.csv": "q\n"})
    assert "Passed over: in/_SUCCESS, and 1 more" in run("impute", "in", "out", *MEAN).stdout
    written = contents("out")
    written["c/d.csv.gz"] = gzip.decompress(written["c/d.csv.gz"])
    assert written == {name: text.format("20,5").encode() for name, text in files.items()}


def test_partitions_give_columns():
    write(
        {
            "in/site=a%2Fb/year=2023/0.csv": "x,y\n1,10\n2,\n",
            "in/site=c/year=2024/0.csv": "x,y\n1,30\n2,\n",
        }
    )
    run("impute", "in", "out", "--group-by", "site")
    assert list(contents("out").values()) == [b"x,y\n1,10\n2,10\n", b"x,y\n1,30\n2,30\n"]
    write({"in/site=c/year=__HIVE_DEFAULT_PARTITION__/0.csv": "x,y\n3,50\n"})
    assert "--ignore year" in refused("impute", "in", "other")
    run("impute", "in", "out.h5", *MEAN, "--ignore", "year")
    assert same_bits(load()[:4, 2], pd.Series([2023.0, 2023, 2024, 2024]).to_numpy())
    assert list(load(path="text/site")) == [b"a/b", b"a/b", b"c", b"c", b"c"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.csv", "x,y,z\n1,2,3\n", "in/c.csv has the column 'z' where in/a.csv has no more"),
        ("c.csv", "y,x\n1,2\n", "in/c.csv has the column 'y' where in/a.csv has the column 'x'"),
        ("c.csv", "x,y\n1,2,3\n", "in/c.csv: line 2"),
        ("c.csv", "x,y\n1,inf\n", "line 2 of c.csv"),
        ("c.parquet", b"PAR1\x15", "in/c.parquet is not in the same format as in/a.csv"),
        ("_delta_log/0.json", "{}", "rows that were deleted"),
        ("k=1/c.csv", "x,y\n1,2\n", "in/k=1/c.csv does not lie in folders with the same keys"),
    ],
)
def test_the_file_at_fault_is_named(name, content, message):
    write(TWO | {f"in/{name}": content})
    assert message in refused("impute", "in", "out", ranks=2)


def test_a_folder_is_replaced_only_by_files_of_the_same_names():
    write(TWO | {"out/a.csv": "old", "out/notes/mine.txt": "mine"})
    assert "add --force" in refused("impute", "in", "out")
    assert "would delete out/notes/mine.txt" in refused("impute", "in", "out", "--force")
    Path("out/notes/mine.txt").unlink()
    for side in [("--summary", "out/run.json"), ("--donors", "out/donors.csv")]:
        assert "within the folder out" in refused("impute", "in", "out", "--force", *side)
    assert "same file" in refused("impute", "in", "./in/", "--force")
    Path("out").chmod(0o700)
    run("impute", "in", "out", "--force", *MEAN)
    assert stat.S_IMODE(Path("out").stat().st_mode) == 0o700
    assert contents("out") == {"a.csv": b"x,y\n1,10\n2,20\n", "b.csv": b"x,y\n3,30\n"}
    assert {path.name for path in Path().iterdir()} == {"in", "out"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("impute", "in", "in/out"), "within the folder in"),
        (("impute", "in", "out", "--indicator", "in/flags.csv"), "within the folder in"),
        (("impute", "one.csv", "in/out.csv", "--train", "in"), "within the folder in"),
        (("fit", "in", "in/my.model"), "within the folder in"),
        (("tune", "in", "--summary", "in/run.json"), "within the folder in"),
        (("impute", "in", "all.csv.gz"), "named as a file"),
        (("impute", "in", "notes", "--force"), "it is a file"),
    ],
)
def test_outputs_that_would_mislead_are_refused(words, message):
    write(TWO | {"one.csv": TWO["in/a.csv"], "notes": "mine"})
    assert message in refused(*words)


def test_every_file_is_as_private_as_any_that_lent_to_it():
    write(TWO)
    Path("in/b.csv").chmod(0o600)
    run("impute", "in", "out")
    assert stat.S_IMODE(Path("out/a.csv").stat().st_mode) == 0o600


def test_a_killed_run_leaves_no_folder_and_goes_on(slow):
    source, expected = slow
    split(pd.DataFrame(load(source)).add_prefix("c"), [100, 5000])
    slowly = ("--isa", "portable", "--threads", 1, "--checkpoint-every", 0.05)
    process = start("impute", "in", "out", *slowly)
    wait_for(lambda: any(file.stat().st_size for file in Path("out.kinfill").glob("journal-*")))
    process.send_signal(signal.SIGKILL)
    process.wait()
    write({"out.kinfill/draft/stale.csv": "left by the kill"})
    assert not Path("out").exists()
    run("impute", "in", "out", "--summary", "run.json")
    assert json.loads(Path("run.json").read_text())["resumed_rows"] > 0
    joined = pd.concat(read_csv(f"out/{name}") for name in contents("out"))
    assert same_bits(joined.to_numpy(), expected)
