"""Multiple imputation by R's mice, which Debian has as r-cran-mice."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

SCRIPT = """
given <- commandArgs(trailingOnly = TRUE)
set.seed(1)
for (file in list.files(pattern = "^in")) {
  table <- read.csv(file, stringsAsFactors = TRUE)
  drawn <- mice::mice(table, method = given[1], m = as.integer(given[2]),
                      maxit = as.integer(given[3]), remove.collinear = FALSE, printFlag = FALSE)
  write.csv(mice::complete(drawn, "long")[names(table)], sub("in", "out", file), row.names = FALSE)
}
"""
SWEEPS = 5  # Its default.


def is_installed() -> bool:
    command = ["Rscript", "-e", "library(mice)"]
    return bool(shutil.which("Rscript")) and (
        subprocess.run(command, capture_output=True, check=False).returncode == 0
    )


def draw(
    tables: list[pd.DataFrame], method: str, draws: int, sweeps: int = SWEEPS
) -> Iterator[list[pd.DataFrame]]:
    """Each table's draws. All go through one R process."""
    if all(table.isna().any().sum() == 1 for table in tables):
        sweeps = 1  # With gaps in one column, each sweep starts afresh.
    with tempfile.TemporaryDirectory() as folder:
        for i, table in enumerate(tables):
            table.to_csv(Path(folder, f"in{i}.csv"), index=False, na_rep="NA")
        command = ["Rscript", "-e", SCRIPT, method, str(draws), str(sweeps)]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        for i, table in enumerate(tables):
            stacked = pd.read_csv(Path(folder, f"out{i}.csv"))
            yield [
                stacked[m * len(table) :][: len(table)].set_axis(table.index) for m in range(draws)
            ]
