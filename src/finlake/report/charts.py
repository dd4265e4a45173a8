"""The charts' shared style, and their rendering as SVG without scripts or links."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from xml.etree import ElementTree

import altair as alt
import vl_convert

from finlake.report.parts import Figure, Row, short
from finlake.schemas.sources import KINDS

BLUE, ORANGE, GREEN, GREY, INK = "#2563a8", "#e08a1e", "#2a9578", "#b6bec9", "#1c2633"
PALETTE = (BLUE, ORANGE, GREEN, "#b8508a", "#74b6e0", "#85662f")
KIND_COLOURS = dict(zip(KINDS, PALETTE, strict=True))

_WIDTH = 400
_TEXT = {"labelFontSize": 11, "titleFontSize": 11, "labelColor": "#505c6b", "titleColor": "#505c6b"}
_CONFIG = {
    "font": "Helvetica, Arial, sans-serif",
    "background": None,
    "view": {"stroke": None},
    "axis": _TEXT | {"titleFontWeight": "normal", "gridColor": "#e9edf2", "domainColor": GREY, "tickColor": GREY},
    "legend": _TEXT | {"orient": "top", "columnPadding": 10, "offset": 8, "symbolType": "circle", "symbolOpacity": 1},
}
_TAGS = {"svg", "g", "path", "line", "rect", "text", "tspan"}
_ATTRIBUTES = re.compile(r"viewBox|transform|d|d?[xy][12]?|width|height|opacity|text-anchor|(fill|stroke|font)[a-z-]*")


def ranked(place: int, label: object) -> str:
    """Build a label for the `names` axis. A hidden numeric prefix orders the labels and keeps equal ones distinct."""
    return f"{place:03}{short(label, 36)}"


def names() -> alt.Y:
    axis = alt.Axis(labelExpr="slice(datum.value, 3)", labelLimit=165, ticks=False, domain=False, labelPadding=6)
    return alt.Y("label:N", title=None, axis=axis)


def bars(count: int) -> alt.Chart:
    """Start a chart of `count` horizontal bars. Their thickness is capped, so that a few do not fill the figure."""
    chart: alt.Chart = alt.Chart().mark_bar(height=min(26, 150 // max(count, 1)))
    return chart


def years(rows: Iterable[Row], title: str = "Filing year") -> alt.X:
    """Build an axis of years that includes those without data, padded so that a few bars do not fill the chart."""
    present = [row["year"] for row in rows]
    span = list(range(min(present), max(present) + 1))
    axis = alt.Axis(labelAngle=0, values=span[:: 1 + len(span) // 10])
    return alt.X(
        "year:O", title=title, axis=axis, scale=alt.Scale(domain=span, paddingOuter=1 if len(span) < 4 else 0.2)
    )


def counts_by_year(rows: list[Row], field: str, colour: alt.Color) -> alt.Chart:
    """Stack a count for each year. The field's name is the title of its axis."""
    chart: alt.Chart = alt.Chart().mark_bar()
    return chart.encode(years(rows), alt.Y(f"{field}:Q", title=field.capitalize(), axis=counts()), colour)


def counts() -> alt.Axis:
    """Build an axis that labels only whole numbers. Vega puts ticks between small ones and would round the labels."""
    return alt.Axis(
        labelExpr="datum.value % 1 ? '' : format(datum.value, ',d')",
        tickMinStep=1,
        tickCount=5,
        tickSize=0,
        labelPadding=5,
    )


def colours(field: str, colour_of: Mapping[str, str], rows: Iterable[Row], columns: int = 6) -> alt.Color:
    """Colour by a field, with a legend of only the values that occur in the rows."""
    present = {row[field] for row in rows}
    shown = {value: colour for value, colour in colour_of.items() if value in present}
    scale = alt.Scale(domain=list(shown), range=list(shown.values()))
    return alt.Color(f"{field}:N", scale=scale, legend=alt.Legend(title=None, columns=columns))


def svg(figure: Figure) -> str:
    """Render a figure as SVG. Users' text reaches Vega only as data, never as an expression."""
    rows = [{name: short(v, 120) if isinstance(v, str) else v for name, v in row.items()} for row in figure.rows]
    spec: dict[str, Any] = figure.chart.properties(data=alt.NamedData(name="rows")).to_dict(validate=False) | {
        "datasets": {"rows": rows},
        "config": _CONFIG,
        "width": _WIDTH,
        "height": figure.height,
        "autosize": {"type": "fit", "contains": "padding"},
    }
    root = ElementTree.fromstring(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))
    _keep_shapes(root)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": short(figure.title, 200)}
    return ElementTree.tostring(root, encoding="unicode")


def _keep_shapes(element: ElementTree.Element) -> None:
    """Strip an SVG element down to shapes and text, removing any link, style, script or event handler."""
    element.tag = element.tag.rpartition("}")[2]
    for child in list(element):
        is_hidden = child.get("display") == "none"
        _keep_shapes(child)
        if is_hidden or child.tag not in _TAGS:
            element.remove(child)
    label = element.get("aria-label", "")
    if element.tag == "path" and label.startswith("~"):  # a mark's `description`, which browsers then show on hover
        ElementTree.SubElement(element, "title").text = label[1:]
    element.attrib = {
        name: re.sub(r"(\.\d\d)\d+", r"\1", value)
        for name, value in element.attrib.items()
        if _ATTRIBUTES.fullmatch(name) and "url(" not in value
    }


def hover(text: str) -> str:
    """Mark a value of the `description` channel as a tooltip, which `_keep_shapes` recognises by the `~`."""
    return "~" + text
