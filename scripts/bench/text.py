"""Times a run on a large CSV file with few gaps, beside pandas only reading and writing it."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from bench.program import ROOT
from bench.tables import Maker

TITLES = ["Size, MB", "kinfill, s", "read_csv, s", "to_csv, s"]


def measure(seed: int, scale: float) -> Iterator[str]:
    """A cell for each of TITLES."""
    maker = Maker(seed, scale)
    part = pd.DataFrame(maker.gaps(maker.noise(100_000, 20), 1e-5)).add_prefix("c")
    header, rows = part.to_csv(index=False).split("\n", 1)
    with tempfile.TemporaryDirectory() as name:
        source, target = Path(name, "in.csv"), Path(name, "out.csv")
        source.write_text(f"{header}\n{rows * 26}")
        yield f"{source.stat().st_size / 1e6:,.0f}"

        marks = [time.perf_counter()]
        subprocess.run(
            [ROOT / "build" / "kinfill", "impute", source, target, "--method", "knn", "--quiet"],
            check=True,
        )
        marks.append(time.perf_counter())
        frame = pd.read_csv(source)
        marks.append(time.perf_counter())
        frame.to_csv(Path(name, "pandas.csv"), index=False)
        marks.append(time.perf_counter())
    yield from (f"{marks[i + 1] - marks[i]:.1f}" for i in range(3))
