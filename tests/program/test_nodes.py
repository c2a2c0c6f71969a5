"""Ranks on several nodes: what they share, what they only seem to share, and how they start."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from harness import LAUNCH, SUPPORT, command, gappy, load, refused, run, same_bits, save


def on_two_nodes(*words, more=(), status=2):
    """Runs a rank in each of the folders a and b, which stand for two nodes' own disks."""
    first, second = (["-wdir", os.path.abspath(node), *command(*words)] for node in "ab")
    line = [LAUNCH, 1, *first, ":", "-n", 2, *second, *more]
    result = subprocess.run(list(map(str, line)), capture_output=True, text=True, timeout=60)
    assert result.returncode == status, result.stdout + result.stderr
    assert result.stderr.count("kinfill: error:") == (status != 0)
    return result.stderr


@pytest.fixture
def _nodes():
    for node in "ab":
        os.mkdir(node)
    save("in.h5", gappy())


def write(name, table):
    np.savetxt(name, table, delimiter=",") if name.endswith(".csv") else save(name, table)


@pytest.mark.usefixtures("_nodes")
@pytest.mark.parametrize(
    "words",
    [
        ("impute", "../in.h5", "own.h5"),
        ("impute", "../in.h5", "../out.h5", "--indicator", "own.h5"),
        ("generate", "own.h5"),
    ],
)
def test_a_leftover_folder_on_another_disk(words):
    os.mkdir("b/own.h5.kinfill")
    assert "does not see the same own.h5.kinfill" in on_two_nodes(*words)
    assert os.listdir("a") + os.listdir("b/own.h5.kinfill") == []


@pytest.mark.usefixtures("_nodes")
@pytest.mark.parametrize(
    "words",
    [
        ("impute", "own.h5", "../out.h5"),
        ("impute", "own.csv", "../out.h5"),
        ("impute", "../in.h5", "../out.h5", "--train", "own.h5"),
        ("tune", "own.h5"),
        ("inspect", "own.csv"),
    ],
)
def test_inputs_that_differ_in_one_cell(words):
    table = gappy()
    for node, cell in [("a", 1), ("b", 2)]:
        table[0, 0] = cell
        for name in ["own.h5", "own.csv"]:
            write(f"{node}/{name}", table)
            os.utime(f"{node}/{name}", (0, 0))
    assert "is not the same on rank 1" in on_two_nodes(*words)
    assert not Path("out.h5").exists()


@pytest.mark.usefixtures("_nodes")
def test_each_node_may_have_its_own_copy_threads_and_instruction_set():
    save("large.h5", gappy(60_000))
    run("impute", "large.h5", "one.h5")
    for node in "ab":
        shutil.copy("large.h5", node)
    words = ["impute", "large.h5", "../out.h5", "--summary", "run.json"]
    on_two_nodes(*words, more=("--threads", 1, "--isa", "sse4"), status=0)
    assert same_bits(load(), load("one.h5"))


def test_ranks_with_more_threads_can_serve_the_others_longest_queries():
    table = np.random.default_rng(0).normal(size=(1003, 800))
    table[:3, 10:] = np.nan
    save("in.h5", table[:3])
    save("train.h5", table[3:])
    options = ["-k", 1000, "--threads", 1]
    run("impute", "in.h5", "one.h5", "--train", "train.h5", *options)
    words = command("impute", "in.h5", "out.h5", "--train", "train.h5", *options[:-1])
    line = [LAUNCH, 1, *words, 1, ":", "-n", 1, *words, 3]
    subprocess.run(list(map(str, line)), capture_output=True, timeout=60, check=True)
    assert same_bits(load(), load("one.h5"))


@pytest.mark.usefixtures("_nodes")
def test_options_that_differ():
    assert "different options" in on_two_nodes("impute", "../in.h5", "../out.h5", more=("-k", 4))


def on_nfs(*words, status=0, **variables):
    settings = {"LD_PRELOAD": SUPPORT / "libnfs_client.so"} | variables
    line = [LAUNCH, 3, "env", *(f"{k}={v}" for k, v in settings.items()), *command(*words)]
    result = subprocess.run(list(map(str, line)), capture_output=True, text=True, timeout=120)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stderr


@pytest.mark.parametrize(
    ("source", "target", "options"),
    [
        ("in.h5", "out.h5", ()),
        ("in.h5", "out.h5", ("--ignore", 0, "--indicator", "flags.h5")),
        ("in.h5", "out.csv", ("--donors", "donors.csv")),
        ("gzip.h5", "out.h5", ()),
        ("gzip.h5", "out.h5", ("--ignore", 0)),
        ("in.csv", "out.csv", ()),
        ("in.csv", "out.csv.gz", ()),
        ("in.csv", "out.h5", ()),
    ],
)
def test_nodes_that_cache_whole_pages(source, target, options, monkeypatch):
    table = gappy(20_000)
    save(source, table, compression="gzip") if source == "gzip.h5" else write(source, table)
    results = []
    for folder, launch in [("local", run), ("nfs", on_nfs)]:
        os.mkdir(folder)
        with monkeypatch.context() as inside:
            inside.chdir(folder)
            launch("impute", f"../{source}", target, *options)
            read = {".h5": lambda path: load(path).tobytes()}
            results.append({p: read.get(p.suffix, Path.read_bytes)(p) for p in Path().iterdir()})
    assert results[0].keys() == results[1].keys()
    assert [name for name in results[0] if results[0][name] != results[1][name]] == []


