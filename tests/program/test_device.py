"""--device, and the same in Python. Tests that need a GPU skip where none can be used."""

import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from harness import (
    gappy,
    impute,
    load,
    needs_gpu,
    patients,
    refused,
    run,
    same_bits,
    save,
    start,
    wait_for,
)
from kinfill import Imputer, KNNImputer

HIDDEN = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
CUDA = ("--device", "cuda")


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize(
    "words",
    [("impute", "in.h5", "out.h5"), ("impute", "in.h5", "o.h5", "--dry-run"), ("tune", "in.h5")],
)
def test_a_gpu_that_is_not_there_is_an_error(words, ranks):
    save("in.h5", gappy())
    assert "cannot use a GPU: " in refused(*words, *CUDA, ranks=ranks, env=HIDDEN)


def test_a_gpu_that_is_not_there_is_an_error_in_python():
    code = "import kinfill; kinfill.KNNImputer(device='cuda').fit([[1.0, 2.0]])"
    env = HIDDEN | {"PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert "ValueError: cannot use a GPU: " in result.stderr


def test_other_devices_are_refused():
    save("in.h5", gappy())
    assert "cuda" in refused("impute", "in.h5", "out.h5", "--device", "gpu")
    with pytest.raises(ValueError, match="'cpu', 'cuda'"):
        KNNImputer(device="gpu").fit(gappy())
    with pytest.raises(ValueError, match="callable metric"):
        KNNImputer(device="cuda", metric=lambda x, y, missing_values: 0).fit(gappy())


def test_a_pickle_from_a_gpu_opens_anywhere(filled):
    stored = pickle.dumps(KNNImputer().fit(gappy()).set_params(device="cuda"))
    imputer = pickle.loads(stored)
    assert imputer.device == "cuda"
    assert same_bits(imputer.set_params(device="cpu").transform(gappy()), filled)


@needs_gpu
@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize(
    "options",
    [
        (),
        ("-k", 40, "--weights", "distance", "--scale", "robust", "--min-shared", 0.8),
        ("--group-by", 0, "--categorical", "1,2", "--donors", "donors.csv"),
        ("--auto",),
    ],
)
def test_the_cpus_bits(options, ranks):
    table = gappy(6000, 20)
    table[:, :3] = np.round(table[:, :3])
    table[:, 0] = np.nan_to_num(table[:, 0])
    save("in.h5", table)
    assert impute(*options)["gpu"] is None
    expected = load()
    donors = Path("donors.csv").read_bytes() if "--donors" in options else None
    assert impute(*options, *CUDA, ranks=ranks)["gpu"]
    assert same_bits(load(), expected)
    assert donors is None or Path("donors.csv").read_bytes() == donors


@needs_gpu
@pytest.mark.parametrize("options", [(), ("--group-by", "ward")])
def test_the_learned_method_has_the_cpus_bits(options):
    frame = patients(3000)
    frame["rare"] = frame["outcome"].where(frame.index % 9 == 0) ** 2
    frame.to_csv("in.csv", index=False)
    written = set()
    for device, ranks in [("cpu", None), ("cuda", None), ("cuda", 3)]:
        words = ("--force", "--donors", "donors.csv", "--device", device, *options)
        run("impute", "in.csv", "out.csv", *words, ranks=ranks, method=None)
        written.add((Path("out.csv").read_bytes(), Path("donors.csv").read_bytes()))
    assert len(written) == 1


@needs_gpu
@pytest.mark.parametrize("shape", [(5000, 24), (400, 300)])
def test_a_model_learned_on_a_gpu_is_the_cpus(shape):
    table = gappy(*shape)
    expected = Imputer().fit(table)
    imputer = Imputer(device="cuda").fit(table)
    expected.save("cpu.model")
    imputer.save("gpu.model")
    assert Path("gpu.model").read_bytes() == Path("cpu.model").read_bytes()
    assert same_bits(imputer.transform(table), expected.transform(table))


@needs_gpu
def test_a_gpu_goes_on_from_a_cpus_checkpoint(slow):
    source, expected = slow
    slowly = ("--isa", "portable", "--threads", 1, "--checkpoint-every", 0.05)
    process = start("impute", source, "out.h5", *slowly)
    wait_for(lambda: any(file.stat().st_size for file in Path("out.h5.kinfill").glob("journal-*")))
    process.send_signal(signal.SIGUSR1)
    assert process.wait() == 75
    assert impute(*CUDA, source=source)["resumed_rows"] > 0
    assert same_bits(load(), expected)


@needs_gpu
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_cpus_bits_in_python(dtype):
    table = gappy(9000, 30).astype(dtype)
    expected = KNNImputer().fit_transform(table)
    imputer = KNNImputer(device="cuda").fit(table)
    assert same_bits(imputer.transform(table), expected)
    assert same_bits(pickle.loads(pickle.dumps(imputer)).transform(table[:1]), expected[:1])
