import html
import math
import os
import re
import shutil
import subprocess
import sys
from urllib.parse import unquote

import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from bncli.api.reports import report
from bncli.report import figures
from bncli.report import measures as m
from bncli.report.write import study_of
from tests.report.made_up import VARIABLES, published_rows, results, row, store

ODD_NAME = "=<script>alert(1)<b> $\\frac{$ 数据 & |x"


def learner_rows():
    measured = {"test_ll": -10.5, "shd": 12, "jt_size": 900, "learn_s": 0.2, "kl_bits": math.inf}
    return [
        row(search="", score="gold", test_ll=-10.4, jt_size=1000),
        row(search="ges", score="bic", **measured),
        row(search="tan", settings="class=<img src=x>", **measured | {"test_ll": -12.0}),
        row(search="order", score="bdeu", status="too_large", jt_size=2.0**80, test_ll=-math.inf),
        row(search="pc", status="timeout"),
        row(search="chow-liu", status="failed", note="the worker died"),
    ]


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    folder = tmp_path_factory.mktemp("full")
    for name in VARIABLES:
        rows = published_rows(name, 3)
        jtc = [r for r in rows if r["score"] == "jtc" and name == "hut"]
        rows += [r | {"incremental": False, "learn_s": 5 * r["learn_s"]} for r in jtc]
        rows += [r | {"search": "anneal", "lambda": None, "max_size": r["jt_size"]} for r in jtc]
        store(folder, name, rows)
    store(folder, ODD_NAME, learner_rows())
    report(folder)
    return folder


def test_all_twelve_tables_come_in_three_formats(full):
    for number in range(1, 13):
        for extension in ("md", "csv", "tex"):
            assert (full / f"tables/table-7.{number}.{extension}").stat().st_size > 50
    gold = pd.read_csv(full / "tables/table-7.1.csv").set_index("experiment")
    assert gold.loc["Hut", ["variables", "cpt_size"]].tolist() == [74, 8148]


def test_the_markdown_shows_every_figure(full):
    text = (full / "REPORT.md").read_text("utf-8")
    linked = {full / unquote(link) for link in re.findall(r"\]\((figures/.*)\)", text)}
    assert linked == set((full / "figures").iterdir())
    slugs = [f"7.{n}" for n in range(1, 7)] + ["A.1", "A.3", "A.4", "A.5"]
    for slug in [*slugs, "fit", "kl", "incremental", "budgets"]:
        with Image.open(full / f"figures/figure-{slug}.png") as image:
            assert len(image.getcolors()) > 10
    assert text.index("## Findings") < text.index("## Figures") < text.index("## Tables")


def test_a_stand_in_is_called_one_in_every_table(full):
    for path in (full / "tables").iterdir():
        text = path.read_text("utf-8")
        assert not re.search(r"\b(hut|plant)\b(?! \(stand-in\))", text), path.name
        if path.stem in ("table-7.5", "table-7.7", "table-7.10", "table-7.12"):
            assert "stand-in" in text, path.name


def test_the_page_needs_no_other_file_and_escapes_names(full):
    page = (full / "report.html").read_text("utf-8")
    addresses = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert addresses
    assert all(address.startswith(("data:image/png;", "#")) for address in addresses)
    assert "<script" not in page
    assert "<img src=x" not in page
    assert ODD_NAME in html.unescape(page)
    assert 'alt="Figure 7.1: Log-likelihood by λ: hut (stand-in)"' in page
    assert len(page) < 1_500_000


def test_a_name_is_no_formula_in_a_csv(full):
    names = pd.read_csv(full / "tables/table-7.2.csv")["experiment"]
    assert names.iloc[-1] == "'" + ODD_NAME


