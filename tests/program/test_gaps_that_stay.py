"""Gaps that do not apply, or that nothing informs, stay, and each one is accounted for."""

import shlex
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from harness import NAN, gappy, impute, load, read_csv, refused, run, save, start, wait_for

RULES = ("--leave", "births if sex=male", "--leave", "married if age<18")


@pytest.fixture
def survey():
    rng = np.random.default_rng(0)
    rows = 600
    age = rng.integers(2, 80, rows)
    sex = rng.choice(["female", "male"], rows)
    frame = pd.DataFrame(
        {
            "id": np.arange(rows),
            "note": [f"note {row}" for row in range(rows)],
            "sex": sex,
            "age": age,
            "height": np.minimum(170, 80 + 6 * age) + rng.normal(size=rows),
            "births": np.where(sex == "male", NAN, rng.poisson(2, rows)),
            "married": np.where(age < 18, None, rng.choice(["yes", "no"], rows)),
        }
    )
    for name in ["note", "height", "births", "married"]:
        frame[name] = frame[name].mask(rng.random(rows) < 0.1)
    frame.to_csv("in.csv", index=False)
    return frame


def left(*options, **how):
    """Where gaps stay, and how many for each reason. The account must agree with both files."""
    run("impute", "in.csv", "out.csv", "--force", "--summary", "run.json", *options, **how)
    summary = pd.read_json("run.json", typ="series")
    gaps = read_csv("out.csv").isna()
    reasons = {reason: count for reason, count in summary["left_by_reason"].items() if count}
    assert summary["gaps"] == read_csv("in.csv").isna().sum().sum()
    assert summary["left_missing"] == sum(reasons.values()) == gaps.sum().sum()
    return gaps, reasons


@pytest.mark.parametrize("ranks", [None, 3])
def test_leave(survey, ranks):
    gaps, reasons = left(*RULES, method=None, ranks=ranks)
    assert gaps["births"].equals(survey["sex"] == "male")
    assert gaps["married"].equals(survey["age"] < 18)
    assert not gaps["height"].any()
    assert set(reasons) == {"unused_column", "leave_rule"}


def test_a_rule_may_test_a_column_that_is_not_in_use(survey):
    gaps, _ = left("--leave", "births,height if sex != female")
    assert gaps["births"].equals(survey["sex"] == "male")
    assert gaps["height"].equals(survey["height"].isna() & (survey["sex"] == "male"))


def test_a_model_keeps_its_rules(survey):
    run("fit", "in.csv", "m", *RULES, method=None)
    assert left("--model", "m")[0].equals(left(*RULES, method=None)[0])
    assert left("--model", "m", "--fill", "births")[0]["height"].equals(survey["height"].isna())


@pytest.mark.usefixtures("survey")
def test_inspect_and_the_report_give_the_rules():
    *hints, _, command = run("inspect", "in.csv", ranks=2).stdout.splitlines()[-4:]
    assert tuple(word for hint in hints for word in shlex.split(hint)[-2:]) == RULES
    assert "--leave" not in command
    run("impute", "in.csv", "out.csv", "--report", "report.html", method=None)
    assert "births if sex=male" in Path("report.html").read_text()


@pytest.mark.usefixtures("survey")
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--leave", "births"), "LIST if COLUMN=VALUE"),
        (("--leave", "births if sex"), "expected COLUMN=VALUE"),
        (("--leave", "births if sex=man"), "no row has 'man'"),
        (("--leave", "births if sex<3"), "that column is text"),
        (("--leave", "births if age<young"), "must be a number"),
        (("--leave", "birth if age<3"), "no column matches 'birth'"),
        (("--fill", "note"), "is not in use"),
        (("--max-missing", 30), "max-missing"),
    ],
)
def test_a_slip_is_refused(words, cause):
    assert cause in refused("impute", "in.csv", "out.csv", *words, ranks=2)


@pytest.mark.parametrize("method", ["learned", "knn", "median"])
def test_a_gap_stays_if_its_group_never_has_the_column(survey, method):
    options = ("--method", method, "--group-by", "sex")
    gaps, reasons = left(*options, ranks=2)
    assert gaps["births"].equals(survey["sex"] == "male")
    assert reasons["group_lacks_column"] == gaps["births"].sum()
    assert not left(*options, "--fill-all")[0]["births"].any()


def test_a_row_with_nothing_to_go_by_stays_empty():
    frame = pd.DataFrame(gappy(50, 3, 0), columns=["a", "b", "c"])
    frame.loc[7] = NAN
    frame.assign(id=range(50), wave=2.5).to_csv("in.csv", index=False)
    assert left(method=None)[1] == {"nothing_to_go_by": 3}
    assert left("--fill-all", method=None)[1] == left("--method", "knn")[1] == {}


@pytest.mark.parametrize("method", ["learned", "knn"])
@pytest.mark.parametrize(
    ("options", "stays"),
    [
        (("--fill", "1,3"), lambda gaps: gaps & ~np.isin(np.arange(7), [1, 3])),
        (("--max-missing", 0.3), lambda gaps: gaps & (gaps.mean(axis=1, keepdims=True) > 0.3)),
    ],
)
def test_leaving_some_gaps_does_not_change_the_others_fills(method, options, stays):
    table = gappy()
    save("in.h5", table)
    impute("--method", method)
    expected = np.where(stays(np.isnan(table)), NAN, load())
    summary = impute("--method", method, *options, "--indicator", "filled.h5", ranks=2)
    np.testing.assert_array_equal(load(), expected)
    assert summary["left_missing"] == np.isnan(expected).sum() > 0
    np.testing.assert_array_equal(load("filled.h5"), np.isnan(table) & ~np.isnan(expected))


def test_a_checkpoint_is_not_taken_for_other_rules(slow):
    source, expected = slow
    slowly = ("--isa", "portable", "--threads", 1, "--checkpoint-every", 0.05)
    process = start("impute", source, "out.h5", "--fill", "1-", *slowly)
    wait_for(lambda: any(file.stat().st_size for file in Path("out.h5.kinfill").glob("journal-*")))
    process.send_signal(signal.SIGUSR1)
    assert process.wait() == 75
    assert impute(source=source)["resumed_rows"] == 0
    np.testing.assert_array_equal(load(), expected)
