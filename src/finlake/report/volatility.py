"""The default volatility forecast compared with the realised volatility, at one horizon."""

import altair as alt

from finlake.report import charts
from finlake.report.parts import Figure, Grid, Section, counted, number, short
from finlake.report.reader import Reader
from finlake.schemas.volatility import VOLATILITY_FORECASTS, VOLATILITY_LABELS

TABLES = (VOLATILITY_FORECASTS, VOLATILITY_LABELS)

_POINTS, _MAX_PERIODS = 600, 48
_COLOURS = {"realised": charts.INK, "forecast": charts.ORANGE}
_FORECASTS = """(
    SELECT doc_id, horizon, method, is_default, forecast, log_volatility, is_adjusted, kind, name, available_at
    FROM volatility_forecasts JOIN own USING (doc_id) LEFT JOIN volatility_labels USING (doc_id, horizon)
    WHERE isfinite(forecast))"""
_PAIRS = f"(FROM {_FORECASTS} WHERE horizon = $horizon AND isfinite(log_volatility))"


def section(reader: Reader, horizon: int | None) -> Section:
    found = Section("Volatility", TABLES)
    if gap := reader.unbuilt(VOLATILITY_FORECASTS, VOLATILITY_LABELS):
        return found.lacking(f"{gap} It needs `finlake ingest prices`.")
    query = f"""
        SELECT horizon, count(*) AS forecasts, count(*) FILTER (isfinite(log_volatility)) AS pairs,
            count(*) FILTER (isfinite(log_volatility) AND NOT is_adjusted) AS unadjusted
        FROM {_FORECASTS} WHERE is_default AND horizon = coalesce($horizon, horizon)
        GROUP BY horizon HAVING pairs > 0 ORDER BY horizon DESC"""
    totals = reader.row(query, horizon=horizon)
    if not totals:
        return found.lacking(
            f"No document has both a forecast and a realised volatility{f' over {horizon} days' if horizon else ''}. "
            "That needs prices before and after it: `finlake ingest prices`, then `finlake run volatility_forecasts`."
        )
    days, pairs = totals["horizon"], totals["pairs"]
    found.title = f"Volatility over {days} trading days"
    found.lead = (
        f"The standard deviation of daily returns in the {days} trading days after each of "
        f"{counted(pairs, 'document')}, against the default forecast, which uses only what was known by then."
    )
    if pairs < totals["forecasts"]:
        found.lead += f" Left out: {counted(totals['forecasts'] - pairs, 'forecast')} without a realised value."
    if totals["unadjusted"]:
        found.gaps.append(
            f"For {counted(totals['unadjusted'], 'document')}, closes are unadjusted: a split looks like a crash."
        )
    found.figures = [_scatter(reader, days, pairs), _over_time(reader, days)]
    found.grids = [_errors(reader, days)]
    query = f"SELECT method, count(*) AS n FROM {_PAIRS} WHERE is_default GROUP BY method ORDER BY n DESC, method"
    found.models = [f"{short(row['method'])} for {row['n']:,}" for row in reader.rows(query, horizon=days)]
    return found


