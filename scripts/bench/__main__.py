"""Times kinfill beside other imputers on the same cores, and prints a Markdown table."""

import argparse
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import geometric_mean, median

from bench import (
    accuracy,
    coverage,
    growth,
    learned,
    mice,
    options,
    package,
    peers,
    pipelines,
    plot,
    program,
    real_gaps,
    scaling,
    tables,
    text,
    uncertainty,
    unseen,
)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))


def race(args: argparse.Namespace) -> None:
    rivals = list(peers.PEERS) if args.all_peers else ["scikit-learn"]
    print_head("Table", "Shape", "kinfill, s", *(f"{rival}, s" for rival in rivals))
    results = {}
    for name in args.tables:
        problem = tables.make(name, args.seed, args.scale)
        ours = program.run(problem)["wall"]
        theirs = {rival: peers.seconds(rival, problem) for rival in rivals}
        results[Path(name).name] = {"kinfill": ours, **theirs}
        shape = "{:,} x {:,}".format(*problem.donors.shape)
        cells = (f"{time:,.0f} ({time / ours:,.0f}x)" for time in theirs.values())
        print_row(Path(name).name, shape, f"{ours:.2f}", *cells)
    if args.plot:
        plot.draw(results, args.plot)


def scale_out(args: argparse.Namespace) -> None:
    """With --learned, the first table is also filled by that method, on up to 64 ranks."""
    print_head("Table", "Ranks", *scaling.TITLES)
    results = {}
    for name in args.tables:
        problem = tables.make(name, args.seed, args.scale)
        problems = {Path(name).name: problem}
        if args.task is time_learning and name == args.tables[0]:
            problems[f"{Path(name).name}, learned"] = replace(problem, k=None)
        for label, each in problems.items():
            ranks = [n for n in args.ranks if each.k or n <= 64]
            results[label] = scaling.count(each, ranks)
            for n, counts in results[label].items():
                print_row(label, n, *counts.cells())
    if args.plot:
        plot.draw_counts(results, args.plot)


def estimate_billion(args: argparse.Namespace) -> None:
    print("kNN")
    scaling.estimate(args.seed, 5, [16, 32, 64], 256)
    print("Learned")
    scaling.estimate(args.seed, None, [8, 16], 32)


def compare_errors(args: argparse.Namespace) -> None:
    imputers = accuracy.imputers()
    print_head("Table", "Shape", *imputers)
    for name in args.tables:
        truth = accuracy.read(Path(name), args.drop, args.seed)
        cells = (accuracy.measure(imputer, truth, args.seed) for imputer in imputers.values())
        print_row(Path(name).name.split(".")[0], "{:,} x {:,}".format(*truth.shape), *cells)


def compare_on_unseen(args: argparse.Namespace) -> None:
    results = list(islice(unseen.measure(args.seed), round(70 * args.scale)))
    ratios = {gaps: [r.over_auto for r in results if r.gaps == gaps] for gaps in unseen.GAPS}
    ratios["All"] = [result.over_auto for result in results]
    print_head("Gaps", *ratios)
    print_row("Error over that of `--auto`", *(f"{geometric_mean(r):.2f}" for r in ratios.values()))
    for result in results:
        if result.over_auto > 1.01:
            print(f"Behind by {result.over_auto - 1:.1%}: {result.name}, gaps {result.gaps}")
    estimates = [result.estimate_over_error for result in results]
    print(f"estimated_error over the error, at the median: {median(estimates):.2f}")
    print(f"Its miss, at the median: {median(abs(ratio - 1) for ratio in estimates):.1%}")


def compare_sizes(args: argparse.Namespace) -> None:
    print_head("Table", "Method", *(f"{rows:,}" for rows in growth.ROWS))
    for recipe in growth.RECIPES:
        for method, k in [("learned", None), ("kNN", 5)]:
            print_row(recipe, method, *growth.measure(recipe, args.seed, k))


def time_package(args: argparse.Namespace) -> None:
    print_head("Table", *package.TITLES)
    for name in args.tables:
        print_row(Path(name).name, *package.measure(tables.make(name, args.seed, args.scale)))


def time_options(args: argparse.Namespace) -> None:
    print_head("Table", *options.TITLES)
    for name in args.tables:
        print_row(Path(name).name, *options.measure(tables.make(name, args.seed, args.scale)))


def time_learning(args: argparse.Namespace) -> None:
    print_head("Table", *learned.TITLES)
    for name in args.tables:
        print_row(Path(name).name, *learned.measure(tables.make(name, args.seed, args.scale)))


def time_text(args: argparse.Namespace) -> None:
    print_head(*text.TITLES)
    print_row(*text.measure(args.seed, args.scale))


