"""The report as its reader gets it: the terminal, the page and the files."""

import contextlib
import io
import re
import shutil
import subprocess
from html.parser import HTMLParser
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib.text import Text
from rich.console import Console

from forestlab.core.errors import InputError
from forestlab.experiments.report import plot, terminal, write_report
from forestlab.experiments.report.latex import to_latex
from forestlab.experiments.report.pair_plots import critical_difference_plot
from forestlab.experiments.report.score_tables import score_table
from forestlab.experiments.report.scores import measure
from forestlab.experiments.report.sections import split, tidy
from forestlab.experiments.report.style import Palette
from forestlab.experiments.report.table import Table
from tests.experiments.fake_results import job, sweep

NAMES = ["<b>50%_&", "$\\bad{$", "[red]a|b*c*", 'é,"~^#--']
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self.tags, self.links = [], set(), []
        self.feed(html)
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.texts.append(data)


def report(rows, out, metric=None):
    return Page(write_report(rows, out, metric).read_text(encoding="utf-8"))


def scores_of(rows):
    return measure(split(tidy(rows))[0], "accuracy")[0]


def compile_latex(sources, folder):
    body = "\n\n".join(sources)
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    (folder / "all.tex").write_text(document, encoding="utf-8")
    run = subprocess.run(["pdflatex", "-halt-on-error", "all.tex"], cwd=folder, capture_output=True, input=b"")
    assert run.returncode == 0, run.stdout.decode(errors="replace")[-1500:]


@contextlib.contextmanager
def collecting_figures(draw=True):
    figures, render = [], plot.render

    def collect(figure, name, title, caption):
        figures.append(figure)
        return render(figure, name, title, caption) if draw else plot.Plot(name, title, caption, b"", b"", 1)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plot, "render", collect)
        yield figures


@pytest.fixture
def undrawn():
    """Figures are built but not drawn, which takes most of a report's time."""
    with collecting_figures(draw=False) as figures:
        yield figures


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """One full report in which every kind of name is awkward."""
    variants = [("breiman", {"n_estimators": 10}), ("breiman", {"n_estimators": 500}), "_my$_$"]
    failure = job("_my$_$", "lost", [np.nan], status="failed", error="<script>{%}", traceback="Trace\nback")
    out, printed = tmp_path_factory.mktemp("report"), io.StringIO()
    with collecting_figures() as figures, contextlib.redirect_stdout(printed):
        page = report(pd.concat([sweep(variants, NAMES), failure]), out)
    return out, page, printed.getvalue(), figures


def test_the_page_holds_its_pictures_and_links_only_to_its_files(awkward):
    out, page, *_ = awkward
    files = {path.relative_to(out).as_posix() for path in out.glob("*/*")}
    assert {link for link in page.links if not link.startswith(("#", "data:image/png"))} == files
    tables = ("", "_leaderboard", "_wilcoxon", "_wins", "_bayes", "_by_n_estimators")
    figures = ("accuracy", "fit_seconds", "fit_seconds_pareto", "accuracy_critical_difference")
    assert {f"tables/classification_accuracy{name}.{end}" for name in tables for end in ("csv", "md", "tex")} <= files
    assert {f"figures/classification_{name}.{end}" for name in figures for end in ("pdf", "png")} <= files


def test_names_stay_text_on_the_page_in_the_terminal_and_in_figures(awkward):
    _, page, printed, figures = awkward
    drawn = [text for figure in figures for text in figure.findobj(Text)]
    assert not page.tags & {"b", "script"}
    assert "<script>{%}" in page.texts
    for name in [*NAMES, "_my$_$"]:
        assert name in page.texts
        assert name in printed
        assert {text.get_parse_math() for text in drawn if text.get_text() == name} == {False}


def test_names_stay_text_in_csv_and_markdown(awkward):
    tables = awkward[0] / "tables"
    assert set(pd.read_csv(tables / "classification_accuracy.csv")["dataset"]) == {*NAMES, "lost"}
    assert pd.read_csv(tables / "failures.csv")["traceback"].tolist() == ["Trace\nback"]
    markdown = MarkdownIt().enable("table").render((tables / "classification_accuracy.md").read_text("utf-8"))
    assert set(NAMES) <= set(Page(markdown).texts)