def _scatter(reader: Reader, horizon: int, pairs: int) -> Figure:
    query = f"""
        SELECT kind, name, available_at::DATE::VARCHAR AS day, 100 * exp(forecast) AS forecast,
            100 * exp(log_volatility) AS realised
        FROM {_PAIRS} WHERE is_default ORDER BY md5(doc_id) LIMIT {_POINTS}"""
    rows = reader.rows(query, horizon=horizon)
    rows = [row | {"about": charts.hover(f"{short(row['name'])}, {short(row['day'])}")} for row in rows]
    values = [row[name] for row in rows for name in _COLOURS]
    low, high = min(values) / 1.15, max(values) * 1.15
    scale, axis = alt.Scale(type="log", domain=[low, high], nice=False), alt.Axis(format="~g", values=_ticks(low, high))
    dots = alt.Chart().mark_circle(size=22 if len(rows) > 150 else 48, opacity=0.55 if len(rows) > 30 else 0.9)
    dots = dots.encode(
        alt.X("forecast:Q", title="Forecast, % a day (log scale)", scale=scale, axis=axis),
        alt.Y("realised:Q", title="Realised, % a day (log scale)", scale=scale, axis=axis),
        charts.colours("kind", charts.KIND_COLOURS, rows),
        description="about:N",
    )
    equal = alt.Chart().transform_sample(1).mark_rule(color=charts.INK, strokeDash=[4, 3], strokeWidth=0.8)
    equal = equal.encode(x=alt.datum(low), y=alt.datum(low), x2=alt.datum(high), y2=alt.datum(high))
    caption = "A dot is a document. On the dashed line the forecast was right, above it too low."
    if len(rows) < pairs:
        caption += f" A sample of {len(rows):,} of the {pairs:,} is drawn."
    return Figure("Forecast against realised", caption, rows, dots + equal, 280)


def _ticks(low: float, high: float) -> list[float]:
    """Choose the densest round ticks for a log axis that still leave room for their labels."""
    for steps in ((1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1,)):
        ticks = [tick for power in range(-6, 6) for step in steps if low <= (tick := step * 10.0**power) <= high]
        if len(ticks) <= 8:
            break
    return ticks


def _over_time(reader: Reader, horizon: int) -> Figure:
    query = f"""
        SELECT strftime(date_trunc($unit, available_at), '%Y-%m-%d') AS day, 100 * exp(avg(forecast)) AS forecast,
            100 * exp(avg(log_volatility)) AS realised
        FROM {_PAIRS} WHERE is_default AND available_at IS NOT NULL GROUP BY 1 ORDER BY 1 LIMIT {_MAX_PERIODS + 1}"""
    for unit in ("day", "month", "quarter", "year"):
        periods = reader.rows(query if unit != "year" else query.rpartition("LIMIT")[0], horizon=horizon, unit=unit)
        if len(periods) <= _MAX_PERIODS:
            break
    rows = [{"day": period["day"], "series": name, "value": period[name]} for period in periods for name in _COLOURS]
    is_long = len({row["day"][:4] for row in rows}) > 3
    axis = alt.Axis(format="%Y" if is_long else "%b %Y", tickCount=4, grid=False, labelOverlap=True, labelSeparation=12)
    base = alt.Chart().encode(
        alt.X("day:T", title="Publication", axis=axis, scale=alt.Scale(type="utc", padding=10)),
        alt.Y("value:Q", title="Volatility, % a day", axis=alt.Axis(tickCount=5)),
        charts.colours("series", _COLOURS, rows),
    )
    chart = base.mark_line(strokeWidth=1.6, strokeJoin="round") + base.mark_circle(size=24, opacity=1)
    return Figure("Over time", f"Geometric means over the documents of each {unit} that has any.", rows, chart, 280)


def _errors(reader: Reader, horizon: int) -> Grid:
    query = f"""
        WITH errors AS (SELECT doc_id, method, is_default, (forecast - log_volatility) ** 2 AS error FROM {_PAIRS})
        SELECT each.method, count(*) AS documents, avg(each.error) AS mse, avg(usual.error) AS default_mse
        FROM errors each JOIN errors usual ON each.doc_id = usual.doc_id AND usual.is_default
        GROUP BY each.method ORDER BY documents DESC, each.method LIMIT 12"""
    rows = [
        (short(row["method"]), number(row["documents"]), number(row["mse"], ".4f"), number(row["default_mse"], ".4f"))
        for row in reader.rows(query, horizon=horizon)
    ]
    caption = (
        "Mean squared error of log volatility; lower is better. Compare within a row, as methods cover different "
        "documents. `finlake run volatility_errors` tests whether a difference is more than chance."
    )
    return Grid("Errors by method", caption, ("Method", "#Documents", "#Its error", "#The default's on the same"), rows)
