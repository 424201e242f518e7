"""The HTML report and its figures. It reads stored results, and never fits or evaluates."""

from turbostudy.reports.page import write_report

__all__ = ["write_report"]
