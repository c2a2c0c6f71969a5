"""A text file gives the same fills however it was saved, and keeps every other byte."""

import gzip
import re
import resource
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import reference
from harness import KINFILL, gappy, impute, load, read_csv, refused, run, same_bits, save

NAMES = ["name", "a", "b", "c"]
TABLE = (gappy(40, 3) * [1, 100, 10000]).round(2)
TABLE[0] = [0.5, 2.25, 1.5]
FILLS = reference.impute(TABLE)[np.isnan(TABLE)]


def write(
    separator=",",
    *,
    number="{}".format,
    gap="",
    quote="",
    end="\n",
    header=NAMES,
    label="row{}".format,
    before="",
    after="",
    between="",
):
    """The table as text, with \0 around each gap."""
    rows = [
        [label(i), *(f"\0{gap}\0" if np.isnan(x) else number(x) for x in row)]
        for i, row in enumerate(TABLE)
    ]
    lines = [
        separator.join(f"{quote}{cell}{quote}" for cell in row) + end
        for row in ([header] if header else []) + rows
    ]
    return before + "".join(lines[:9]) + between + "".join(lines[9:]) + after


def european(text):
    return text.translate(str.maketrans(".,", ",."))


GAP_WORDS = "na N/A #n/a NAN Null None ? . .a .z : - .. *** #DIV/0! #VALUE! #REF!"
WAYS = {
    "clean": write(),
    "tabs": write("\t"),
    "bars": write("|"),
    "aligned": write("   ", gap="NA"),
    "spaced": write(", "),
    "decimal commas": write(";", number=lambda x: european(f"{x}")),
    "quoted decimal commas": write(number=lambda x: european(f"{x}"), quote='"'),
    "thousands": write(number="{:,.2f}".format, quote='"'),
    "European thousands": write(";", number=lambda x: european(f"{x:,.2f}") + " €"),
    "accounts": write("\t", number=lambda x: f"(${-x:,})" if x < 0 else f"${x:,}"),
    "scientific": write(number="{:+.8E}".format),
    "percent": write(number="{:.0%}".format),
    "Windows": write(end="\r\n", before="\ufeff"),
    "old Mac": write(end="\r"),
    "no last line end": write()[:-1],
    "trailing separators": write(end=",\n"),
    "trailing separators on rows": write(end=",\n").replace(",\n", "\n", 1),
    "title": write(before="Survey of 2026, wave 3\n\n"),
    "padded title": write(before="Survey,,,\nRows,40,,\n,,,\n"),
    "comments": write(before="# made by hand\n# a,b\n"),
    "two header rows": write(before=",size,,\n"),
    "Excel's separator line": write(";", before="sep=;\n"),
    "no header": write(header=None),
    "title and no header": write(header=None, before="Survey\n"),
    "years for names": write(header=["name", 2019, 2020, 2021]),
    "falling numbers for names": write(header=["", 9000, 8000, 7]),
    "pandas": write(header=["", 0, 1, 2], label=str),
    "R": write(" ", header=NAMES[1:], label='"{}"'.format, gap="NA"),
    "empty lines": write(between=",,,\n  \n\n", after=",,,\n\n"),
    "totals": write(after="Total,1e6,,3e6\nAverage,1,2,\n\nSource: us,,,\n"),
    "awkward text": write(label='"line\r\nbreak, ""{}"""'.format),
    "inch marks": write(label='{}" pipe'.format),
    "units": write().replace("\n", "\n,mm,g,kPa\n", 1),
    "classes": write().replace("\n", "\nLabel,0,0,1\n", 1),
    "no units, then classes": write().replace("\n", "\n,-,-,-\nLabel,0,0,1\n", 1),
    "Perseus": write("\t").replace("\n", "\n#!{Type}T\tE\tE\tE\n#!{C:Group}\t1\t1\t2\n", 1),
    "classes and ages": write().replace("\n", "\nLabel,x,x,y\nAge,34.5,,45\n", 1),
    "one unit": write().replace("\n", "\n,degC,,\n", 1),
    "GCT 1.3": write("\t", before="#1.3\n40\t3\t0\t1\n").replace("c\n", "c\nmg\t0.1\t\t3.3\n", 1),
    "notes": write(after="Data from database: WDI,,,\n* provisional,,,\nIn tonnes,,,\n"),
    "statistics": write(after="Mean,1,2,3\nSD,1,,3\n"),
    "GCT": write("\t", before="#1.2\n40\t3\n"),
    "GEO": write("\t", before='!Sample_title\t"x"\t"y"\t"z"\n!table_begin\n', after="!table_end\n"),
    "ARFF": write(header=None, gap="?", before="% Notes\n@relation r\n@data\n", after="%\n% End\n"),
} | {f"gap {word}": write(gap=word) for word in GAP_WORDS.split()}


