import sys

import pytest

from harness import gappy, load, run, save

sys.dont_write_bytecode = True


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def filled(tmp_path_factory):
    """What the default `gappy()` table becomes when it is stored plainly."""
    folder = tmp_path_factory.mktemp("plain")
    save(folder / "in.h5", gappy())
    run("impute", folder / "in.h5", folder / "out.h5")
    return load(folder / "out.h5")


@pytest.fixture(scope="session")
def slow(tmp_path_factory):
    """A table that takes a second or more on the portable kernels, and its result."""
    folder = tmp_path_factory.mktemp("slow")
    save(folder / "in.h5", gappy(12000, 40))
    run("impute", folder / "in.h5", folder / "out.h5")
    return folder / "in.h5", load(folder / "out.h5")


@pytest.fixture
def own_tmpdir(tmp_path_factory, monkeypatch):
    """Runs must leave nothing in it."""
    folder = tmp_path_factory.mktemp("tmp")
    monkeypatch.setenv("TMPDIR", str(folder))
    yield
    assert not list(folder.glob("kinfill-??????"))
