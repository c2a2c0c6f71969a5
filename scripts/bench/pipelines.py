"""Times Parquet beside polars, and a folder of small files beside one file of the same rows."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from bench.program import ROOT
from bench.tables import Maker

TITLES = ["Table", "MB", "kinfill, s", "Beside it, s"]
FILES = 1000


def seconds_to_fill(source: Path) -> float:
    """By the mean, so that nearly all the time is for reading and writing."""
    os.sync()  # So that it does not wait for what others have written.
    began = time.perf_counter()
    words = ["impute", str(source), str(source.with_stem("filled-" + source.stem))]
    subprocess.run([ROOT / "build" / "kinfill", *words, "--method", "mean", "--quiet"], check=True)
    return time.perf_counter() - began


def row(name: str, file: Path, *seconds: float) -> list[str]:
    return [name, f"{file.stat().st_size / 1e6:,.0f}", *(f"{each:.1f}" for each in seconds)]


def measure(seed: int, scale: float) -> Iterator[list[str]]:
    """Rows of cells for TITLES."""
    maker = Maker(seed, scale)
    with tempfile.TemporaryDirectory() as name:
        for writer in ("polars", "pyarrow"):
            large = Path(name, f"{writer}.parquet")
            frame = pl.DataFrame(maker.gaps(maker.noise(4_200_000, 32), 1e-5)).fill_nan(None)
            if writer == "polars":
                frame.write_parquet(large)
            else:
                frame.to_pandas().to_parquet(large, engine="pyarrow")
            os.sync()
            began = time.perf_counter()
            pl.read_parquet(large).write_parquet(Path(name, "peer.parquet"))
            peer = time.perf_counter() - began
            yield row(f"Parquet from {writer}, beside polars", large, seconds_to_fill(large), peer)

        frame = pl.DataFrame(maker.gaps(maker.noise(1_000_000, 10), 1e-4)).fill_nan(None)
        for kind in ("csv", "parquet"):
            write = getattr(pl.DataFrame, f"write_{kind}")
            one, folder = Path(name, f"one.{kind}"), Path(name, kind)
            write(frame, one)
            folder.mkdir()
            for i, part in enumerate(frame.iter_slices(len(frame) // FILES)):
                write(part, folder / f"{i:04}.{kind}")
            title = f"{FILES:,} .{kind} files, beside one"
            yield row(title, one, seconds_to_fill(folder), seconds_to_fill(one))
