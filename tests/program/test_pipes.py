"""Tables from standard input and to standard output."""

import gzip
import os
import signal
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from harness import command, gappy, refused, run, wait_for

TABLE = "x;y\n1;10\n2;\n3;30\n"
FILLED = "x;y\n1;10\n2;20\n3;30\n"

pytestmark = pytest.mark.usefixtures("own_tmpdir")


def test_only_the_table_goes_to_standard_output():
    result = run("impute", "-", "-", input=TABLE)
    assert result.stdout == FILLED
    assert "standard input: 3 rows" in result.stderr
    assert "Wrote standard output" in result.stderr


def test_every_command_reads_standard_input():
    run("fit", "-", "my.model", input=TABLE)
    new = gzip.compress(b"x;y\n2;\n")
    assert subprocess.check_output(
        command("impute", "-", "-", "--model", "my.model"), input=new
    ) == (b"x;y\n2;20\n")
    assert "kinfill impute - -" in run("inspect", "-", input=TABLE).stdout
    text = pd.DataFrame(gappy()).add_prefix("c").to_csv(index=False)
    assert "kinfill impute - -" in run("tune", "-", input=text).stdout


def test_named_pipes():
    Path("in.csv").write_text(TABLE)
    wrapper = ["bash", "-c", '"$@" <(cat in.csv) out.csv --train <(cat in.csv)', "bash"]
    run("impute", wrapper=wrapper)
    assert Path("out.csv").read_text() == FILLED


def test_a_closed_pipe_ends_the_run_quietly():
    Path("in.csv").write_text(TABLE + "4;40\n" * 100000)
    wrapper = ["bash", "-o", "pipefail", "-c", '"$@" | head -n 3', "bash"]
    result = run("impute", "in.csv", "-", "--quiet", "--method", "median", wrapper=wrapper)
    assert (result.stdout, result.stderr) == ("x;y\n1;10\n2;40\n", "")


def test_a_full_disk_on_standard_output_is_an_error():
    wrapper = ["sh", "-c", '"$@" >/dev/full', "sh"]
    errors = refused("impute", "-", "-", input=TABLE, wrapper=wrapper, status=1)
    assert "cannot write to standard output" in errors


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_run_that_waits_for_input_can_be_stopped(number):
    words = ["env", "--default-signal=HUP", *command("impute", "-", "out.csv")]
    with subprocess.Popen(words, stdin=subprocess.PIPE) as process:
        wait_for(lambda: any(Path(os.environ["TMPDIR"]).glob("kinfill-*/input")))
        process.send_signal(number)
        assert process.wait(timeout=60) == 75


@pytest.mark.parametrize(
    ("words", "options", "message"),
    [
        ((), {"input": ""}, "standard input is empty"),
        ((), {"input": TABLE + "1;2;3\n4;5\n"}, "standard input: line 5"),
        ((), {"input": TABLE, "ranks": 2}, "only one rank"),
        (("--summary", "/dev/stdout"), {"input": TABLE}, "mixed into the table"),
    ],
)
def test_refusals(words, options, message):
    assert message in refused("impute", "-", "-", *words, **options)
