"""Counts what many ranks do, and estimates from those counts a run too large to try."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bench import program, tables
from bench.tables import Problem

TITLES = ["Shards", "Pairs", "Busiest rank", "Visits a query", "Sent, MB", "Peak, MiB"]


@dataclass
class Counts:
    """Pairs are over those of one rank, and the busiest rank's over an even share of those."""

    shards: int
    pairs: float
    busiest: float
    visits: float
    megabytes: float
    peak_mebibytes: int

    def cells(self) -> list[object]:
        """One for each of TITLES."""
        ratios = [f"{self.pairs:.2f}", f"{self.busiest:.2f}", f"{self.visits:.1f}"]
        return [self.shards, *ratios, f"{self.megabytes:,.0f}", self.peak_mebibytes]


def query_count(problem: Problem) -> int:
    return int(np.isnan(problem.queries).any(axis=1).sum())


def count(problem: Problem, ranks: Sequence[int]) -> dict[int, Counts]:
    """Runs on one rank, and on each of `ranks`, which must give the same bits."""
    is_knn = problem.k is not None
    runs = {n: program.run(problem, ranks=n, checked=is_knn) for n in sorted({1, *ranks})}
    alone = runs[1]
    if any(run["filled"].tobytes() != alone["filled"].tobytes() for run in runs.values()):
        raise SystemExit("the ranks give different fills")
    return {
        n: Counts(
            run["shards"],
            run["pairs_examined"] / alone["pairs_examined"],
            run["busiest_rank_pairs"] * n / alone["pairs_examined"],
            max(1, run["shard_visits"] / query_count(problem)),
            run["bytes_sent"] / 1e6,
            run["peak_memory_bytes"] >> 20,
        )
        for n, run in runs.items()
    }


def power_law(measured: dict[int, float], at: float) -> float:
    """Continues the straight line that fits best on logarithmic axes."""
    slope, height = np.polyfit(np.log(list(measured)), np.log(list(measured.values())), 1)
    return float(np.exp(height) * at**slope)


def with_two_copies(problem: Problem, ranks: int) -> Counts:
    """Counts with so few queries that shards are at most about twice an even share.

    For a very large table, memory sets that limit. Layout::best_shard_rows has the rule.
    """
    rows = round(len(problem.donors) * (2 / 1.3) ** 2 / ranks / 0.8)  # A row has 0.8 gaps.
    return count(Problem(problem.queries[:rows], problem.donors, problem.k), [ranks])[ranks]


def pairs_per_query(seed: int, rows: int, k: int | None) -> float:
    table = tables.make("narrow", seed, rows / 1e6).queries
    problem = Problem(table[:20_000], table, k)
    return float(program.run(problem, checked=False)["pairs_examined"] / query_count(problem))


def seconds_per_query(problem: Problem) -> float:
    """Of one thread."""
    run = program.run(problem, checked=False)
    return float(run["seconds"]["search"] * run["threads"] / query_count(problem))


def estimate(seed: int, k: int | None, small_ranks: Sequence[int], checked_ranks: int) -> None:
    """Prints the time that 1,024 ranks of one thread would search a billion rows like narrow's."""
    rows, ranks = 10**9, 1024
    problem = replace(tables.make("narrow", seed, 1), k=k)
    small = {n: with_two_copies(problem, n) for n in small_ranks}
    checked = with_two_copies(problem, checked_ranks)
    predicted = {}
    for name in ["pairs", "busiest", "visits"]:
        measured = {n: getattr(counts, name) for n, counts in small.items()}
        predicted[name] = power_law(measured, ranks)
        print(
            f"{name}: {', '.join(f'{value:.2f} at {n}' for n, value in measured.items())};",
            f"at {checked_ranks}, {power_law(measured, checked_ranks):.2f} predicted and",
            f"{getattr(checked, name):.2f} measured; at {ranks}, {predicted[name]:.2f}",
        )

    # A falling line must not make the largest run more even than the one that was checked.
    predicted["busiest"] = max(
        predicted["busiest"], predicted["pairs"] * checked.busiest / checked.pairs
    )

    pairs = {n: pairs_per_query(seed, n, k) for n in (10**6, 10**7)}
    growth = power_law(pairs, rows) / pairs[10**6]
    search = seconds_per_query(problem)
    # With so few donors, nearly all of a search is what any visit to a shard costs.
    visit = seconds_per_query(Problem(problem.queries, problem.donors[:256], 5 if k else 64))
    each = search * growth * predicted["busiest"] + visit * predicted["visits"]
    queries = rows / ranks * query_count(problem) / len(problem.queries)
    print(f"Pairs a query: {', '.join(f'{value:,.0f} at {n:,}' for n, value in pairs.items())}")
    print(f"Microseconds: {search * 1e6:.1f} a query at a million rows, {visit * 1e6:.1f} a visit")
    print(f"Estimate for {rows:,} rows on {ranks} threads: {queries * each / 60:.1f} minutes")