@pytest.mark.parametrize("way", WAYS)
def test_only_the_gaps_change(way):
    Path("in.csv").write_bytes(WAYS[way].replace("\0", "").encode())
    run("impute", "in.csv", "out.csv")
    pattern = "(.+?)".join(map(re.escape, WAYS[way].split("\0")[::2]))
    match = re.fullmatch(pattern, Path("out.csv").read_bytes().decode())
    assert match
    fills = [
        european(fill) if re.search("decimal|European", way) else fill for fill in match.groups()
    ]
    np.testing.assert_allclose([float(fill) for fill in fills], FILLS, rtol=1e-12, atol=1e-15)
    assert fills == [repr(float(fill)).removesuffix(".0") for fill in fills]


def test_says_what_it_read():
    Path("in.txt").write_text(WAYS["empty lines"].replace("\0", ""))
    said = run("impute", "in.txt", "out.csv", "--summary", "run.json").stdout
    assert re.search(
        r"40 rows of 3 columns.*5 lines with nothing.*a, b, c\nText.*: name", said, re.S
    )


LABELLED = "id,a,b\n" + "".join(f"p{n},{n}.5,{2 * n}.25\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("# survey\nid,site,a,b\np1,,1.5,\n" + "p2,north,2.5,5.5\n" * 5, 6),
        (LABELLED.replace("\n", "\n--,--,--\n", 1) + "p9,1.5,-\n", 10),
        (LABELLED + "Total (n=9),40.5,\n", 9),
        (LABELLED.replace("p0", "Total"), 9),
    ],
)
def test_which_lines_are_rows(text, rows):
    Path("in.csv").write_text(text)
    assert impute(source="in.csv")["rows"] == rows


