"""Times kinfill as a whole process, and checks what it wrote."""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from bench.tables import Problem, Table, load, save

ROOT = Path(__file__).resolve().parents[2]
CHECKED_ROWS = 6


def check(problem: Problem, filled: Table) -> None:
    """Each checked fill must lie among the values of the donors at or within its k-th key."""
    k = problem.k or 5
    train = problem.donors.astype(np.float64)
    incomplete = np.flatnonzero(np.isnan(problem.queries).any(axis=1))
    for row in np.random.default_rng(0).permutation(incomplete)[:CHECKED_ROWS]:
        keys = np.ma.masked_invalid((train - problem.queries[row]) ** 2).mean(axis=1)
        keys = keys.filled(np.inf)
        for column in np.flatnonzero(np.isnan(problem.queries[row]))[:8]:
            lenders = np.flatnonzero(np.isfinite(keys) & ~np.isnan(train[:, column]))
            if len(lenders) < k:
                continue
            last = np.sort(keys[lenders])[k - 1]
            values = train[lenders[keys[lenders] <= last * (1 + 1e-12)], column]
            values.sort()
            low, high = values[:k].mean(), values[-k:].mean()
            slack = 1e-6 * np.abs(values).max()
            if not low - slack <= filled[row, column] <= high + slack:
                raise SystemExit(f"wrong fill in row {row}, column {column}")


def run(
    problem: Problem, *options: str, ranks: int = 0, checked: bool = True, draws: int = 0
) -> dict[str, Any]:
    """Returns the summary, with "wall" for the whole process's time and "filled" for its output.

    There is no launcher if ranks is 0. With draws, the output is the first.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save(folder / "in.h5", problem.queries)
        launcher = [str(ROOT / "tests" / "support" / "launch"), str(ranks)] if ranks else []
        output = ["out{}.h5", "--draws", str(draws)] if draws else ["out1.h5"]
        words = [*launcher, str(ROOT / "build" / "kinfill"), "impute", "in.h5", *output, *options]
        words += [
            "--summary",
            "run.json",
            "--quiet",
            "--fill-all",
            *problem.options,
            *(["-k", str(problem.k)] if problem.k else []),
        ]
        if problem.train is not None:
            save(folder / "train.h5", problem.train)
            words += ["--train", "train.h5"]
        began = time.perf_counter()
        subprocess.run(words, cwd=folder, check=True)
        wall = time.perf_counter() - began
        filled = load(folder / "out1.h5")
        if checked and not problem.options:
            check(problem, filled)
        return {**json.loads((folder / "run.json").read_text()), "wall": wall, "filled": filled}
