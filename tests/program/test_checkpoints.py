import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import KINFILL, LAUNCH, ROOT, impute, load, run, same_bits, save, start, wait_for

WORKSPACE = Path("out.h5.kinfill")
SLOWLY = ("--isa", "portable", "--threads", 1)
RECORD_BYTES = 80


def journals():
    return sorted(WORKSPACE.glob("journal-*"))


def records_saved():
    return sum(journal.stat().st_size for journal in journals()) // RECORD_BYTES


def start_and_save(source, ranks=None, options=()):
    often = ("--checkpoint-every", 0.05)
    process = start("impute", source, "out.h5", *SLOWLY, *often, *options, ranks=ranks)
    wait_for(lambda: records_saved() >= 3 or process.poll() is not None)
    return process


def stop(process, number=signal.SIGUSR1):
    process.send_signal(number)
    text = process.communicate(timeout=60)[0]
    assert process.returncode == 75, text
    assert text.count("stopped by a signal") == 1
    assert not Path("out.h5").exists()


@pytest.mark.parametrize(
    ("number", "before", "after"),
    [(signal.SIGUSR1, 3, 2), (signal.SIGTERM, None, 3), (signal.SIGINT, None, None)],
)
def test_resumes_on_any_number_of_ranks(slow, number, before, after):
    source, expected = slow
    stop(start_and_save(source, before), number)
    summary = impute(source=source, ranks=after)
    assert 0 < summary["resumed_rows"] < summary["rows"]
    assert summary["filled_from_donors"] == (load(source) != load(source)).sum()
    assert same_bits(load(), expected)


def test_a_text_file_and_its_ledger_resume(slow):
    source, expected = slow
    np.savetxt("in.csv", load(source), delimiter=",")
    options = ("--donors", "donors.csv")
    impute(*options, source="in.csv")
    ledger = Path("donors.csv").read_bytes()
    for name in ["out.h5", "donors.csv"]:
        os.remove(name)
    stop(start_and_save("in.csv", options=options))
    assert not Path("donors.csv").exists()
    overwrite(min(WORKSPACE.glob("donors-*")), 0)
    assert impute(*options, source="in.csv", ranks=2)["resumed_rows"] > 0
    assert same_bits(load(), expected)
    assert Path("donors.csv").read_bytes() == ledger


def test_a_signal_saves_work_before_a_checkpoint_is_due(slow):
    source, expected = slow
    # A table that is its own donors may be searched whole before any row is staged.
    apart = ("--train", shutil.copy(source, "train.h5"))
    process = start("impute", source, "out.h5", *SLOWLY, *apart)
    rows = WORKSPACE / "rows"
    wait_for(lambda: rows.exists() and rows.read_bytes().strip(b"\0"))
    assert not journals()
    stop(process)
    assert impute(*apart, source=source)["resumed_rows"] > 0
    assert same_bits(load(), expected)


def overwrite(path, offset):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(b"damaged!")


