"""Other programs' times. They would need hours, so they get a sample of the incomplete rows."""

import time
from collections.abc import Callable

import faiss
import gouda
import numpy as np
import sklearn
from faiss_imputer import FaissImputer
from sklearn.impute import KNNImputer

from bench.tables import Problem, Table

Transform = Callable[[Table], object]
LEAST_SECONDS = 2.0


def scikit_learn(train: Table, k: int) -> Transform:
    imputer = KNNImputer(n_neighbors=k).fit(train)

    def transform(rows: Table) -> object:
        # Its default, 1024 MiB, is slower on tall tables; under 64 rows at once is slower on all.
        with sklearn.config_context(working_memory=max(64, 64 * 8 * len(train) >> 20)):
            return imputer.transform(rows)

    return transform


def faiss_imputer(train: Table, k: int) -> Transform:
    transform: Transform = FaissImputer(k, donor_policy="available").fit(train).transform
    return transform


def gouda_cheese(train: Table, k: int) -> Transform:
    transform: Transform = gouda.KnnImputer(k=k).fit(train).transform
    return transform


def faiss_flat(train: Table, k: int) -> Transform:
    """Less than the real job: gaps count as zero, and a row gets one list of neighbours."""
    index = faiss.IndexFlatL2(train.shape[1])
    index.add(np.nan_to_num(train).astype(np.float32))
    return lambda rows: index.search(np.nan_to_num(rows).astype(np.float32), k)


PEERS = {
    "scikit-learn": scikit_learn,
    "faiss-imputer": faiss_imputer,
    "gouda-cheese": gouda_cheese,
    "faiss-flat": faiss_flat,
}


def seconds(peer: str, problem: Problem) -> float:
    """The time to fit, plus the rest scaled up at the cost of a row between two sample sizes.

    That leaves out whatever a call costs regardless of its size, which favours the peer.
    """
    incomplete = np.flatnonzero(np.isnan(problem.queries).any(axis=1))
    rows = np.random.default_rng(0).permutation(incomplete)
    began = time.perf_counter()
    transform = PEERS[peer](problem.donors, problem.k or 5)
    fitting = time.perf_counter() - began

    def timed(count: int) -> float:
        sample = problem.queries[rows[:count]]
        began = time.perf_counter()
        transform(sample)
        return time.perf_counter() - began

    count = min(len(rows), max(16, int(3e7 / problem.donors.size)))
    spent = timed(count)
    while count < len(rows):
        fewer, less = count, spent
        count = min(len(rows), 4 * count)
        spent = timed(count)
        if spent - less > LEAST_SECONDS:
            return fitting + spent + (spent - less) / (count - fewer) * (len(rows) - count)
    return fitting + spent
