"""The page, as a browser shows it."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from harness import gappy, read_csv, run, save

PROBE = """<iframe src="report.html" width="{width}" height="600" onload="
  const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const width = page.documentElement.clientWidth;
  document.body.textContent = JSON.stringify({{
    headings: all('h2').map(each => each.textContent),
    text: page.body.textContent,
    figures: all('text.figure').map(each => each.textContent),
    foreign: all('script, img, link, iframe, b').length,
    drawings: all('svg').filter(each => each.getBoundingClientRect().height > 20).length,
    cut_off: all('text, td').map(each => each.getBoundingClientRect())
                            .filter(box => box.left < 0 || box.right > width).length,
    broken: all('td + td').filter(each => {{
      const text = page.createRange();
      text.selectNodeContents(each);
      return text.getClientRects().length > 1;
    }}).length,
    height: page.documentElement.scrollHeight,
  }})"></iframe>"""


def browse(width=1000):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    Path("probe.html").write_text(PROBE.format(width=width))
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files"]
    flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    dom = subprocess.run(
        ["chromium", *flags, "--user-data-dir=profile", "--dump-dom", "probe.html"],
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    ).stdout
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))


def test_a_small_table():
    names = ["<script>x()</script>", '"><b>bold', "µ & Ω"]
    table = gappy(600, 3)
    table[:, 1] += 3 * np.nan_to_num(table[:, 0])
    pd.DataFrame(table, columns=names).to_csv("in <b>.csv", index=False)
    run("impute", "in <b>.csv", "out.csv", "--report", "report.html", ranks=2)
    page = browse()
    assert len(page["headings"]) == 7
    assert (page["foreign"], page["cut_off"], page["drawings"]) == (0, 0, 2 + 3 + 3)
    assert all(name in page["text"] for name in names)
    assert "kinfill impute --method knn 'in <b>.csv' out.csv --report report.html" in page["text"]
    assert re.search(r"no better than the mean.*µ & Ω.*Observed and filled", page["text"], re.S)

    before = read_csv("in <b>.csv")
    tables = [before, read_csv("out.csv"), before.fillna(before.mean())]
    expected = [each.corr().to_numpy()[np.tril_indices(3, -1)] for each in tables]
    np.testing.assert_allclose(np.array(page["figures"], float), np.ravel(expected), atol=6e-4)
    narrow = browse(width=400)
    assert (narrow["cut_off"], narrow["broken"]) == (0, 0)


def test_a_wide_table_stays_small():
    save("in.h5", gappy(150, 2000))
    run("tune", "in.h5", "--report", "report.html", "--scale", "none", "--min-shared", 0)
    assert Path("report.html").stat().st_size < 300_000
    page = browse()
    assert page["cut_off"] == 0
    assert page["height"] < 5000
