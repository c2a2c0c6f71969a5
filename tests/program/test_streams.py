"""With a model, rows go from a pipe to standard output while later ones are still arriving."""

import gzip
import os
import re
import select
import subprocess
import threading
from pathlib import Path

import pytest

from harness import command, patients, run

STREAM = ("impute", "-", "-", "--model", "my.model")

pytestmark = pytest.mark.usefixtures("own_tmpdir")


@pytest.fixture
def line_model():
    """A gap in y gets ten times the nearest x of 1, 2 and 3, and a half."""
    run("fit", "-", "my.model", "-k", 1, input="x,y\n1,10.5\n2,20.5\n3,30.5\n")


class Dialogue:
    """A run that is given a few lines at a time."""

    def __init__(self, *options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.process = subprocess.Popen(command(*STREAM, *options), bufsize=0, **pipes)

    def send(self, text, expected=""):
        writer = threading.Thread(target=self.process.stdin.write, args=[text.encode()])
        writer.start()
        answer = b""
        while len(answer) < len(expected.encode()):
            assert select.select([self.process.stdout], [], [], 120)[0], "no rows came"
            more = os.read(self.process.stdout.fileno(), 1 << 16)
            assert more, self.process.stderr.read()
            answer += more
        writer.join()
        assert answer.decode() == expected

    def end(self, expected="", status=0):
        output, errors = self.process.communicate(timeout=120)
        assert (output.decode(), self.process.returncode) == (expected, status), errors
        return errors.decode()


@pytest.mark.usefixtures("line_model")
def test_each_row_is_answered_before_the_next_is_sent():
    dialogue = Dialogue()
    dialogue.send("note,x,y\r\na,1,\r\n", "note,x,y\r\na,1,10.5\r\n")
    dialogue.send('b,3,\r\n"two\r\n', "b,3,30.5\r\n")
    dialogue.send('lines",2,\r\n,1,7\r', '"two\r\nlines",2,20.5\r\n')
    dialogue.send("\nc,,30", ",1,7\r\n")
    errors = dialogue.end("c,3,30")
    assert "5 gaps: 4 filled from donors, 0 from the mean, 1 left missing" in errors


@pytest.mark.usefixtures("line_model")
@pytest.mark.parametrize(("last", "options"), [("Total,4,\n", ()), ("z,2,\n", ("--footer", 1))])
def test_a_footer_is_not_taken_for_a_row(last, options):
    dialogue = Dialogue(*options)
    dialogue.send("id,x,y\na,1,\nb,3,\n" + last, "id,x,y\na,1,10.5\nb,3,30.5\n")
    dialogue.end(last)


@pytest.mark.usefixtures("line_model")
@pytest.mark.parametrize("bad", ["1,2,3\n", "soon,2\n", '"1"2,3\n'])
def test_a_late_fault_is_named_by_its_line_in_the_whole_input(bad):
    rows = "x,y\n" + "1,1.25\n" * 400_000
    result = run(*STREAM, input=rows + bad + "1,2\n" * 9, status=2)
    assert "standard input: line 400002" in result.stderr
    written = int(re.search(r"first ([\d,]+) lines", result.stderr)[1].replace(",", ""))
    assert result.stdout.splitlines() == rows.splitlines()[:written]


@pytest.mark.usefixtures("line_model")
def test_later_rows_cannot_change_the_decimal_mark_in_silence():
    dialogue = Dialogue()
    dialogue.send("x;y\n1;\n", "x;y\n1;10.5\n")
    dialogue.send("2,5;\n")
    assert "add --decimal" in dialogue.end(status=2)


WHOLE_NUMBERS = "x;y\n" + "1;2\n" * 60_000  # More than is kept as context.


@pytest.mark.usefixtures("line_model")
def test_a_decimal_mark_that_shows_late_is_kept():
    dialogue = Dialogue()
    dialogue.send(WHOLE_NUMBERS, WHOLE_NUMBERS)
    for rows in ["2;3,5\n", WHOLE_NUMBERS.removeprefix("x;y\n")]:
        dialogue.send(rows, rows)
    dialogue.send("1,100;\n", "1,100;10,5\n")
    dialogue.send("3;4.5\n")
    assert re.search("line 120004: .*'4.5'", dialogue.end(status=2))


@pytest.mark.usefixtures("line_model")
def test_lines_that_may_sum_up_wait_for_the_end():
    dialogue = Dialogue()
    rows = "id,x,y\n" + "a,1,2\n" * 5
    dialogue.send(rows + "Min,3,\n", rows)
    dialogue.send("Total,3,\n")
    assert "line 7: it seems to sum up" in dialogue.end(status=2)


@pytest.mark.usefixtures("line_model")
def test_the_label_of_an_earlier_row_is_no_footer():
    dialogue = Dialogue()
    rows = "id,x,y\n" + "a,1,2\n" * 40_000 + "Total,1,2\n" + "a,1,2\n" * 3
    dialogue.send(rows, rows)
    dialogue.send("Total,3,")
    dialogue.end("Total,3,30.5")


@pytest.mark.usefixtures("line_model")
def test_nothing_is_written_before_the_first_row_shows():
    dialogue = Dialogue()
    for line in ["Readings\n", "x,y\n", "---,---\n"]:
        dialogue.send(line)
        assert not select.select([dialogue.process.stdout], [], [], 0.5)[0]
    dialogue.send("1,\n2,3\n3,4\n", "Readings\nx,y\n---,---\n1,10.5\n2,3\n3,4\n")
    dialogue.end()


@pytest.mark.usefixtures("line_model")
def test_a_rule_sees_every_row():
    rows = "s,x,y\n" + "f,1,2\n" * 300_000 + "m,2,\n"
    result = run(*STREAM, "--leave", "y if s=m", input=rows)
    assert result.stdout == rows
    assert "No rows come out until the input ends" in result.stderr


@pytest.mark.usefixtures("line_model")
def test_an_idle_run_ends_with_its_reader():
    dialogue = Dialogue("--quiet")
    dialogue.send("x,y\n1,\n", "x,y\n1,10.5\n")
    dialogue.process.stdout.close()
    assert dialogue.process.wait(timeout=60) == 0


@pytest.mark.usefixtures("line_model")
def test_a_run_can_be_stopped_while_its_reader_stalls():
    Path("in.csv").write_text("x,y\n" + "1,\n" * 100_000)
    with (
        open("in.csv") as source,
        subprocess.Popen(command(*STREAM), stdin=source, stdout=subprocess.PIPE) as process,
    ):
        assert os.read(process.stdout.fileno(), 4) == b"x,y\n"
        process.terminate()
        assert process.wait(timeout=60) == 75


@pytest.mark.parametrize("method", ["knn", "learned", "random-sample"])
def test_the_bytes_and_the_counts_are_those_of_a_file(method):
    patients(300).to_csv("train.csv", index=False)
    run("fit", "train.csv", "my.model", "--categorical", "site,smoker", method=method)
    Path("in.csv").write_text("From the wards\n\n" + patients(30_000, 1).to_csv(index=False))
    assert Path("in.csv").stat().st_size > 1.5e6
    from_file = run("impute", "in.csv", "out.csv", "--model", "my.model")
    with open("in.csv") as source:
        streamed = run(*STREAM, stdin=source)
    assert streamed.stdout == Path("out.csv").read_text()
    assert re.search(r".* gaps: .*", from_file.stdout)[0] in streamed.stderr


@pytest.mark.usefixtures("line_model")
def test_long_compressed_input_is_read_whole():
    packed = gzip.compress(b"x,y\n" + b"1,\n" * 600_000, compresslevel=0)
    assert subprocess.check_output(command(*STREAM), input=packed).count(b"1,10.5\n") == 600_000


@pytest.mark.usefixtures("line_model")
def test_endless_input_stops_when_the_reader_does():
    wrapper = ["bash", "-c", '(echo x,y; yes 2,) | "$@" | head -n 2; exit ${PIPESTATUS[1]}', "bash"]
    result = run(*STREAM, "--quiet", wrapper=wrapper)
    assert (result.stdout, result.stderr) == ("x,y\n2,20.5\n", "")