@pytest.mark.parametrize(
    ("text", "cause", "way_out"),
    [
        ("a,b\n" + "1,2\n" * 9 + "1,n.d.\n", "line 11: column 'b' holds 'n.d.'", "--missing=n.d."),
        ("a,b\nmm,7\n" + "1,2\n" * 20, "line 2: column 'a' holds 'mm'", "--header=2"),
        ("a;b\n1.234;1\n2.345;2\n", "decimals or thousands", "--decimal=comma"),
        ("a\tb\n1,234\t1\n7\t2\n", "decimals or thousands", "--decimal=point"),
        ("a;b\n1,5;1\n2,5;1\n3.5;2\n", "line 4: column 'a' holds '3.5'", "--ignore=a"),
        ("x\n1,5\n2,5\n", "separator or a decimal mark", "--separator=;"),
        ("400,410,420\n" + "1.5,2.5,0.5\n" * 30, "names of the columns or a row", "--header=1"),
        ("id,1042,1007\n" + "x,1,2\ny,3,4\n" * 4, "names of the columns or a row", "--header=1"),
        ("a,b\n1,2\n\n3,inf\n", "line 4, column 'b' holds inf", "--missing=inf"),
        ("a,b,c\n1,2,3\n4,5,6\nCollected in May\n", "add --footer 1", "--footer=1"),
        ("id,a,b\nAnn,refused,\n" + "x,1,2\n" * 9, "seems to describe the columns", "--header=2"),
        (LABELLED + "Total,9,9\nShare,0.4,0.6\n", "add --footer 2", "--footer=2"),
        (LABELLED + "Min,1,2\nMax,3,4\nMean,2,3\n", "add --footer 3", "--footer=3"),
        (LABELLED.replace("p0", "#1"), "seems to describe the columns", "--header=1"),
        ("a,b,c\n1,kg,m\n" + "1.5,2.5,3.5\n" * 9, "add --header 2", "--header=2"),
        (
            "id,a,b,c\nLabel,x,x,y\nBMI,22.1,31.4,25.5\n" + "m,4001.5,6002.5,7003.5\n" * 9,
            "add --header 3",
            "--header=3",
        ),
        ("a,b\nx,y\nz,y\n", "no column of numbers", "--categorical=*"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3: it has 2 fields", None),
        ("a,b\n1,2\n4,5,6\n6,7\n", "line 3: it has 3 fields", None),
        ("a,b,c\n1,2\n4,5\n", "line 2: it has 2 fields", None),
        ('a,b\n1,"x"\n2,"y\n3,z\n', "line 3: a quoted field has no closing quote", None),
        ('a,b\n1,"x"\n2,"y"z\n', "line 3: a quoted field has text after", None),
        ("", "is empty", None),
        ("\n,,\n", "no table", None),
    ],
)
def test_what_is_unclear_is_refused_with_a_way_out(text, cause, way_out):
    Path("in.csv").write_text(text)
    assert cause in refused("impute", "in.csv", "out.csv", ranks=2)
    if way_out:
        run("impute", "in.csv", "out.csv", way_out)
        assert Path("out.csv").exists()


ROWS = "Ann,1.5,\n" + "".join(f"m{i},{i}.5,{2 * i}.25\n" for i in range(9))


@pytest.mark.parametrize("unclear", [["in"], ["train"], ["in", "train"]])
@pytest.mark.parametrize(
    "text", ["id,a,b\nBob,refused,\n" + ROWS, "id,a,b\n" + ROWS + "Total,9,9\nShare,0.4,0.6\n"]
)
def test_advice_about_one_of_two_files_leaves_the_other_whole(text, unclear):
    for name in ("in", "train"):
        Path(f"{name}.csv").write_text(text if name in unclear else "id,a,b\n" + ROWS)
    said = refused("impute", "in.csv", "out.csv", "--train", "train.csv", ranks=2)
    advice = re.findall(r"^.*?add (--\S+) (\d+)", said, re.MULTILINE)
    summary = impute("--train", "train.csv", *map("=".join, advice), source="in.csv")
    assert (summary["rows"], summary["train_rows"], summary["gaps"]) == (10, 10, 1)


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_files_joined_end_to_end_keep_their_headers(mark):
    part = mark + "id,a,b\n" + ROWS
    Path("in.csv").write_text(part + part)
    run("impute", "in.csv", "out.csv", "-k", 1, ranks=2)
    assert Path("out.csv").read_text() == 2 * part.replace("1.5,\n", "1.5,2.25\n")


def test_a_row_of_levels_may_equal_the_header():
    Path("in.csv").write_text("A,B\n" + "A,B\nB,A\n" * 5 + "A,\n")
    assert impute("--categorical", "*", source="in.csv")["rows"] == 11


def test_the_other_file_shows_that_numbers_are_names():
    Path("train.csv").write_text("5,10,20\n" + "1.5,20.5,40.5\n" * 30)
    Path("in.csv").write_text("20,10,5\n,20.5,1.5\n40.5,20.5,1.5\n")
    run("impute", "in.csv", "out.csv", "--train", "train.csv", "--train-header", 1)
    assert Path("out.csv").read_text() == "20,10,5\n" + "40.5,20.5,1.5\n" * 2


@pytest.mark.parametrize(("separator", "cell"), [("\t", "1.234,5"), (";", "1.234")])
def test_decimal_marks_of_two_files_are_settled_at_one_stop(separator, cell):
    Path("train.csv").write_text(f"a|b\n{cell}|1\n2.400|7\n".replace("|", separator))
    Path("in.csv").write_text("a|b\n2.360|\n1.100|3\n".replace("|", separator))
    words = ["impute", "in.csv", "out.csv", "--train", "train.csv", "-k", 1]
    flags = set(re.findall(r"--\w+-decimal", refused(*words)))
    run(*words, *(f"{flag}=comma" for flag in flags))
    assert f"2.360{separator}7\n" in Path("out.csv").read_text()


def test_many_words_for_no_answer_are_not_levels():
    cells = ["0", "1"] * 6 + ["refused", "Skipped", "unknown", "not asked"]
    Path("in.csv").write_text("a,b\n" + "".join(f"{i}.5,{c}\n" for i, c in enumerate(cells)))
    assert "--missing=refused" in refused("impute", "in.csv", "out.csv", method=None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b\n1,2\n".encode("utf-32"), "UTF-32"),
        ("a,b\n1,2\n".encode("utf-16")[:-1], "starts as UTF-16"),
        (b"PK\3\4", "damaged or unfinished"),
        (b"CDF\1", "netCDF-3"),
        (bytes(100), "neither HDF5, Parquet nor text"),
        (gzip.compress(b"a,b\n" + b"1,2\n" * 9999, mtime=0)[:-9], "damaged or unfinished"),
        *(
            (gzip.compress(b"a,b\n1,2\n", mtime=0) + tail, "its last part is not gzip")
            for tail in [b"\x1f", b"3,4\n", bytes(16) + gzip.compress(b"3,4\n", mtime=0)]
        ),
    ],
)
def test_other_files_are_named(content, cause):
    Path("in.csv").write_bytes(content)
    assert cause in refused("impute", "in.csv", "out.csv")


