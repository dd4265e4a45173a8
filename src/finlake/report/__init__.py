"""One self-contained HTML page on a lake or a company. It needs no JVM."""

from finlake.report.page import write_report

__all__ = ["write_report"]
