"""Turning sections into one HTML page, and writing it."""

import base64
import hashlib
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.resources import files

import jinja2
from markupsafe import Markup

from finlake.errors import FinlakeError, UsageError
from finlake.report import charts
from finlake.store.paths import place, write_whole


def rendered(**values: object) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["svg"] = lambda figure: Markup(charts.svg(figure))
    template, style = ((files(__package__) / name).read_text("utf-8") for name in ("page.html", "page.css"))
    return environment.from_string(template).render(
        style=Markup(style),
        style_hash=Markup(base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()),
        version=version("finlake"),
        now=datetime.now(UTC),
        **values,
    )


def saved(page: str, path: str, name: str) -> str:
    """Write the page and return its path. A path that does not exist and has no suffix is treated as a folder."""
    target = place(path, "report")
    try:
        if path.endswith("/") or target.is_dir() or not (target.suffix or target.exists()):
            target /= name
        if target.exists() and not target.is_file():  # a device or pipe would be replaced, not written to
            raise UsageError(f"{target} is not an ordinary file; give a file or folder for the report")
        write_whole(target, page.encode("utf-8", "replace"))
    except OSError as error:
        raise FinlakeError(f"the report could not be written to {target}: {error.strerror or error}") from error
    return str(target)
