"""OUTPUT is INPUT with the gaps filled, however INPUT is stored."""

import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import NAN, gappy, impute, load, refused, run, same_bits, save

STORAGE = {
    "chunked": {"chunks": (64, 3)},
    "by column": {"chunks": (300, 1), "compression": "gzip"},
    "gzip": {"chunks": (50, 7), "compression": "gzip", "shuffle": True},
    "checksummed": {"chunks": (41, 4), "compression": "gzip", "shuffle": True, "fletcher32": True},
    "szip": {"chunks": (100, 7), "compression": "szip"},
    "lzf": {"chunks": (100, 5), "compression": "lzf"},
    "growable": {"chunks": (1000, 10), "maxshape": (None, None), "compression": "gzip"},
}


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("storage", STORAGE)
def test_keeps_chunks_and_filters(storage, ranks, filled):
    save("in.h5", gappy(), **STORAGE[storage])
    impute(ranks=ranks)
    assert same_bits(load(), filled)
    with h5py.File("in.h5") as before, h5py.File("out.h5") as after:
        for name in ["chunks", "compression", "shuffle", "fletcher32", "maxshape"]:
            assert getattr(after["X"], name) == getattr(before["X"], name)


@pytest.mark.parametrize("storage", [{}, STORAGE["gzip"]])
@pytest.mark.parametrize("dtype", [">f8", "<f4", ">f4"])
def test_keeps_the_type(dtype, storage):
    table = gappy().astype(dtype)
    save("wide.h5", table.astype("f8"))
    impute(source="wide.h5")
    expected = load().astype(dtype)
    save("in.h5", table, **storage)
    impute(ranks=2)
    assert same_bits(load(), expected)


@pytest.mark.parametrize("storage", [{}, STORAGE["gzip"]])
def test_keeps_everything_else(storage, filled):
    with h5py.File("in.h5", "w", userblock_size=512) as file:
        file["before"] = np.arange(1000)
        table = file.create_dataset("deep/er/X", data=gappy(), **storage)
        table.attrs["units"] = "µg/l"
        file["after"] = ["some", "names"]
        file["alias"] = h5py.SoftLink("/deep/er/X")
        file.attrs["pointer"] = table.ref
    with open("in.h5", "r+b") as raw:
        raw.write(b"a user block")
    os.chmod("in.h5", 0o600)
    impute(ranks=3)
    with h5py.File("out.h5") as file:
        assert same_bits(file["alias"][...], filled)
        assert file[file.attrs["pointer"]].attrs["units"] == "µg/l"
        assert file["before"][...].tolist() == list(range(1000))
        assert file["after"].asstr()[...].tolist() == ["some", "names"]
    assert Path("out.h5").read_bytes().startswith(b"a user block")
    assert os.stat("out.h5").st_mode & 0o777 == 0o600


@pytest.mark.parametrize("options", [(), ("--indicator", "flags.h5")])
@pytest.mark.parametrize("storage", [{"chunks": (300, 7)}, STORAGE["chunked"], STORAGE["growable"]])
def test_chunks_that_were_allocated_early(storage, options, filled):
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    with h5py.File("in.h5", "w", libver=("v110", "v110")) as file:
        file.create_dataset("X", data=gappy(), dcpl=creation, **storage)
    impute(*options)
    assert same_bits(load(), filled)


def test_compact(filled):
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_layout(h5py.h5d.COMPACT)
    save("in.h5", gappy(), dcpl=creation)
    impute(ranks=2)
    assert same_bits(load(), filled)


@pytest.mark.parametrize("chunks", [None, (2, 2)])
def test_cells_never_written_are_gaps(chunks):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("X", (5, 2), "f8", fillvalue=NAN, chunks=chunks)
    save("train.h5", np.array([[1.0, 2], [3, 4]]))
    impute("--train", "train.h5")
    assert load().tolist() == [[2, 3]] * 5


@pytest.mark.parametrize("storage", [{}, {"compression": "gzip"}, {"compression": "lzf"}])
@pytest.mark.parametrize(("dtype", "fill"), [("f8", NAN), (">f4", -7), ("i4", -7)])
def test_cells_added_later_read_as_the_fill_value(dtype, fill, storage):
    table = gappy() if "f" in dtype else np.nan_to_num(gappy() * 100)
    growable = {"chunks": (64, 4), "maxshape": (None, None), "fillvalue": fill}
    save("in.h5", table.astype(dtype), **growable, **storage)
    impute(ranks=2)
    with h5py.File("out.h5", "a") as file:
        file["X"].resize((400, 9))
        np.testing.assert_array_equal(file["X"][300:], fill)
        np.testing.assert_array_equal(file["X"][:, 7:], fill)


def test_never_writes_through_a_lossy_filter():
    save("in.h5", np.nan_to_num(gappy()), scaleoffset=2)
    assert "scaleoffset" in run("impute", "in.h5", "out.h5").stderr
    assert same_bits(load(), load("in.h5"))


def virtual(file):
    layout = h5py.VirtualLayout((300, 7), "f8")
    for name, rows in [("a.h5", slice(0, 100)), ("b.h5", slice(100, 300))]:
        save(f"data/{name}", gappy()[rows])
        layout[rows] = h5py.VirtualSource(name, "X", shape=gappy()[rows].shape)
    return file.create_virtual_dataset("g/X", layout, fillvalue=NAN)


def external_storage(file):
    gappy().tofile("data/a.h5")
    return file.create_dataset("g/X", (300, 7), "f8", external=[("a.h5", 0, 300 * 7 * 8)])


