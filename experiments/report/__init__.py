"""The report: tables, figures and one HTML page from stored results."""

from pathlib import Path

import pandas as pd
from rich.console import Console

from forestlab.experiments.report import terminal
from forestlab.experiments.report.score_tables import score_table
from forestlab.experiments.report.scores import measure
from forestlab.experiments.report.sections import split, tidy


def write_report(results: pd.DataFrame, out: Path, metric: str | None = None) -> Path:
    """Print the main tables, write the report into `out`, and return its page."""
    console, page = Console(), []
    for section in split(tidy(results)):
        for scores in measure(section, metric or {"classification": "accuracy"}.get(section.task, "rmse")):
            table = score_table(scores)
            terminal.show(console, terminal.shortest(table, console.width))
            page.append(table.cells.to_html())
    out.mkdir(parents=True, exist_ok=True)
    (out / "index.html").write_text("\n".join(page), encoding="utf-8")
    return out / "index.html"