DAMAGE = {
    "a row": lambda: overwrite(WORKSPACE / "rows", 4096),
    "a record": lambda: overwrite(journals()[0], 48),
    "a version": lambda: overwrite(journals()[0], 8),
    "a torn record": lambda: os.truncate(journals()[0], journals()[0].stat().st_size - 7),
    "a short file": lambda: os.truncate(WORKSPACE / "rows", 3000),
    "no rows": lambda: os.remove(WORKSPACE / "rows"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_part_is_recomputed(slow, damage):
    source, expected = slow
    stop(start_and_save(source))
    shutil.copytree(WORKSPACE, "sound")
    sound = impute(source=source)["resumed_rows"]
    shutil.move("sound", WORKSPACE)
    DAMAGE[damage]()
    resumed = impute(source=source, ranks=2)["resumed_rows"]
    assert (0 < resumed < sound) or (resumed == 0 and damage in ("a short file", "no rows"))
    assert same_bits(load(), expected)


@pytest.mark.parametrize(
    "options",
    [
        ("-k", 4),
        ("--weights", "distance"),
        ("--train", "in.h5"),
        ("--scale", "robust"),
        ("--min-shared", 0.9),
        ("--aggregate", "median"),
        ("--regression", 0.5),
        ("--round", 0),
        (),
    ],
)
def test_a_stale_checkpoint_is_not_used(slow, options):
    shutil.copy(slow[0], "in.h5")
    stop(start_and_save("in.h5"))
    if not options:
        with h5py.File("in.h5", "a") as file:
            file["X"][-1, 0] = 0.123
    assert impute(*options)["resumed_rows"] == 0


@pytest.mark.parametrize(
    ("name", "options", "resumed"),
    [
        ("near", (), 40),
        ("near", ("--scale", "standard"), 40),
        ("near", ("--weights", "distance", "--regression", 0.5, "--donors", "donors.csv"), 40),
        ("far", (), 40),
        ("far", ("--scale", "standard"), 0),
    ],
)
def test_a_checkpoint_of_version_0_1_resumes_where_the_answer_is_the_same(name, options, resumed):
    with zipfile.ZipFile(Path(__file__).with_name("checkpoints_0_1.zip")) as archive:
        archive.extractall()
    expected = impute(*options, source=f"{name}.h5"), load()
    shutil.move("".join(map(str, [name, *options])), WORKSPACE)
    summary = impute(*options, source=f"{name}.h5")
    assert (summary["resumed_rows"], summary["gaps"]) == (resumed, expected[0]["gaps"])
    assert same_bits(load(), expected[1])


def test_staged_fills_of_version_0_1_resume_though_they_have_no_shifts():
    with zipfile.ZipFile(Path(__file__).with_name("checkpoints_0_1.zip")) as archive:
        archive.extractall()
    impute(source="text.csv")
    expected = load()
    shutil.move("text.csv.saved", WORKSPACE)
    assert impute(source="text.csv")["resumed_rows"] == 40
    assert same_bits(load(), expected)


def test_a_second_run_is_refused_but_a_restart_is_not(slow):
    source, expected = slow
    first = start_and_save(source)
    first.send_signal(signal.SIGSTOP)
    try:
        assert f"process {first.pid}" in run("impute", source, "out.h5", status=2).stderr
    finally:
        first.kill()
    assert impute(source=source, ranks=2)["resumed_rows"] > 0
    first.communicate()
    assert same_bits(load(), expected)


def claim_from_elsewhere(ticks=0):
    WORKSPACE.mkdir(exist_ok=True)
    with open(WORKSPACE / "owner", "a") as file:
        file.write(f"far-host other-boot 1 1 77 -\n{ticks}\n")


def test_an_owner_on_another_host_is_alive_while_it_ticks(slow):
    claim_from_elsewhere()
    done = threading.Event()

    def tick():
        while not done.wait(0.2):
            claim_from_elsewhere(1)

    ticker = threading.Thread(target=tick)
    ticker.start()
    try:
        assert "far-host, Slurm job 77" in run("impute", slow[0], "out.h5", status=2).stderr
        # Slurm itself vouches that an earlier attempt at the same job has ended.
        requeued = os.environ | {"SLURM_JOB_ID": "77", "SLURM_RESTART_COUNT": "1"}
        done.set()
        ticker.join()
        assert impute(source=slow[0], env=requeued)["seconds"]["open"] < 10
    finally:
        done.set()
    claim_from_elsewhere()
    impute(source=slow[0])


def test_soak():
    soak = [sys.executable, ROOT / "scripts" / "soak.py", "--kills", "12"]
    subprocess.run([*soak, "--program", KINFILL, "--launcher", LAUNCH], check=True, timeout=900)


def test_an_input_replaced_during_the_run(slow):
    shutil.copy(slow[0], "in.h5")
    shutil.copy(slow[0], "new.h5")
    process = start_and_save("in.h5", ranks=2)
    os.replace("new.h5", "in.h5")
    assert "in.h5 changed during the run" in process.communicate(timeout=60)[0]
    assert process.returncode == 2
    assert not Path("out.h5").exists()


def test_complete_rows_do_not_lengthen_the_next_piece(slow):
    table = load(slow[0])
    table[:4000] = np.nan_to_num(table[:4000])
    save("in.h5", table)
    stop(start_and_save("in.h5"))
    assert impute()["resumed_rows"] < 8000


@pytest.mark.parametrize("damage", [None, "a fill", "a shift", "no shifts"])
def test_rows_without_fills_are_left_out_of_a_checkpoint(damage):
    rows = 40_000
    lines = [f"{row},{row % 7 if row % 1000 != 999 else ''},{'n' * 200}\n" for row in range(rows)]
    Path("in.csv").write_text("x,y,note\n" + "".join(lines))
    run("impute", "in.csv", "expected.csv")
    # The rows fit in a file of this size, but the output does not.
    limit = ["prlimit", f"--fsize={Path('in.csv').stat().st_size * 3 // 4}"]
    run("impute", "in.csv", "out.csv", "--checkpoint-every", 0, wrapper=limit, status=1)

    staged = Path("out.csv.kinfill/rows")
    assert np.count_nonzero(np.fromfile(staged, np.uint64, 2 * rows)) <= 2 * rows // 1000
    if damage == "no shifts":
        os.truncate(staged, 16 * rows)
    elif damage:
        overwrite(staged, 8 if damage == "a fill" else 16 * rows)
    run("impute", "in.csv", "out.csv", "--summary", "run.json", ranks=2)
    resumed = json.loads(Path("run.json").read_text())["resumed_rows"]
    assert resumed == (0 if damage else rows)
    assert Path("out.csv").read_text() == Path("expected.csv").read_text()
