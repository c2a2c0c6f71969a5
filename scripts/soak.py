#!/usr/bin/env python3
"""Kills a random rank at a random moment, again and again, resuming on another rank count.

Every result must have the bits of an unbroken run, and OUTPUT must never exist unfinished.
"""

import argparse
import contextlib
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parent.parent


def read(path: Path) -> bytes:
    if path.suffix == ".csv":
        return path.read_bytes()
    with h5py.File(path) as file:
        return bytes(file["X"][...].tobytes())


def ranks_of(launcher: int) -> list[int]:
    """The kinfill processes below a launcher that have not ended."""
    ranks = []
    with contextlib.suppress(OSError):
        for children in Path(f"/proc/{launcher}/task").glob("*/children"):
            for child in map(int, children.read_text().split()):
                name, state = Path(f"/proc/{child}/stat").read_text().split()[1:3]
                if state != "Z":
                    ranks += [child] if name == "(kinfill)" else ranks_of(child)
    return sorted(ranks)


def wait_after_kill(launcher: subprocess.Popen[bytes]) -> bytes:
    """Returns its errors. Open MPI 4's mpiexec may deadlock as it exits, after its ranks."""
    deadline = time.monotonic() + 60
    while True:
        try:
            return launcher.communicate(timeout=5)[1]
        except subprocess.TimeoutExpired:
            if not ranks_of(launcher.pid):
                launcher.kill()
            elif time.monotonic() > deadline:
                sys.exit("some ranks were still running a minute after one was killed")


@dataclass
class Soak:
    launcher: Path
    program: Path
    output: Path
    rng: random.Random
    ranks: int = 1

    @property
    def workspace(self) -> Path:
        return Path(f"{self.output}.kinfill")

    def start(self, source: Path) -> subprocess.Popen[bytes]:
        self.ranks = self.rng.choice([n for n in range(1, 5) if n != self.ranks])
        words = [self.launcher, self.ranks, self.program, "impute", source, self.output]
        words += ["--method", "knn", "--checkpoint-every", 0.05, "--quiet", "--force"]
        return subprocess.Popen([str(word) for word in words], stderr=subprocess.PIPE)

    def finish(self, source: Path) -> float:
        began = time.monotonic()
        process = self.start(source)
        errors = process.communicate(timeout=300)[1]
        if process.returncode != 0:
            sys.exit(f"a run that was left alone failed: {errors.decode()}")
        return time.monotonic() - began

    def is_writing(self) -> bool:
        return (self.workspace / "draft").exists()

    def kill_one(self, source: Path, moment: Callable[[], bool], delay: float) -> str | None:
        """Kills a rank `delay` seconds after `moment`; returns the phase, or None if too late."""
        process = self.start(source)
        while process.poll() is None and not moment():
            time.sleep(0.001)
        time.sleep(delay)
        phase = None
        if ranks := ranks_of(process.pid):
            with contextlib.suppress(ProcessLookupError):
                writing = self.is_writing()
                os.kill(ranks[int(self.rng.random() * len(ranks))], signal.SIGKILL)
                phase = "while writing" if writing else "earlier"
        errors = wait_after_kill(process)
        if b"kinfill: error" in errors:
            sys.exit(f"a resumed run failed: {errors.decode()}")
        return phase


def make_inputs(folder: Path, seed: int) -> list[Path]:
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(25_000, 32))
    table[rng.random(table.shape) < 0.1] = np.nan
    for name, compression in [("plain.h5", None), ("gzip.h5", "gzip")]:
        with h5py.File(folder / name, "w") as file:
            file.create_dataset("X", data=table, compression=compression)
    np.savetxt(folder / "text.csv", table, "%.6g", delimiter=",")
    return [folder / name for name in ["plain.h5", "gzip.h5", "text.csv"]]


def run(soak: Soak, sources: list[Path], kills: int) -> None:
    unbroken = {}
    for source in sources:
        soak.output = soak.output.with_suffix(source.suffix)
        unbroken[source] = soak.finish(source), read(soak.output)
    phases: Counter[str] = Counter()
    results = 0
    while phases.total() < kills:
        source = sources[results % len(sources)]
        seconds, expected = unbroken[source]
        soak.output = soak.output.with_suffix(source.suffix)
        soak.output.unlink()
        for _ in range(soak.rng.randint(1, 3)):
            (soak.workspace / "draft").unlink(missing_ok=True)
            if source.name != "plain.h5" and soak.rng.random() < 0.6:
                phase = soak.kill_one(source, soak.is_writing, soak.rng.uniform(0, 0.03))
            else:
                phase = soak.kill_one(source, lambda: True, soak.rng.uniform(0.1, 1) * seconds)
            phases.update([f"{source.name} {phase}"] if phase else [])
            if soak.output.exists() or phases.total() == kills:
                break
        if not soak.output.exists():
            soak.finish(source)
        if read(soak.output) != expected:
            sys.exit(f"result {results} differs from an unbroken run")
        results += 1
    print(f"{kills} kills: {dict(sorted(phases.items()))}")
    print(f"All {results} results have the bits of an unbroken run")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "kinfill")
    parser.add_argument(
        "--launcher",
        type=Path,
        default=ROOT / "tests" / "support" / "launch",
        help="takes a rank count and a command",
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        soak = Soak(args.launcher, args.program, Path(folder, "out.h5"), random.Random(args.seed))
        run(soak, make_inputs(Path(folder), args.seed), args.kills)


if __name__ == "__main__":
    main()