@pytest.mark.parametrize(
    ("start", "repeated", "cause"),
    [
        (b"", b"1,", "limit of 1000000 columns"),
        (b"a,b\n1,2\n3,", b"x", "line 3: a field is longer than the limit"),
        (b'a,b\n1,2\n3,"', b"x\n", "line 3: a field is longer than the limit"),
        (b"a,b\n1,2\n" * 3, b"x" * 999 + b",", "limit of 64 MiB"),
    ],
)
def test_input_past_a_limit_is_refused_quickly(start, repeated, cause, monkeypatch):
    member = gzip.compress(repeated * (2**24 // len(repeated)))
    Path("in.csv.gz").write_bytes(gzip.compress(start) + member * 500)  # 8 GiB

    # AddressSanitizer reserves terabytes of addresses, so it has to apply the cap itself.
    sanitized = b"__asan_init" in KINFILL.read_bytes()
    mib = 1536
    monkeypatch.setenv("ASAN_OPTIONS", f"detect_leaks=0:hard_rss_limit_mb={mib}")

    def cap():
        if not sanitized:
            resource.setrlimit(resource.RLIMIT_AS, (mib * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    assert cause in refused("impute", "in.csv.gz", "out.csv", preexec_fn=cap)


@pytest.mark.parametrize("name", ["in.csv", "in.csv.gz"])
def test_many_pieces_on_any_ranks(name):
    table = gappy(60000, 4, 0.02)
    save("in.h5", table)
    impute()
    notes = [f'line\r\n"{i}",\n' if i % 7 == 0 else "-" for i in range(60000)]
    pd.DataFrame(table, columns=list("abcd")).assign(note=notes).to_csv(name, lineterminator="\r\n")
    run("impute", name, "one.csv.gz")
    run("impute", name, "three.csv.gz", ranks=3)
    assert Path("one.csv.gz").read_bytes() == Path("three.csv.gz").read_bytes()
    output = read_csv("one.csv.gz", index_col=0)
    assert output.pop("note").tolist() == notes
    assert np.array_equal(output, load())


def test_the_first_fault_is_reported_on_any_ranks():
    Path("in.csv").write_text("a,b\n" + ('1,"x\ny"\n' * 200_000 + "3\n") * 3)
    assert "line 400002:" in refused("impute", "in.csv", "out.csv", ranks=3)


def test_bytes_of_other_encodings_pass_through():
    Path("in.csv").write_bytes("µg,b,Ort\n1,2,Köln\n1,,Wien\n".encode("cp1252"))
    run("impute", "in.csv", "out.csv", "--summary", "run.json")
    assert Path("out.csv").read_text("cp1252") == "µg,b,Ort\n1,2,Köln\n1,2,Wien\n"


@pytest.mark.parametrize("ranks", [None, 3])
def test_there_and_back(ranks, filled):
    names = ["µg/l", "a,b", "=1+1", "d", "e", "f", "g"]
    frame = pd.DataFrame(gappy(), columns=names).assign(who=[f"n{i}" for i in range(300)])
    frame.assign(huge=2**60 + 1, zip="01234").to_csv("in.data", index=False)
    assert "2^53" in refused("impute", "in.data", "out.h5")
    assert "from scratch" in refused("impute", "in.data", "out.h5ad")
    impute("--ignore", "huge,zip", source="in.data", ranks=ranks)
    with h5py.File("out.h5") as file:
        assert same_bits(file["X"][...], filled)
        assert list(file["X"].attrs["columns"]) == names
        assert list(file["text/who"].asstr()) == frame["who"].tolist()
        assert file["text/huge"].asstr()[0] == str(2**60 + 1)
        assert file["text/zip"].asstr()[0] == "01234"
    run("impute", "out.h5", "back.tsv.gz", ranks=ranks)
    back = read_csv("back.tsv.gz", sep="\t")
    assert list(back) == [name.replace("=", "'=") for name in names]
    assert np.array_equal(back, filled)


def test_a_line_of_classes_may_have_its_label_last():
    Path("in.csv").write_text("a,b,c,id\n0,0,1,Label\n1.5,,2.5,p\n1.5,3.5,2.5,q\n7.5,8.5,9.5,r\n")
    assert impute(source="in.csv")["rows"] == 3


def test_no_command_would_overwrite_full_width_digits():
    Path("in.csv").write_text("a,b\n" + "1.5,2\n" * 20 + "\uff12\uff11,3\n1.5,\n")
    assert "--ignore a" in refused("impute", "in.csv", "out.csv")


@pytest.mark.parametrize("step", [1, -1])
def test_rows_of_a_level_that_could_label_an_annotation_are_rows(step):
    rows = [["treatment" if n < 10 else "control", f"{n}.5", f"{2 * n}.25"] for n in range(20)]
    rows[2][2] = ""
    lines = [["arm", "a", "b"], ["", "mm", "kg"], *rows]
    Path("in.csv").write_text("".join(",".join(line[::step]) + "\n" for line in lines))
    summary = impute(source="in.csv")
    assert (summary["rows"], summary["filled_from_donors"]) == (20, 1)


@pytest.mark.parametrize(
    ("line", "gap", "rows"), [("-,-", "", 9), ("-,", "", 9), ("---,--", "", 9), ("-,-", "-", 10)]
)
def test_dashes_under_the_header_are_a_row_only_if_they_mark_gaps(line, gap, rows):
    Path("in.csv").write_text(f"a,b\n{line}\n" + "1.5,2.5\n" * 8 + f"1.5,{gap}\n")
    assert impute(source="in.csv")["rows"] == rows
