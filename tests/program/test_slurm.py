import csv
import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from harness import KNN, ROOT, gappy, load, same_bits, save, wait_for
from slurm import Cluster

JOBS = ROOT / "jobs"


@pytest.fixture(scope="module")
def cluster():
    if obstacle := Cluster.obstacle():
        pytest.skip(obstacle)
    cluster = Cluster()
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


def log():
    return Path("job.log").read_text() if Path("job.log").exists() else ""


def summary():
    return json.loads(Path("run.json").read_text())


def start_to_save(cluster, script, *words):
    options = [*KNN, "--isa", "portable", "--checkpoint-every", 0.05, "--summary", "run.json"]
    return cluster.submit("-c", 1, *script, *words, *options)


@pytest.mark.parametrize(
    ("resources", "ranks"), [((), 2), (("-n", 4, "-c", 1), 4), (("-N", 1, "-c", 2), 1)]
)
def test_one_job(cluster, filled, resources, ranks):
    save("my table.h5", gappy())
    job = cluster.submit(
        *resources, JOBS / "impute.sbatch", "my table.h5", "out.h5", "--summary", "run.json", *KNN
    )
    assert cluster.finish(job) == {"COMPLETED"}, log()
    assert summary()["ranks"] == ranks
    assert same_bits(load(), filled)


def test_bad_input_is_not_requeued(cluster):
    assert cluster.finish(cluster.submit(JOBS / "impute.sbatch", "absent.h5", "o.h5")) == {"FAILED"}
    assert log().count("kinfill: error:") == 1


def test_stopped_requeued_and_finished(cluster, slow):
    source, expected = slow
    job = start_to_save(cluster, [JOBS / "impute.sbatch"], source, "out.h5")
    wait_for(lambda: list(Path().glob("out.h5.kinfill/journal-*")))
    cluster.ask("scancel", "--signal=USR1", job)
    wait_for(Path("run.json").exists)
    assert cluster.finish(job) == {"COMPLETED"}, log()
    assert log().count("requeueing") == 1
    assert summary()["resumed_rows"] > 0
    assert same_bits(load(), expected)


def test_gives_up_without_progress(cluster):
    # A silent owner on another host holds the run up for long enough to stop it before it starts.
    save("in.h5", gappy())
    os.mkdir("out.h5.kinfill")
    Path("out.h5.kinfill/owner").write_text("far-host other-boot 1 1 - -\n0\n")
    os.utime("out.h5.kinfill/owner", (0, 0))
    job = cluster.submit(JOBS / "impute.sbatch", "in.h5", "out.h5")
    wait_for(lambda: Path("out.h5.kinfill/owner").stat().st_atime > 0)
    cluster.ask("scancel", "--signal=USR1", job)
    assert cluster.finish(job) == {"FAILED"}
    assert "no progress" in log()


def test_array(cluster, filled):
    for name in ["a.h5", "b c.h5"]:
        save(name, gappy())
    Path("list.txt").write_bytes(b"a.h5\r\n\r\nb c.h5")
    job = cluster.submit("--array=1-2", JOBS / "array.sbatch", "list.txt", "results", *KNN)
    assert cluster.finish(job) == {"COMPLETED"}, log()
    assert same_bits(load("results/a.h5"), filled)
    assert same_bits(load("results/b c.h5"), filled)


def test_a_task_of_an_array_requeues_only_itself(cluster, slow, filled):
    # The last task is the one that has the array's own job number.
    save("quick.h5", gappy())
    Path("list.txt").write_text(f"quick.h5\n{slow[0]}\n")
    job = start_to_save(cluster, ["--array=1-2%1", JOBS / "array.sbatch"], "list.txt", "results")
    wait_for(lambda: list(Path().glob("results/in.h5.kinfill/journal-*")))
    cluster.ask("scancel", "--signal=USR1", f"{job}_2")
    wait_for(Path("results/in.h5").exists)
    assert cluster.finish(job) == {"COMPLETED"}, log()
    assert log().count("requeueing") == 1
    assert "Restarts=0" in cluster.ask("scontrol", "show", "job", f"{job}_1")
    assert same_bits(load("results/quick.h5"), filled)
    assert same_bits(load("results/in.h5"), slow[1])


def test_requeued_after_running_out_of_memory(cluster, slow, monkeypatch):
    # This cluster has no control groups, so srun is made to report a kill as it would with them.
    Path("srun").write_text(f'#!/bin/sh\n{shutil.which("srun")} "$@" || exit 1\n')
    Path("srun").chmod(0o755)
    monkeypatch.setitem(cluster.environment, "PATH", f"{os.getcwd()}:{cluster.environment['PATH']}")
    job = start_to_save(cluster, [JOBS / "impute.sbatch"], slow[0], "out.h5")
    wait_for(lambda: any(path.stat().st_size for path in Path().glob("out.h5.kinfill/journal-*")))
    os.kill(int(Path("out.h5.kinfill/owner").read_text().split()[2]), signal.SIGKILL)
    wait_for(lambda: Path("run.json").exists() or not cluster.ask("squeue", "-h", "-j", job))
    assert cluster.finish(job) == {"COMPLETED"}, log()
    assert summary()["resumed_rows"] > 0
    assert same_bits(load(), slow[1])


def test_plain_srun_is_refused_unless_it_starts_one_process(cluster, filled):
    save("in.h5", gappy())
    for tasks, state in [(2, "FAILED"), (1, "COMPLETED")]:
        job = cluster.submit(
            "-n", tasks, "--wrap", "srun --mpi=none kinfill impute in.h5 out.h5 -k 5"
        )
        assert cluster.finish(job) == {state}, log()
        assert ("srun --mpi=pmix" in log()) == (tasks == 2)
    assert same_bits(load(), filled)


def test_scaling_study(cluster):
    job = cluster.submit("-n", 3, "-c", 1, JOBS / "scaling.sbatch", "study", 2000, 6)
    assert cluster.finish(job) == {"COMPLETED"}, log()
    with open("study/scaling.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert [(row["study"], int(row["ranks"]), int(row["rows"])) for row in rows] == [
        *(("strong", ranks, 2000) for ranks in (1, 2, 3)),
        *(("weak", ranks, 2000 * ranks) for ranks in (1, 2, 3)),
    ]
    assert all(float(row["seconds"]) > 0 for row in rows)
    assert os.listdir("study") == ["scaling.tsv"]
