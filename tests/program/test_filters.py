"""Every filter that the docs name keeps its cells and its settings, through its real plugin."""

import os
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import pytest

from harness import SUPPORT, gappy, impute, load, refused, run, same_bits, save

hdf5plugin.register()  # netCDF4, if it was imported first, offers its own builds.

FILTERS = {
    "gzip": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "szip": {"compression": "szip"},
    "lzf": {"compression": "lzf", "shuffle": True},
    "bzip2": hdf5plugin.BZip2(),
    "lz4": hdf5plugin.LZ4(),
    "blosc": hdf5plugin.Blosc(cname="lz4", shuffle=hdf5plugin.Blosc.BITSHUFFLE),
    "bitshuffle alone": hdf5plugin.Bitshuffle(cname="none"),
    "bitshuffle": hdf5plugin.Bitshuffle(),
    "bitshuffle in blocks": hdf5plugin.Bitshuffle(nelems=64),
    "bitshuffle with zstd": hdf5plugin.Bitshuffle(cname="zstd"),
    "zstd": hdf5plugin.Zstd(),
}
DEBIAN = {
    "bzip2": "libh5bz2",
    "lz4": "libh5lz4",
    "blosc": "libH5Zblosc",
    "bitshuffle": "libh5bshuf",
}
TABLE = np.round(gappy(1000) * 8)


def with_plugins(folder):
    return os.environ | {"HDF5_PLUGIN_PATH": str(folder)}


def debian_folder(name):
    found = list(Path("/usr/lib").glob(f"*/hdf5/serial/plugins/{DEBIAN[name]}.so"))
    return found[0].parent if found else pytest.skip(f"Debian's {name} plugin is not installed")


def filters_of(name):
    with h5py.File(name) as file:
        creation = file["X"].id.get_create_plist()
        return [creation.get_filter(i)[:3] for i in range(creation.get_nfilters())]


@pytest.mark.parametrize("cells", ["whole", "some columns", "integers"])
@pytest.mark.parametrize(
    ("name", "maker"),
    [(name, "hdf5plugin") for name in FILTERS] + [(name, "Debian") for name in DEBIAN],
)
def test_round_trip(name, maker, cells):
    plugins = hdf5plugin.PLUGIN_PATH if maker == "hdf5plugin" else debian_folder(name)
    table = np.nan_to_num(TABLE, nan=-999).astype("i2") if cells == "integers" else TABLE
    options = {"whole": (), "some columns": ("--ignore", 0), "integers": ("--missing=-999",)}[cells]
    save("plain.h5", table)
    impute(*options, source="plain.h5")
    expected = load()
    save("in.h5", table, chunks=(256, 4), **FILTERS[name])
    impute(*options, ranks=2 if cells == "whole" else None, env=with_plugins(plugins))
    assert same_bits(load(), expected)
    before, after = filters_of("in.h5"), filters_of("out.h5")
    assert (
        after == before if cells != "integers" else [f[0] for f in after] == [f[0] for f in before]
    )
    if name != "bitshuffle alone":
        with h5py.File("out.h5") as file:
            assert file["X"].id.get_storage_size() < 0.9 * expected.nbytes


def test_lzf_needs_no_plugin(filled):
    save("in.h5", gappy(), compression="lzf")
    impute(env=os.environ | {"HDF5_PLUGIN_PRELOAD": "::"})
    assert same_bits(load(), filled)


def test_a_bitshuffle_without_zstd_is_refused():
    save("in.h5", TABLE, **FILTERS["bitshuffle with zstd"])
    plugins = debian_folder("bitshuffle")
    if b"ZSTD" in (plugins / "libh5bshuf.so").read_bytes():
        pytest.skip("this build of bitshuffle has Zstandard")
    assert "newer build" in refused("impute", "in.h5", "out.h5", env=with_plugins(plugins))


@pytest.mark.parametrize("options", [(), ("--indicator", "flags.h5")])
def test_a_chunk_that_had_skipped_its_filter(options, filled):
    with h5py.File("in.h5", "w") as file:
        table = file.create_dataset("X", (300, 7), "f8", chunks=(300, 7), shuffle=True)
        table.id.write_direct_chunk((0, 0), gappy().tobytes(), filter_mask=1)
    impute(*options)
    assert same_bits(load(), filled)


def test_chunks_that_do_not_read_back_are_not_published():
    with h5py.File("in.h5", "w") as file:
        filters = {"compression": 32015, "compression_opts": (5,)}
        table = file.create_dataset("X", (300, 7), "f8", chunks=(300, 7), **filters)
        table.id.write_direct_chunk((0, 0), (gappy().view("u1") ^ 5).tobytes())
    plugins = with_plugins(SUPPORT / "plugins")
    assert "did not read back" in refused("impute", "in.h5", "out.h5", status=1, env=plugins)
    run("impute", "in.h5", "out.csv", env=plugins)
