"""Draws the tutorial's pictures from the page that its `evaluate` wrote: write_tutorial_pictures.py supply.html"""

import re
import sys
from pathlib import Path

import vl_convert

DOCS = Path(__file__).parents[1] / "docs"


def picture(figures: list[tuple[str, str]]) -> bytes:
    parts = (
        f'<text x="{20 + 430 * n}" y="24" font-family="sans-serif" font-size="13" font-weight="bold">{title}</text>'
        + svg.replace("<svg", f'<svg x="{15 + 430 * n}" y="36" width="400" height="250"', 1)
        for n, (title, svg) in enumerate(figures)
    )
    canvas = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="860" height="296"><rect width="860" height="296" fill="#fff"/>'
    )
    return vl_convert.svg_to_png(f"{canvas}{''.join(parts)}</svg>", scale=1.5)


if __name__ == "__main__":
    found = re.findall(r"<figure>\s*<h3>(.*?)</h3>\s*(<svg.*?</svg>)", Path(sys.argv[1]).read_text("utf-8"), re.S)
    (DOCS / "tutorial-signal.png").write_bytes(picture(found[:2]))
    (DOCS / "tutorial-no-signal.png").write_bytes(picture(found[4:6]))
