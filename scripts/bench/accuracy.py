"""Hides cells of a CSV file, and measures each imputer's error on them, and its CPU time."""

import csv
import gzip
import os
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from bench.program import ROOT

HIDDEN_SHARE = 0.2
MOST_ROWS = 6000  # missForest needs minutes for this many.
MISS_FOREST = """
set.seed(1)
given <- read.csv("in.csv", stringsAsFactors = TRUE)
write.csv(missForest::missForest(given)$ximp, "out.csv", row.names = FALSE)
"""

HYPERIMPUTE = """
import pandas
from hyperimpute.plugins.imputers import Imputers
given = pandas.read_csv("in.csv")
Imputers().get("hyperimpute").fit_transform(given).to_csv("out.csv", index=False)
"""

# It returns None for a table that it cannot take.
Imputer = Callable[[pd.DataFrame], pd.DataFrame | None]


def read(path: Path, drop: list[str], seed: int) -> pd.DataFrame:
    """Up to MOST_ROWS distinct rows. A file with semicolons is taken to have decimal commas."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        separator = csv.Sniffer().sniff(file.readline(), ",;\t").delimiter
    frame = pd.read_csv(path, sep=separator, decimal="," if separator == ";" else ".")
    frame = frame.drop(columns=drop, errors="ignore").drop_duplicates()
    frame = frame.sample(min(len(frame), MOST_ROWS), random_state=seed).sort_index()
    frame = frame.loc[:, (frame.nunique() > 1) & (frame.count() >= 100)]
    # Plain names for the levels, which every program writes back as it read them.
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = frame[name].map(
            {x: f"L{i}" for i, x in enumerate(frame[name].dropna().unique())}
        )
    return frame.set_axis([f"c{j}" for j in range(frame.shape[1])], axis=1).reset_index(drop=True)


def texts(frame: pd.DataFrame) -> list[str]:
    return list(frame.select_dtypes(exclude="number"))


def error(truth: pd.DataFrame, given: pd.DataFrame, filled: pd.DataFrame) -> float:
    """The mean over the columns, in each of which a plain baseline scores about 1."""
    scores = []
    for name in truth:
        hidden = given[name].isna() & truth[name].notna()
        right, fills = truth[name][hidden], filled[name][hidden]
        if name in texts(truth):
            scores.append((fills != right).mean() / (right != given[name].mode()[0]).mean())
        else:
            scores.append(
                np.sqrt(((fills - right) ** 2).mean(skipna=False)) / truth[name].std(ddof=0)
            )
    return float(np.mean(scores))


def through_files(given: pd.DataFrame, *command: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        given.to_csv(Path(folder, "in.csv"), index=False, na_rep="NA")
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return pd.read_csv(Path(folder, "out.csv"))


def kinfill(*options: str) -> Imputer:
    def fill(given: pd.DataFrame) -> pd.DataFrame:
        named = ["--categorical", ",".join(texts(given))] if texts(given) else []
        program = str(ROOT / "build" / "kinfill")
        return through_files(
            given, program, "impute", "in.csv", "out.csv", *options, *named, "--fill-all"
        )

    return fill


def iterative(given: pd.DataFrame) -> pd.DataFrame | None:
    if texts(given):
        return None
    return pd.DataFrame(
        IterativeImputer(random_state=1).fit_transform(given), columns=given.columns
    )


def miss_forest(given: pd.DataFrame) -> pd.DataFrame:
    return through_files(given, "Rscript", "-e", MISS_FOREST)


def hyperimpute(given: pd.DataFrame) -> pd.DataFrame | None:
    if texts(given):
        return None
    filled = through_files(given, os.environ["HYPERIMPUTE_PYTHON"], "-c", HYPERIMPUTE)
    return filled.set_axis(given.columns, axis=1)


def imputers() -> dict[str, Imputer]:
    """missForest takes part if R has it, and HyperImpute if HYPERIMPUTE_PYTHON names a Python that
    has it. As no peer rounds its fills, neither does kinfill."""
    probe = ["Rscript", "-e", "library(missForest)"]
    found = {
        "kinfill": kinfill("--no-round"),
        "--method knn": kinfill("--method", "knn"),
        "--auto": kinfill("--auto"),
        "IterativeImputer": iterative,
    }
    if shutil.which("Rscript") and not subprocess.run(probe, capture_output=True).returncode:
        found["missForest"] = miss_forest
    if "HYPERIMPUTE_PYTHON" in os.environ:
        found["HyperImpute"] = hyperimpute
    return found


def hide(truth: pd.DataFrame, seed: int) -> pd.DataFrame:
    return truth.mask(np.random.default_rng(seed).random(truth.shape) < HIDDEN_SHARE)


def measure(imputer: Imputer, truth: pd.DataFrame, seed: int) -> str:
    given = hide(truth, seed)
    before = sum(os.times()[:4])
    with warnings.catch_warnings(action="ignore"):
        filled = imputer(given)
    seconds = sum(os.times()[:4]) - before
    return "" if filled is None else f"{error(truth, given, filled):.3f} ({seconds:.1f} s)"
