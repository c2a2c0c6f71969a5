"""Runs the built program, and reads and writes its tables."""

import json
import os
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[2]
KINFILL = Path(os.environ.get("KINFILL", ROOT / "build" / "kinfill"))
LAUNCH = ROOT / "tests" / "support" / "launch"
SUPPORT = ROOT / "build" / "tests"
NAN = np.nan
KNN = ("--method", "knn")


def command(*words, ranks=None, method="knn"):
    """Fills are by kNN, whose answer is known, unless the words choose, or `method` is None."""
    chosen = {"--method", "--model", "--help"} & {str(word).split("=")[0] for word in words}
    if method and words and words[0] in ("impute", "fit") and not chosen:
        words = (words[0], "--method", method, *words[1:])
    return [str(word) for word in ([LAUNCH, ranks] if ranks else []) + [KINFILL, *words]]


def run(*words, ranks=None, status=0, wrapper=(), method="knn", **options):
    result = subprocess.run(
        [*wrapper, *command(*words, ranks=ranks, method=method)],
        capture_output=True,
        errors="replace",
        timeout=300,
        **options,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def start(*words, ranks=None):
    return subprocess.Popen(
        command(*words, ranks=ranks), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refused(*words, status=2, **options):
    """Returns the run's one error, having checked that it left the folder as it was."""
    before = snapshot()
    errors = run(*words, status=status, **options).stderr
    assert errors.count("kinfill: error:") == 1, errors
    assert "HDF5-DIAG" not in errors
    assert snapshot() == before
    return errors


def on_small_disk(options, before="", after='[ -z "$(ls -A disk)" ]'):
    """A wrapper that mounts a file system on `disk`, and fails unless `after` then succeeds."""
    os.mkdir("disk")
    mount = f"mount -t tmpfs -o {options} none disk"
    if subprocess.run(["unshare", "--mount", "sh", "-c", mount], capture_output=True).returncode:
        pytest.skip("cannot mount a private file system here")
    script = f'{mount}\n{before}\n"$@"; status=$?\n{after} || status=98\nexit $status'
    return ["unshare", "--mount", "sh", "-c", script, "sh"]


def impute(*options, source="in.h5", **how):
    """Imputes to out.h5, and returns the summary."""
    run("impute", source, "out.h5", "--force", "--summary", "run.json", *options, **how)
    assert not Path("out.h5.kinfill").exists()
    return json.loads(Path("run.json").read_text())


def save(name, table, path="X", **storage):
    with h5py.File(name, "a") as file:
        file.create_dataset(path, data=table, **storage)


def load(name="out.h5", path="X"):
    with h5py.File(name) as file:
        return file[path][...]


def read_csv(name, **options):
    return pd.read_csv(name, float_precision="round_trip", **options)


def gappy(rows=300, columns=7, rate=0.15, seed=0):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(rows, columns))
    table[rng.random(table.shape) < rate] = NAN
    return table


def same_bits(a, b):
    return a.dtype == b.dtype and a.shape == b.shape and a.tobytes() == b.tobytes()


def patients(rows, seed=0):
    """A frame with every kind of column, and gaps in most."""
    rng = np.random.default_rng(seed)
    size = rng.normal(size=rows)
    frame = pd.DataFrame(
        {
            "id": [f"p{seed}-{row}" for row in range(rows)],
            "ward": pd.array(rng.integers(1, 4, rows), "Int64"),
            "site": pd.Categorical(np.where(size > 0, "north", rng.choice(["south", "a,b"], rows))),
            "smoker": pd.array(size + rng.normal(size=rows) > 0, "boolean"),
            "age": pd.array(np.round(50 + 10 * size + 5 * rng.normal(size=rows)), "Int64"),
            "weight": 70 + 12 * size + rng.normal(size=rows),
            "dose": np.round(np.maximum(0, 1 + size + rng.normal(size=rows) / 4), 1),
            "outcome": size + rng.normal(size=rows),
        }
    )
    for name in frame.columns[1:-1]:
        frame[name] = frame[name].mask(rng.random(rows) < 0.12)
    return frame
