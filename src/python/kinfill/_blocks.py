"""Work on a large array, a run of rows at a time."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from numpy.typing import NDArray

Result = TypeVar("Result")


def blocks(table: NDArray[Any], cells: int) -> list[slice]:
    """Runs of rows with about this many cells."""
    step = max(1, cells // table.shape[1])
    return [slice(first, first + step) for first in range(0, len(table), step)]


def map_blocks(work: Callable[[slice], Result], table: NDArray[Any], threads: int) -> list[Result]:
    """Shares the rows among threads, which NumPy lets run at once."""
    parts = blocks(table, 1 << 20)
    if len(parts) == 1 or threads == 1:
        return list(map(work, parts))
    with ThreadPoolExecutor(threads) as pool:
        try:
            results = pool.map(work, parts)
        except RuntimeError:  # Once Python has begun to exit, a pool takes no work.
            results = map(work, parts)
        return list(results)
