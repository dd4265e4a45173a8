"""One self-contained HTML page on a lake or a company. It needs no JVM."""