@needs_latex
def test_every_latex_table_compiles(awkward, tmp_path):
    sources = [path.read_text("utf-8") for path in (awkward[0] / "tables").glob("*.tex")]
    assert any(r"\textless{}b\textgreater{}50\%\_\&" in source for source in sources)
    compile_latex(sources, tmp_path)


@needs_latex
def test_any_character_compiles(tmp_path):
    characters = [chr(code) for code in [*range(0x250), 0x3B1, 0x416, 0x2013, 0x4E2D, 0x1F332]]
    cells = pd.DataFrame({"long heading " * 3: characters}, [f"{char}x" for char in characters])
    compile_latex([to_latex(Table("t", "".join(characters), "", cells, cells))], tmp_path)


def test_nothing_is_clipped(awkward):
    for figure in awkward[3]:
        with plot.theme():
            drawn = figure.get_tightbbox()
        assert (drawn.min >= -0.01).all() and (drawn.max <= figure.get_size_inches() + 0.01).all()


def test_shuffled_rows_give_the_same_bytes(tmp_path):
    rows = sweep("ab", "x")
    contents = []
    for name, order in (("one", rows), ("two", rows.sample(frac=1, random_state=0))):
        write_report(order, tmp_path / name)
        contents.append({path.name: path.read_bytes() for path in (tmp_path / name).rglob("*.*")})
    assert contents[0] == contents[1]


def test_folds_of_one_dataset_are_not_counted_as_datasets(tmp_path, undrawn):
    page = report(sweep("abc", "x", folds=30, step=0.1), tmp_path)
    assert "Tests across datasets need two or more" in page.text
    assert "Friedman" not in page.text
    assert len(pd.read_csv(tmp_path / "tables/classification_accuracy_t_tests.csv")) == 3


def test_two_methods_on_few_datasets(tmp_path, undrawn):
    page = report(sweep("ab", "xyz", step=0.1), tmp_path)
    assert "2 methods need at least 6" in page.text
    assert pd.read_csv(tmp_path / "tables/classification_accuracy_wilcoxon.csv")["p_holm"].tolist() == [0.25]


def curve(kind, sizes):
    return pd.concat(sweep("ab", name, curve=kind, curve_x=x) for name, xs in sizes.items() for x in xs)


