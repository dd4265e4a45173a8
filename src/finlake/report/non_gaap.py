"""What the sentences with non-GAAP measures do to tone, year by year. Scorers and kinds are never pooled."""

import altair as alt
from scipy.special import stdtrit

from finlake.report import charts
from finlake.report.parts import Figure, Grid, Row, Section, number, short
from finlake.report.reader import Reader
from finlake.schemas.non_gaap import NON_GAAP_DELTAS
from finlake.udfs.tone.paired import Cluster, clustered_error

TABLES = (NON_GAAP_DELTAS,)

_MAX_SCORERS = 6
_MIN_INTERVAL_COMPANIES = 5
_NAMES = {
    "model": "Sentiment model",
    "loughran_mcdonald": "Loughran-McDonald",
    "harvard_gi": "Harvard-IV",
    "henry": "Henry",
    "qdap": "QDAP",
}


def section(reader: Reader) -> Section:
    found = Section("Non-GAAP tone", TABLES)
    if gap := reader.unbuilt(NON_GAAP_DELTAS):
        return found.lacking(gap)
    overall = _means(reader, "own", "NULL")
    if not overall:
        return found.lacking("None of these documents has a delta, which needs an MD&A, a release, a call or the like.")
    found.lead = (
        "The delta is a document's tone without its non-GAAP sentences, less its tone with them. Tone runs from −1 to "
        "1. Below zero, those sentences make the text sound better. A document that mentions no measure counts as 0."
    )
    scorers = sorted({row["scorer"] for row in overall}, key=lambda name: ([*_NAMES, name].index(name), name))
    if len(scorers) > _MAX_SCORERS:
        found.gaps.append(f"Only the first {_MAX_SCORERS} of {len(scorers)} scorers are shown.")
    own = _means(reader, "own WHERE year IS NOT NULL", "year")
    everyone = [] if reader.firm is None else _means(reader, "docs SEMI JOIN own USING (kind, year)", "year")
    for scorer in scorers[:_MAX_SCORERS]:
        if rows := [row | {"whose": "own"} for row in own if row["scorer"] == scorer]:
            rows += [row | {"whose": "lake"} for row in everyone if row["scorer"] == scorer]
            found.figures.append(_over_time(scorer, rows, reader.firm is None))
    found.grids.append(
        _overall([row for scorer in scorers[:_MAX_SCORERS] for row in overall if row["scorer"] == scorer])
    )
    query = "SELECT DISTINCT model FROM non_gaap_deltas SEMI JOIN own USING (doc_id) WHERE model NOTNULL ORDER BY 1"
    found.models = [short(row["model"], 200) for row in reader.rows(query)]
    return found


def _means(reader: Reader, documents: str, year: str) -> list[Row]:
    rows = reader.rows(f"""
        WITH firms AS (
            SELECT scorer, kind, {year} AS year, firm, count(*) AS documents, sum(delta) AS total,
                count_if(non_gaap_sentences > 0) AS mentioning
            FROM non_gaap_deltas JOIN (FROM {documents}) USING (doc_id) WHERE isfinite(delta)
            GROUP BY 1, 2, 3, 4, firm_key(cik, ticker, company))
        SELECT scorer, kind, year, sum(documents) AS documents, sum(mentioning) AS mentioning,
            sum(total) / sum(documents) AS delta, list((documents, total)) AS clusters
        FROM firms GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
    """)
    for row in rows:
        row["low"] = row["high"] = None
        if len(clusters := [Cluster(*each) for each in row.pop("clusters")]) >= _MIN_INTERVAL_COMPANIES:
            margin = float(stdtrit(len(clusters) - 1, 0.975)) * clustered_error(clusters)
            row["low"], row["high"] = row["delta"] - margin, row["delta"] + margin
    return rows


def _over_time(scorer: str, rows: list[Row], is_lake: bool) -> Figure:
    segment, last = 0, None
    for row in rows:  # break the line at years without documents, and at years with too few for an interval
        row["opacity"] = 0.35 if is_lake and row["low"] is None else 1
        segment += last != (row["whose"], row["kind"], row["opacity"], row["year"] - 1)
        row["segment"], last = segment, (row["whose"], row["kind"], row["opacity"], row["year"])
    base = alt.Chart().encode(charts.years(rows), charts.colours("kind", charts.KIND_COLOURS, rows), detail="segment:N")
    own, delta = base.transform_filter("datum.whose == 'own'"), alt.Y("delta:Q", title="Mean delta, in units of tone")
    if is_lake:
        behind = own.mark_rule(strokeWidth=5, opacity=0.25).encode(alt.Y("low:Q"), alt.Y2("high:Q"))
        caption = f"Bars are 95% intervals. Years with under {_MIN_INTERVAL_COMPANIES} companies are pale."
    else:
        lake = base.transform_filter("datum.whose == 'lake'").encode(delta)
        behind = lake.mark_line(strokeDash=[3, 3], strokeWidth=1.2) + lake.mark_point(size=30, strokeWidth=1)
        caption = "Solid: the company. Dashed and hollow: all documents of the same kind and year in the lake."
    zero = alt.Chart().transform_sample(1).mark_rule(color=charts.INK, strokeWidth=0.7).encode(y=alt.datum(0))
    means = own.encode(delta.axis(tickCount=5), alt.Opacity("opacity:Q", scale=None))
    chart = alt.layer(zero, behind, means.mark_line(strokeWidth=2, strokeJoin="round"), means.mark_circle(size=42))
    return Figure(_name(scorer), caption, rows, chart, 220)


def _overall(rows: list[Row]) -> Grid:
    cells = [
        (
            _name(row["scorer"]),
            short(row["kind"]),
            number(row["documents"]),
            number(row["mentioning"] / row["documents"], ".0%"),
            *(number(row[name], "+.5f") for name in ("delta", "low", "high")),
        )
        for row in rows
    ]
    caption = (
        "Undated documents are included. The 95% interval is clustered by company, and needs "
        f"{_MIN_INTERVAL_COMPANIES} companies."
    )
    columns = ("Scorer", "Kind", "#Documents", "#With a measure", "#Mean delta", "#Low", "#High")
    return Grid("All years together", caption, columns, cells)


def _name(scorer: str) -> str:
    return _NAMES.get(scorer) or short(scorer)
