"""A command's files appear whole or not at all, and only for those who could read its inputs."""

import json
import os
import re
import shutil
import stat
import struct
import subprocess
from pathlib import Path

import pytest

from harness import command, gappy, load, on_small_disk, run, same_bits, save

FILES = ["out.h5", "flags.csv", "donors.csv", "run.json", "page.html"]
EVERYTHING = ["impute", "in.h5", "out.h5", "--indicator", "flags.csv", "--donors", "donors.csv"]
EVERYTHING += ["--summary", "run.json", "--report", "page.html"]
ACL = "system.posix_acl_access"

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files to any group")


def restricted(name, mode, group=-1):
    save(name, gappy())
    os.chown(name, -1, group)
    os.chmod(name, mode)


def access_to(names):
    return {(stat.S_IMODE(os.stat(name).st_mode), os.stat(name).st_gid) for name in names}


@as_root
def test_every_file_gets_the_inputs_mode_and_group():
    restricted("in.h5", 0o640, 1234)
    run(*EVERYTHING, umask=0o022)
    run("tune", "in.h5", "--summary", "tuned.json", "--report", "tuned.html", umask=0o022)
    assert access_to([*FILES, "tuned.json", "tuned.html"]) == {(0o640, 1234)}


@as_root
def test_a_group_that_cannot_be_given_leaves_only_the_owner():
    restricted("in.h5", 0o640, 1234)
    run(*EVERYTHING, wrapper=["setpriv", "--bounding-set=-chown"], umask=0o022)
    assert access_to(FILES) == {(0o600, os.getegid())}


@as_root
@pytest.mark.parametrize(
    ("mode", "group", "expected"), [(0o644, 77, 0o640), (0o640, 1234, 0o640), (0o640, 77, 0o600)]
)
def test_the_training_table_counts_too(mode, group, expected):
    restricted("in.h5", mode, group)
    restricted("train.h5", 0o640, 1234)
    run(*EVERYTHING, "--train", "train.h5", umask=0o022)
    assert access_to(FILES) == {(expected, 1234 if expected == 0o640 else os.getegid())}


def acl(group, guest):
    """Read and write for the owner, and these rights for the group and for user 4321."""
    entries = [(1, 6, -1), (2, guest, 4321), (4, group, -1), (16, 4, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError:
        pytest.skip("this file system has no access control lists")


def test_an_access_list_is_carried_over():
    save("in.h5", gappy())
    set_attribute("in.h5", ACL, acl(group=0, guest=4))
    for _ in range(2):
        run(*EVERYTHING, "--force", umask=0o022)
        assert all(os.getxattr(name, ACL) == acl(group=0, guest=4) for name in FILES)


def test_the_folders_access_list_lets_nobody_else_in():
    restricted("in.h5", 0o640)
    set_attribute(".", "system.posix_acl_default", acl(group=4, guest=4))
    run(*EVERYTHING)
    assert not any(ACL in os.listxattr(name) for name in FILES)


@pytest.mark.parametrize("words", [("impute", "in.h5", "out.h5"), ("tune", "in.h5")])
@pytest.mark.parametrize("option", ["--summary", "--report"])
def test_a_full_disk_leaves_every_old_file_as_it_was(option, words):
    save("in.h5", gappy(columns=600))
    Path("out.h5").write_text("old")
    full = on_small_disk(
        "size=4k",
        before="echo old >disk/side",
        after='[ "$(ls -A disk; cat disk/side)" = "side\nold" ]',
    )
    error = run(*words, option, "disk/side", "--force", wrapper=full, status=1).stderr
    assert "cannot write disk/side: No space" in error
    assert Path("out.h5").read_bytes() == b"old"


def test_all_are_on_the_disk_before_any_appears_and_the_folder_is_after():
    if (
        not shutil.which("strace")
        or subprocess.run(["strace", "true"], capture_output=True).returncode
    ):
        pytest.skip("strace cannot run here")
    save("in.h5", gappy())
    run(*EVERYTHING, wrapper=["strace", "-y", "-o", "calls", "-e", "trace=fsync,/^rename"])
    calls = Path("calls").read_text().splitlines()[:-1]
    renames = [i for i, call in enumerate(calls) if call.startswith("rename")]
    moves = [re.findall(r'"(.*?)"', calls[i]) for i in renames]
    assert sorted(Path(target).name for _, target in moves) == sorted(FILES)
    assert moves[-1][1] == "out.h5"
    for draft, _ in moves:
        assert f"<{os.path.abspath(draft)}>" in "".join(calls[: renames[0]])
    assert f"<{os.getcwd()}>" in calls[renames[-1] + 1]


@pytest.mark.parametrize("exists", [True, False])
def test_a_summary_follows_a_link(exists):
    save("in.h5", gappy())
    if exists:
        Path("real.json").touch()
    os.symlink("real.json", "run.json")
    run("impute", "in.h5", "out.h5", "--summary", "run.json")
    assert json.loads(Path("real.json").read_text())["rows"] == 300
    assert sorted(os.listdir()) == ["in.h5", "out.h5", "real.json", "run.json"]


def in_shell(redirection, *words):
    line = ["sh", "-c", f'"$@" {redirection}', "sh", *command(*words)]
    return subprocess.run(line, capture_output=True, text=True, timeout=60)


def test_a_summary_on_standard_output_keeps_the_log():
    save("in.h5", gappy())
    Path("log").write_text("earlier\n")
    in_shell(">>log", "impute", "in.h5", "out.h5", "--summary", "/dev/stdout")
    earlier, summary = Path("log").read_text().split("\n", 1)
    assert (earlier, json.loads(summary)["rows"]) == ("earlier", 300)


def test_standard_output_and_error_in_one_file_do_not_overwrite_each_other():
    save("in.h5", gappy())
    in_shell(">log 2>&1", "impute", "in.h5", "out.h5", "--summary", "/dev/stdout")
    before, summary, after = re.split(r"^({.*^})", Path("log").read_text(), flags=re.M | re.S)
    assert ("300 rows" in before, json.loads(summary)["rows"], "Wrote" in after) == (
        True,
        300,
        True,
    )


@as_root
def test_a_file_that_cannot_be_replaced_is_refused_at_the_start():
    save("in.h5", gappy())
    os.chmod(".", 0o1777)
    Path("run.json").touch()
    os.chmod("run.json", 0o666)
    keep_access = [f"--{kind}-caps=+dac_override" for kind in ["inh", "ambient"]]
    as_another = ["setpriv", "--reuid=4321", "--securebits=+no_setuid_fixup", *keep_access]
    words = ["impute", "in.h5", "out.h5", "--summary", "run.json"]
    assert "only its owner" in run(*words, wrapper=as_another, status=2).stderr


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
@pytest.mark.parametrize(
    "words", [("inspect", "in.h5"), ("tune", "in.h5"), ("--version",), ("--manual",)]
)
def test_results_that_are_lost_are_a_failure(words, redirection):
    save("in.h5", gappy())
    result = in_shell(redirection, *words)
    assert result.returncode == 1
    assert result.stderr.count("cannot write to standard output") == 1


def test_closed_descriptors_or_a_reader_that_left_do_no_harm(filled):
    save("in.h5", gappy())
    assert in_shell("<&- >&- 2>&-", "impute", "in.h5", "out.h5", "--quiet").returncode == 0
    assert same_bits(load(), filled)
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run(command("inspect", "in.h5"), stdout=writer, check=True)
    os.close(writer)