def external_link(file):
    save("data/a.h5", gappy(), chunks=(10, 7))
    file["g/X"] = h5py.ExternalLink("a.h5", "X")
    return file["g/X"]


def external_group(file):
    save("data/a.h5", gappy(), "inner/X")
    save("data/a.h5", [1, 2, 3], "inner/sibling")
    file["g"] = h5py.ExternalLink("a.h5", "inner")
    return file["g/X"]


def soft_link_to_external(file):
    save("data/a.h5", gappy(), chunks=(10, 7))
    file["outside"] = h5py.ExternalLink("a.h5", "X")
    file["g/X"] = h5py.SoftLink("/outside")
    return file["g/X"]


INDIRECT = [virtual, external_storage, external_link, external_group, soft_link_to_external]


def make_indirect(kind):
    os.mkdir("data")
    with h5py.File("data/in.h5", "w") as file:
        kind(file).attrs["note"] = ["kept", "too"]


@pytest.mark.parametrize("kind", INDIRECT)
def test_an_indirect_dataset_becomes_a_real_one(kind, filled):
    make_indirect(kind)
    sources = {path: path.read_bytes() for path in Path("data").iterdir()}
    run("impute", "data/in.h5", "data/out.h5", "--dataset", "g/X", ranks=3)
    assert all(path.read_bytes() == content for path, content in sources.items())
    shutil.move("data/out.h5", "out.h5")
    shutil.rmtree("data")
    with h5py.File("out.h5") as file:
        assert same_bits(file["g/X"][...], filled)
        assert list(file["g/X"].attrs["note"]) == ["kept", "too"]
        assert ("g/sibling" in file) == (kind is external_group)


def test_a_link_back_into_the_input_is_not_written_through(filled):
    save("in.h5", gappy(), "real", chunks=(10, 7))
    with h5py.File("in.h5", "a") as file:
        file["X"] = h5py.ExternalLink(os.path.abspath("in.h5"), "real")
    before = Path("in.h5").read_bytes()
    impute("--dataset", "X")
    assert Path("in.h5").read_bytes() == before
    assert same_bits(load(), filled)


@pytest.mark.parametrize("kind", INDIRECT)
def test_a_source_is_an_input_and_must_exist(kind):
    make_indirect(kind)
    assert "same file" in refused(
        "impute", "data/in.h5", "data/a.h5", "--force", "--dataset", "g/X"
    )
    os.remove("data/a.h5")
    assert "absent" in refused("impute", "data/in.h5", "out.h5", "--dataset", "g/X", ranks=2)
    assert "absent" in refused("impute", "data/in.h5", "out.h5")


def test_short_external_storage():
    make_indirect(external_storage)
    os.truncate("data/a.h5", 1000)
    assert "truncated" in refused("impute", "data/in.h5", "out.h5")


def test_a_short_virtual_source():
    make_indirect(virtual)
    os.remove("data/b.h5")
    save("data/b.h5", gappy(150), maxshape=(None, 7))
    assert "b.h5 cannot be used" in refused("impute", "data/in.h5", "out.h5")


def test_a_numbered_series_with_and_without_a_hole(filled):
    for i, part in enumerate(np.split(gappy(), 6)):
        save(f"part{i}.h5", part)
    space = h5py.h5s.create_simple((300, 7), (h5py.h5s.UNLIMITED, 7))
    blocks = space.copy()
    blocks.select_hyperslab((0, 0), (h5py.h5s.UNLIMITED, 1), (50, 1), (50, 7))
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_virtual(blocks, b"part%b.h5", b"X", h5py.h5s.create_simple((50, 7)))
    with h5py.File("in.h5", "w") as file:
        h5py.h5d.create(file.id, b"X", h5py.h5t.IEEE_F64LE, space, dcpl=creation)
    impute()
    assert same_bits(load(), filled)
    os.remove("part2.h5")
    assert "from row 100" in refused("impute", "in.h5", "out.h5", "--force")


def test_links_and_references_follow_a_replaced_dataset(filled):
    make_indirect(virtual)
    with h5py.File("data/in.h5", "a") as file:
        table = file["second name"] = file["g/X"]
        table.attrs.update({f"a{i}": "x" * 50 for i in range(20)})
        file["time"] = np.arange(300)
        file["time"].make_scale()
        table.dims[0].attach_scale(file["time"])
        file.attrs["pointer"] = table.ref
    impute(source="data/in.h5")
    with h5py.File("out.h5") as file:
        table = file["g/X"]
        assert same_bits(table[...], filled)
        assert table == file["second name"] == file[file.attrs["pointer"]]
        assert table == file[file["time"].attrs["REFERENCE_LIST"][0][0]]
        assert table.dims[0][0] == file["time"]


def test_every_file_in_a_chain_of_links_is_an_input():
    save("last.h5", gappy())
    for name, target in [("middle.h5", "last.h5"), ("in.h5", "middle.h5")]:
        with h5py.File(name, "w") as file:
            file["X"] = h5py.ExternalLink(target, "X")
    assert "same file" in refused("impute", "in.h5", "middle.h5", "--force")


@pytest.mark.parametrize("kind", INDIRECT)
def test_some_columns_of_an_indirect_dataset(kind):
    save("in.h5", gappy()[:, 1:])
    impute()
    expected = np.c_[gappy()[:, 0], load()]
    make_indirect(kind)
    sources = {path: path.read_bytes() for path in Path("data").iterdir()}
    impute("--dataset", "g/X", "--ignore", 0, source="data/in.h5", ranks=2)
    assert all(path.read_bytes() == content for path, content in sources.items())
    assert same_bits(load(path="g/X"), expected)
