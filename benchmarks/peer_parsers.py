"""Runs in the peers' own environment: python peer_parsers.py PEER FORM=FILE... prints the processor seconds taken."""

import sys
import time
from pathlib import Path


def edgartools(html: str, form: str) -> int:
    from edgar.documents import ParserConfig, parse_html

    return sum(len(section.text()) for section in parse_html(html, ParserConfig(form=form)).sections.values())


def doc2dict(html: str, form: str) -> int:
    from doc2dict import html2dict

    return len(html2dict(html))


if __name__ == "__main__":
    parse = {"edgartools": edgartools, "doc2dict": doc2dict}[sys.argv[1]]
    filings = [(form, Path(path).read_bytes()) for form, _, path in (each.partition("=") for each in sys.argv[2:])]
    parse("<html><body><p>Warm up.</p></body></html>", "10-K")
    started = time.process_time()
    assert sum(parse(data.decode("utf-8", "replace"), form) for form, data in filings)
    print(time.process_time() - started)
