"""Times kNN under some of its options."""

from collections.abc import Iterator
from dataclasses import replace

from bench import program
from bench.tables import Problem

OPTIONS = [
    "--isa avx2",
    "--regression 0.5",
    "--scale robust --min-shared 0.9",
    "--donors donors.csv",
    "--report report.html",
    "--auto",
]
TITLES = ["None", *(f"`{options}`" for options in OPTIONS)]


def measure(problem: Problem) -> Iterator[str]:
    """The seconds for each of TITLES."""
    for options in ["", *OPTIONS]:
        run = program.run(
            replace(problem, k=None), "--method", "knn", *options.split(), checked=not options
        )
        yield f"{run['wall']:.2f}"
