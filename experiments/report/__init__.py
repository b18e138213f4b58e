"""The report: tables, figures and one HTML page, made from stored results alone."""

from forestlab.experiments.report.build import write_report

__all__ = ["write_report"]
