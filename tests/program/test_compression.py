"""Compressed text, and UTF-16."""

import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from harness import gappy, refused, run

FAST = ("--method", "mean")


def zipped(text, names=("__MACOSX/._table.csv", "folder/", "folder/täble.csv")):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, b"" if name.endswith("/") else text)
    return content.getvalue()


CODECS = {
    "gz": (gzip.compress, gzip.decompress),
    "bz2": (bz2.compress, bz2.decompress),
    "xz": (lambda text: lzma.compress(text, preset=0), lzma.decompress),
    "zst": (
        lambda text: pa.compress(text, "zstd", asbytes=True),
        lambda content: pa.input_stream(pa.py_buffer(content), "zstd").read(),
    ),
    "zip": (zipped, lambda content: zipfile.ZipFile(io.BytesIO(content)).read("out.csv")),
}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """Text of several pieces, and what it becomes."""
    folder = tmp_path_factory.mktemp("plain")
    frame = pd.DataFrame(gappy(30000, 4)).add_prefix("c").assign(name="Å😀")
    frame.to_csv(folder / "in.csv", index=False)
    run("impute", folder / "in.csv", folder / "out.csv", *FAST)
    return (folder / "in.csv").read_bytes(), (folder / "out.csv").read_bytes()


@pytest.mark.parametrize("codec", CODECS)
def test_each_codec_gives_the_plain_file_s_bytes(codec, plain):
    compress, decompress = CODECS[codec]
    Path("in.data").write_bytes(compress(plain[0]))
    run("impute", "in.data", f"out.csv.{codec}", *FAST)
    written = Path(f"out.csv.{codec}").read_bytes()
    assert decompress(written) == plain[1]
    run("impute", "in.data", f"out.csv.{codec}", *FAST, "--force", ranks=3)
    assert Path(f"out.csv.{codec}").read_bytes() == written
    run("impute", f"out.csv.{codec}", "again.csv", *FAST)
    assert Path("again.csv").read_bytes() == plain[1]


@pytest.mark.parametrize("codec", ["bz2", "xz", "zst", "zip"])
@pytest.mark.parametrize("damage", ["cut short", "altered"])
def test_damage_loses_no_rows_in_silence(codec, damage):
    compress = CODECS[codec][0]
    content = bytearray(compress(b"a,b\n" + b"".join(b"%d,2\n" % i for i in range(999))))
    if damage == "cut short":
        del content[-9:]
    elif codec == "zip":
        content[content.rindex(b"PK\3\4") + 14] ^= 1  # The checksum, which it has twice.
        content[content.rindex(b"PK\1\2") + 16] ^= 1
    else:
        content += b"?" + compress(b"3,4\n")[1:]
    Path("in.csv").write_bytes(content)
    assert "in.csv" in refused("impute", "in.csv", "out.csv")


def test_zstd_is_written_with_a_checksum():
    Path("in.csv").write_text("a,b\n1.25,2\n3,4\n")
    run("impute", "in.csv", "out.csv.zst")
    content = Path("out.csv.zst").read_bytes()
    assert b"1.25" in content  # It is too short to be packed.
    Path("out.csv.zst").write_bytes(content.replace(b"1.25", b"1.35"))
    assert "damaged" in refused("impute", "out.csv.zst", "again.csv")


def test_an_archive_of_several_files_is_refused():
    Path("in.zip").write_bytes(zipped(b"a,b\n1,2\n", ["one.csv", "two.csv"]))
    assert "just one file" in refused("impute", "in.zip", "out.csv")


@pytest.mark.parametrize(("encoding", "codec"), [("utf-16-le", None), ("utf-16-be", "gz")])
def test_utf16_stays_so(encoding, codec, plain):
    given, expected = (("\ufeff" + text.decode()).encode(encoding) for text in plain)
    Path("in.txt").write_bytes(CODECS[codec][0](given) if codec else given)
    run("impute", "in.txt", "out.txt", *FAST, ranks=3)
    assert Path("out.txt").read_bytes() == expected