def time_pipelines(args: argparse.Namespace) -> None:
    print_head(*pipelines.TITLES)
    for cells in pipelines.measure(args.seed, args.scale):
        print_row(*cells)


def compare_in_time(args: argparse.Namespace) -> None:
    print_head("Series", *real_gaps.SERIES_TITLES, "Expected over measured")
    files = ((file.name, real_gaps.series_in(file)) for file in args.files)
    for name, series in files if args.files else real_gaps.public_series():
        estimates = real_gaps.compare_estimates(series) if args.files else ""
        print_row(name, *real_gaps.compare_series(series, args.seed), estimates)


def compare_below_limit(args: argparse.Namespace) -> None:
    print_head("Table", *real_gaps.LOW_TITLES)
    files = ((file.name, real_gaps.amounts_in(file, args.drop)) for file in args.files)
    for name, amounts in files if args.files else real_gaps.public_amounts():
        print_row(name, *real_gaps.compare_low_values(amounts, args.seed))


def time_series(args: argparse.Namespace) -> None:
    print_head("Shape", *real_gaps.COST_TITLES)
    for rows, columns in [(100_000, 20), (100_000, 4), (round(1e7 * args.scale), 4)]:
        print_row(f"{rows:,} x {columns}", *real_gaps.time_series(rows, columns, args.seed))


def count_coverage(args: argparse.Namespace) -> None:
    peers_too = coverage.PEERS if args.all_peers and mice.is_installed() else {}
    print_head("Study", "Method", *coverage.TITLES)
    for name, study in coverage.studies(args.files):
        for method, imputer in {"kinfill": coverage.by_kinfill, **peers_too}.items():
            runs = round(1000 * args.scale)
            print_row(name, method, *coverage.measure(study, imputer, runs, args.seed))


def measure_uncertainty(args: argparse.Namespace) -> None:
    print_head("Table", *uncertainty.TITLES)
    for file in args.files:
        truth = accuracy.read(file, args.drop, args.seed)
        print_row(file.name.split(".")[0], *uncertainty.measure(truth, args.seed))


def time_draws(args: argparse.Namespace) -> None:
    print_head("Run", *uncertainty.COST_TITLES)
    for cells in uncertainty.time_draws(args.seed, round(100_000 * args.scale)):
        print_row("`--draws 10`", *cells)
    problem = tables.make("medium", args.seed, args.scale)
    print_row("`--method iterative`", *uncertainty.time_iterative(problem))


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    names = ", ".join(tables.USUAL | tables.AWKWARD).replace("%", "%%")
    parser.add_argument("tables", nargs="*", help=f"HDF5 files with a dataset /X, or: {names}")
    parser.add_argument("--awkward", action="store_true", help="the tables that hunt for cliffs")
    parser.add_argument("--all-peers", action="store_true", help="not only scikit-learn")
    parser.add_argument("--ranks", type=int, nargs="+", help="compare these rank counts instead")
    for flag, task, purpose in [
        ("--options", time_options, "time kNN under some of its options"),
        ("--learned", time_learning, "time the default method beside kNN, in each interface"),
        ("--python", time_package, "time the Python package, and two ranks"),
        ("--billion", estimate_billion, "estimate a billion rows on 1,024 ranks"),
        ("--csv", time_text, "time a 1 GB text file beside pandas"),
        ("--pipelines", time_pipelines, "time Parquet beside polars, and folders of small files"),
        ("--accuracy", compare_errors, "compare errors on CSV files"),
        ("--unseen", compare_on_unseen, "compare errors with --auto's on 70 public tables"),
        ("--growth", compare_sizes, "measure the error as the donors grow"),
        (
            "--series",
            compare_in_time,
            "compare --time with interpolation, on public series or files",
        ),
        ("--coverage", count_coverage, "count how often pooled intervals hold the truth"),
        ("--uncertainty", measure_uncertainty, "judge draws and intervals on CSV files"),
        ("--draws-cost", time_draws, "time draws and the method 'iterative' beside their peers"),
        ("--series-cost", time_series, "time a run with and without --time"),
        (
            "--low-values",
            compare_below_limit,
            "compare --below-limit with the usual rules, likewise",
        ),
    ]:
        parser.add_argument(flag, dest="task", action="store_const", const=task, help=purpose)
    parser.add_argument("--drop", nargs="+", default=[], help="columns of the files to leave out")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the row counts")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plot", type=Path, help="draw the race, or the ranks, in this image file")
    parser.set_defaults(task=race)
    args = parser.parse_args()
    args.files = list(map(Path, args.tables))
    args.tables = args.tables or list(tables.AWKWARD if args.awkward else tables.USUAL)
    (scale_out if args.ranks else args.task)(args)


if __name__ == "__main__":
    main()