ODD_INPUTS = {
    "one method": (sweep("a", "xy"), "need two methods"),
    "one fold": (sweep("ab", "xy", folds=1), "A single fold has no sd"),
    "all tied": (pd.concat(job(v, d, [1, 1]) for v in "abcde" for d in "tuvwxyz"), "p = 1"),
    "no error": (
        pd.concat(job(v, d, [0, int(v > "a")], task="regression") for v in "abcde" for d in "tuvwxyz"),
        "RMSE",
    ),
    "no time": (sweep("ab", "xy", fit_seconds=0.0), "Leaderboard"),
    "all failed": (job("a", "x", [np.nan], status="failed", error="Boom"), "No job has a complete set"),
    "one skipped": (
        pd.concat([sweep("a", "x"), job("b", "x", [np.nan], status="skipped")]),
        "b (skipped on 1 dataset)",
    ),
    "no common data": (pd.concat([sweep("a", "x"), sweep("b", "y"), sweep("c", "z")]), "need two methods"),
    "trees": (curve("n_trees", {"x": (1, 100), "y": (1, 100)}), "Tree-count curves"),
    "sizes": (curve("train_size", {"x": (10, 50), "y": (10, 900)}), "Learning curves on each dataset"),
    "odd values": (sweep([("a", {"p": value}) for value in (None, "sqrt", True, [1], 3, 0.5)], "x"), "Effect of p"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", ODD_INPUTS)
def test_odd_results_are_explained(case, tmp_path):
    rows, expected = ODD_INPUTS[case]
    page = report(rows, tmp_path)
    assert expected in page.text
    assert not re.search(r"\b(nan|inf)\b", page.text, re.IGNORECASE)


def test_a_metric_ranks_the_tasks_that_it_fits(tmp_path, undrawn):
    rows = pd.concat([sweep("ab", "xy"), sweep("ab", "uv", task="regression", mae=1.0)])
    assert {"Leaderboard by Accuracy", "Leaderboard by MAE"} <= set(report(rows, tmp_path, "mae").texts)
    assert "Leaderboard by Fit time (s)" in report(rows, tmp_path, "fit_seconds").texts


@pytest.mark.parametrize(
    ("rows", "metric", "message"),
    [(5, "acuracy", "Did you mean 'accuracy'"), (5, "rmse", "not for classification"), (0, None, "no results")],
)
def test_bad_input_is_refused_before_anything_is_written(rows, metric, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write_report(sweep("a", "x").head(rows), tmp_path / "out", metric)
    assert not (tmp_path / "out").exists()


def test_a_report_is_drawn_again_only_when_something_changed(tmp_path, undrawn, capsys):
    def drawn(rows, metric=None):
        undrawn.clear()
        write_report(rows, tmp_path, metric)
        assert "±" in capsys.readouterr().out
        return bool(undrawn)

    rows = sweep("a", "x", auc=0.5)
    assert drawn(rows) and not drawn(rows)
    rows.loc[0, "accuracy"] += 1e-9
    assert drawn(rows) and drawn(rows, "auc") and not drawn(rows, "auc")
    (tmp_path / "tables/runs.csv").write_text("edited")
    assert drawn(rows, "auc")
    (tmp_path / "index.html").unlink()
    assert drawn(rows, "auc")


def test_an_unwritable_folder_gets_a_clear_error(tmp_path, undrawn):
    (tmp_path / "file").write_text("keep")
    with pytest.raises(InputError, match="Cannot write the report"):
        write_report(sweep("a", "x"), tmp_path / "file")


def test_a_new_report_removes_its_own_stale_files_and_no_others(tmp_path, undrawn):
    write_report(sweep("a", "x"), tmp_path)
    (tmp_path / "tables/mine.csv").write_text("keep")
    write_report(sweep("a", "x", task="regression"), tmp_path)
    assert not list(tmp_path.glob("*/classification*"))
    assert (tmp_path / "tables/mine.csv").read_text() == "keep"


@pytest.mark.parametrize("n_datasets", [3, 20])
def test_the_terminal_cuts_no_number_at_80_columns(n_datasets):
    variants = [(f"variant_{i}", {"max_features": i / 10, "min_samples_leaf": i}) for i in range(12)]
    table = score_table(scores_of(sweep(variants, [f"{'long_name_' * (i % 7)}{i}" for i in range(n_datasets)])))
    console = Console(file=io.StringIO(), width=80)
    terminal.show(console, terminal.shortest(table, 80))
    printed = console.file.getvalue()
    assert max(map(len, printed.splitlines())) <= 80
    assert sorted(re.findall(r"\d\.\d+ ± \d\.\d+", printed)) == sorted(table.cells.stack())


def test_the_diagrams_bars_are_the_pairs_that_do_not_differ(undrawn):
    scores = scores_of(sweep("abcdefgh", [f"d{i}" for i in range(15)], step=0.003))
    critical_difference_plot(scores, Palette("abcdefgh").styles({name: name for name in "abcdefgh"}))
    joined = {pair for bar in undrawn[0].axes[1].lines for pair in combinations(bar.get_ydata(), 2)}
    differs = scores.comparison.differs.to_numpy()
    assert joined == {pair for pair in combinations(range(8), 2) if not differs[pair]}
    assert 0 < len(joined) < 28


def test_thirty_variants_on_seventy_datasets_have_no_overlapping_labels(tmp_path):
    rows = sweep([f"variant_{i}" for i in range(30)], [f"dataset_{i}" for i in range(70)], folds=2, step=0.001)
    with collecting_figures() as figures:
        write_report(rows, tmp_path)
    for axis in (axis for figure in figures for axis in (figure.axes[0].xaxis, figure.axes[0].yaxis)):
        boxes = [label.get_window_extent() for label in axis.get_ticklabels()]
        assert boxes
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