def test_generate_on_nodes_that_cache_whole_pages():
    run("generate", "local.h5", "--rows", 1001)
    on_nfs("generate", "out.h5", "--rows", 1001)
    assert same_bits(load(), load("local.h5"))


@pytest.mark.parametrize("source", ["in.h5", "in.csv"])
def test_rows_that_the_disk_lost_are_done_again(source):
    write(source, gappy(20_000))
    run("impute", source, "expected.h5")
    error = on_nfs("impute", source, "out.h5", status=1, LOSE_A_PAGE_OF="/rows")
    assert "did not read back" in error
    assert not Path("out.h5").exists()
    assert "Resuming" in run("impute", source, "out.h5").stdout
    assert same_bits(load(), load("expected.h5"))


def test_a_slow_network():
    save("in.h5", gappy(20_000))
    run("impute", "in.h5", "expected.h5")
    on_nfs("impute", "in.h5", "out.h5", LD_PRELOAD=SUPPORT / "libslow_network.so")
    assert same_bits(load(), load("expected.h5"))


@pytest.mark.parametrize(("queries", "shards"), [(300, range(16, 21)), (20_000, range(2, 9))])
def test_twenty_ranks_hold_copies_if_the_queries_are_many(queries, shards):
    table = gappy(20_000)
    save("train.h5", table)
    save("in.h5", table[:queries])
    words = ["impute", "in.h5", "--train", "train.h5", "--threads", 1]
    run(*words, "expected.h5")
    run(*words, "out.h5", "--summary", "run.json", ranks=20)
    assert json.loads(Path("run.json").read_text())["shards"] in shards
    assert same_bits(load(), load("expected.h5"))


@pytest.mark.parametrize("call", [1, 3, 8])
def test_a_failed_mpi_call_ends_a_program_that_uses_the_library(call):
    line = [LAUNCH, "2", SUPPORT / "failing_mpi", str(call)]
    result = subprocess.run(line, capture_output=True, text=True, timeout=60)
    assert result.returncode != 0
    assert "an MPI call failed" in result.stderr
    assert "returned" not in result.stdout


STEP = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "4", "SLURM_PROCID": "0"}


@pytest.mark.parametrize(
    "variables",
    [
        {"PMI_SIZE": "4", "PMI_RANK": "1"},
        {"OMPI_COMM_WORLD_SIZE": "4"},
        STEP | {"SLURM_STEP_NUM_TASKS": "4"},
    ],
)
def test_lone_copies_are_refused(variables):
    if "Open MPI" not in run("--version").stdout and "PMI_SIZE" in variables:
        pytest.skip("this is the library's own launcher")
    save("in.h5", gappy())
    words = ["impute", "in.h5", "out.h5"]
    error = refused(*words, env=os.environ | variables | {"OMPI_MCA_ess_singleton_isolated": "1"})
    assert "4 copies" in error
    assert "srun --mpi=pmix" in error


@pytest.mark.parametrize(
    ("variables", "ranks"),
    [
        (STEP, None),
        (STEP | {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "1"}, None),
        ({"SLURM_STEP_NUM_TASKS": "4"}, 1),
    ],
)
def test_one_process_in_a_larger_allocation_is_not(variables, ranks, filled):
    save("in.h5", gappy())
    run("impute", "in.h5", "out.h5", env=os.environ | variables, ranks=ranks)
    assert same_bits(load(), filled)


def test_a_lone_process_shares_no_folder_with_others():
    # Open MPI's session folders would go below this, and so fail to be made.
    Path("file").touch()
    run("--version", env=os.environ | {"TMPDIR": os.path.abspath("file")})


@pytest.mark.parametrize("options", [(), ("--force",)])
def test_short_runs_at_one_output(options, filled):
    save("in.h5", gappy())
    line = command("impute", "in.h5", "out.h5", "--threads", 1, *options)

    def attempt(_):
        return subprocess.run(line, capture_output=True, text=True, timeout=60)

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(attempt, range(160 if options else 16)))
    for result in results:
        expected = "another run is writing" in result.stderr or "out.h5 exists" in result.stderr
        assert result.returncode == (2 if expected else 0), result.stderr
    assert options or sum(result.returncode == 0 for result in results) == 1
    assert same_bits(load(), filled)
    assert sorted(os.listdir()) == ["in.h5", "out.h5"]