_PROBE = """<iframe src="report.html" style="width: %dpx; height: 800px; border: 0"></iframe>
<script>onload = () => {
  const page = frames[0].document, root = page.documentElement, images = [...page.images];
  document.body.textContent = ["probe", root.scrollWidth - root.clientWidth, images.length,
    images.filter(image => image.naturalWidth && image.width >= 300).length, page.scripts.length,
    page.querySelector("h2").textContent].join(" ");
}</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_fits_the_window_and_shows_its_images_in_chromium(full, tmp_path, width):
    shutil.copy(full / "report.html", tmp_path)
    (tmp_path / "probe.html").write_text(_PROBE % width)
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *("--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"),
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]
    command = ["chromium", *flags, "--dump-dom", (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    overflow, images, shown, scripts, first = re.search(r"probe (-?\d[^<]*)", dom)[1].split()
    assert (overflow, shown, scripts, first) == ("0", images, "0", "Findings")
    assert int(images) > 60


def test_other_learners_get_their_own_table_and_no_verdicts(cli, tmp_path):
    store(tmp_path / "results", "learners", learner_rows())
    outcome = cli("report")
    assert outcome == (0, "results/REPORT.md\nresults/report.html\n", "")
    text = (tmp_path / "results/REPORT.md").read_text("utf-8")
    assert "bservation" not in text
    assert "is that of ges BIC: −10.500 nats per case, with a tree of 900 entries" in text
    assert "Of 6 runs, 1 gave a network too large to query, 1 timed out, 1 failed." in text
    assert "| order BDeu | −∞ |  |  | 1.21e24 |  | too large |" in text
    assert (tmp_path / "results/figures/figure-learners-learners.png").exists()


def test_an_experiment_in_which_everything_failed(cli, tmp_path):
    keys = ("search", "score", "lambda")
    rows = [row(status="failed", **{k: r[k] for k in keys}) for r in published_rows("alarm")]
    store(tmp_path / "results", "alarm", rows)
    assert cli("report").status == 0
    assert "Of 11 runs, 11 failed." in (tmp_path / "results/REPORT.md").read_text("utf-8")


def test_another_process_writes_the_same_bytes_and_loads_no_numba(tmp_path):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    store(tmp_path, "learners", learner_rows())
    report(tmp_path)
    first = contents()
    script = "import sys, bncli.cli; sys.exit(bncli.cli.run() or 'numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, "report", tmp_path], check=True)
    assert contents() == first


def test_a_folder_without_results_is_refused(cli):
    outcome = cli("report", "nowhere")
    assert outcome.status == 2
    assert "nowhere: there are no results here" in outcome.err


def test_a_panel_plots_the_results_with_bands_on_a_log_axis():
    rows = [
        row(score="bic", replicate=r, jt_size_search=size * factor, **{"lambda": lam})
        for lam, size in ((0.8, 1e6), (0.2, 100))
        for r, factor in enumerate((0.5, 1, 2))
    ]
    axes = Figure().add_subplot()
    plot = figures.Plot("", "", m.LAMBDA, m.TREE_SIZE)
    figures._draw_study(plot, study_of(results("mine", rows)), axes)
    (line,), (band,) = axes.lines, axes.collections
    assert line.get_xydata().ravel() == pytest.approx([0.2, 100, 0.8, 1e6])
    assert band.get_paths()[0].vertices[:, 1].max() == pytest.approx(1e6 * 2 ** (4.302653 / 3**0.5))
    assert (axes.get_yscale(), axes.get_ylabel()) == ("log", "Tree size (entries)")


def drawn(plot, rows, monkeypatch):
    """The lines of a plot's one panel, by label."""
    axes = Figure().add_subplot()
    monkeypatch.setattr(figures, "draw_panels", lambda panels: panels[0].draw(axes))
    figures.draw_plot(plot, [study_of(results("mine", published_rows("alarm") + rows))])
    return {line.get_label(): line for line in axes.lines}


def test_own_learners_are_levels_by_lambda_and_points_by_size(monkeypatch):
    measured = {"jt_size_search": 700, "test_ll": -10.3}
    rows = [
        row(search="learner", settings='learner="miic" pseudo_count=2.0', **measured),
        row(search="structure", settings='structure="my \\"arcs\\".csv"', **measured),
    ]
    by_lambda = drawn(figures.PUBLISHED_PLOTS[1], rows, monkeypatch)
    assert by_lambda['graph of my "arcs".csv'].get_ydata() == pytest.approx([700, 700])
    point = drawn(figures.SIZE_PLOTS[0], rows, monkeypatch)["miic pseudo_count=2.0"]
    assert point.get_xydata()[0] == pytest.approx([700, -10.3])


def test_best_fit_is_a_line_of_the_budget_figure(monkeypatch):
    rows = [
        row(search="anneal", max_size=size, jt_size=size, test_ll=fit, settings=settings)
        for settings, fit in (("", -11), ("best_fit=true seed=1", -10))
        for size in (500, 900)
    ]
    lines = drawn(figures.BUDGET_PLOT, rows, monkeypatch)
    assert list(lines["Best fit"].get_ydata()) == [-10, -10]
    assert list(lines["Budget search"].get_ydata()) == [-11, -11]
