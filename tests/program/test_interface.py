import os
import pty
import re
import subprocess

import numpy as np
import pytest

from harness import ROOT, command, gappy, impute, load, run, same_bits, save, snapshot


def test_help_and_version():
    for words in [(), ("impute",), ("inspect",), ("tune",), ("generate",)]:
        assert "Example" in run(*words, "--help").stdout
    assert re.search(r"MPI.*\nHDF5 \d.*\nInstruction set: \w+", run("--version").stdout)


def test_help_gives_no_default_for_what_tune_chooses():
    assert run("tune", "--help").stdout.count("(=chosen)") == 5
    assert "--weights KIND (=uniform)" in run("impute", "--help").stdout


def test_the_account_is_printed_once_unless_quiet():
    save("in.h5", gappy())
    assert run("impute", "in.h5", "out.h5", ranks=3).stdout.count("filled from donors") == 1
    quiet = run("impute", "in.h5", "out.h5", "--force", "--quiet")
    assert quiet.stdout + quiet.stderr == ""


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_terminal_gets_a_bar(slow, ranks):
    if ranks and "Open MPI" not in run("--version").stdout:
        pytest.skip("only Open MPI's launcher is seen through")
    screen, terminal = pty.openpty()
    words = command("impute", slow[0], "out.h5", "--isa", "portable", "--threads", 1, ranks=ranks)
    subprocess.run(words, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    os.write(terminal, b"\n")
    assert re.search(rb"\r\[#*\.*\] +\d+% of 12,000 rows, about .* left", os.read(screen, 4096))


def test_threads_are_shared_fairly():
    save("in.h5", gappy())
    plain = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    alone = impute(env=plain)["threads"]
    assert impute(ranks=2, env=plain)["threads"] == max(1, alone // 2)
    assert impute(env=plain | {"OMP_PROC_BIND": "true"})["threads"] == alone
    one_cpu = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    assert impute(wrapper=one_cpu, env=plain)["threads"] == 1


def test_dry_run_writes_nothing():
    save("in.h5", gappy())
    before = snapshot()
    plan = run("impute", "in.h5", "out.h5", "--dry-run", ranks=3).stdout
    assert re.search(r"Shards: +3 of up to 225 .*\nMemory: .*MiB.*\nTime: ", plan)
    assert snapshot() == before


def test_generate():
    options = ["--rows", 5000, "--columns", 6, "--gap-rate", 0.2, "--type", "float32"]
    run("generate", "one.h5", *options)
    run("generate", "three.h5", *options, ranks=3)
    run("generate", "other.h5", *options, "--seed", 2, "--dataset", "a/b")
    table = load("one.h5")
    assert same_bits(table, load("three.h5"))
    assert not same_bits(table, load("other.h5", "a/b"))
    assert (table.shape, table.dtype) == ((5000, 6), np.float32)
    assert np.isnan(table).mean() == pytest.approx(0.2, abs=0.01)
    complete = table[~np.isnan(table).any(axis=1)]
    assert np.abs(np.corrcoef(complete.T) - np.eye(6)).max() > 0.5


USES = {
    "core": [],
    "stats": ["core"],
    "method": ["stats"],
    "search": ["method", "hwy"],
    "learn": ["method", "hwy"],
    "impute": ["search", "learn"],
    "draw": ["learn"],
    "series": ["learn"],
    "censoring": ["method"],
    "tune": ["impute"],
    "mpi": ["impute", "mpi.h"],
    "io": ["core", "hdf5.h", "arrow", "parquet", "nlohmann"],
    "schema": ["io", "method"],
    "host": ["io"],
    "model": ["tune", "schema", "series", "censoring", "draw"],
    "job": ["mpi", "model", "host"],
    "report": ["tune", "schema", "series"],
    "api": ["mpi", "model"],
    "python": ["model", "report", "nanobind"],
    "cli": ["job", "report", "boost"],
}


def reachable(folder):
    return {folder}.union(*map(reachable, USES.get(folder, [])))


def test_only_cli_and_schema_spell_the_flags():
    flags = set(re.findall(r"--[a-z][a-z-]+", run("impute", "--help").stdout)) - {"--bind-to"}
    for source in (ROOT / "src").rglob("*.[ch]pp"):
        if source.relative_to(ROOT / "src").parts[0] not in ("cli", "schema"):
            assert not flags & set(re.findall(r"--[a-z-]+", source.read_text())), source


def test_each_folder_uses_only_what_it_may():
    guarded = set().union(*map(reachable, USES))
    for source in (ROOT / "src").rglob("*.[ch]pp"):
        folder = source.relative_to(ROOT / "src").parts[0]
        included = set(re.findall(r'#include [<"]([\w.]+)[/>]', source.read_text()))
        assert folder in USES
        assert included & guarded <= reachable(folder), source
