"""Times the learned method beside kNN, and checks that every interface gives the same bits."""

import time
from collections.abc import Iterator
from dataclasses import replace

import kinfill
from bench import program
from bench.tables import Problem

TITLES = ["kNN, s", "Learned, s", "Of which learning", "2 ranks, s", "Python, s", "Peak, MiB"]


def measure(problem: Problem) -> Iterator[str]:
    """A cell for each of TITLES."""
    yield f"{program.run(problem)['wall']:.1f}"
    alone, spread = (program.run(replace(problem, k=None), ranks=n, checked=False) for n in (0, 2))
    began = time.perf_counter()
    in_python = kinfill.Imputer().fit(problem.donors).transform(problem.queries)
    seconds = [
        alone["wall"],
        alone["seconds"]["learn"],
        spread["wall"],
        time.perf_counter() - began,
    ]
    if not alone["filled"].tobytes() == spread["filled"].tobytes() == in_python.tobytes():
        raise SystemExit("the interfaces give different fills")
    yield from (f"{each:.1f}" for each in seconds)
    yield str(alone["peak_memory_bytes"] >> 20)
