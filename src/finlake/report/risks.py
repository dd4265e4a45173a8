"""Risk topics that peers disclose and an annual report omits. A report that could not be compared may omit some."""

import altair as alt

from finlake.report import charts
from finlake.report.parts import Card, Figure, Grid, Quote, Row, Section, counted, first, number, short
from finlake.report.reader import Reader
from finlake.schemas.risks import RISK_COVERAGE, RISK_OMISSIONS, RISK_TOPICS

TABLES = (RISK_OMISSIONS, RISK_COVERAGE, RISK_TOPICS)

_MAX_TOPICS, _MAX_CARDS, _MAX_REASONS = 10, 6, 6
_COLOURS = {"omits a topic": charts.ORANGE, "none found": charts.BLUE, "no verdict": charts.GREY}


def section(reader: Reader) -> Section:
    found = Section("Risk omissions", TABLES)
    if gap := reader.unbuilt(RISK_OMISSIONS, RISK_COVERAGE, may_be_empty=True):
        return found.lacking(gap)
    verdicts = reader.rows("""
        SELECT c.year, CASE WHEN reason IS NOT NULL THEN 'no verdict'
            WHEN doc_id IN (SELECT doc_id FROM risk_omissions) THEN 'omits a topic' ELSE 'none found' END AS verdict,
            count(*) AS reports
        FROM risk_coverage c SEMI JOIN own USING (doc_id) GROUP BY ALL ORDER BY ALL""")
    if not verdicts:
        return found.lacking("No annual report is here to compare. `finlake run risk_omissions` takes in new ones.")
    omitting, clean, unjudged = (sum(row["reports"] for row in verdicts if row["verdict"] == v) for v in _COLOURS)
    found.lead = (
        "Topics that peers of the same sector report, and that a report omits or has cut down. Of "
        f"{counted(omitting + clean + unjudged, 'report')}, {omitting + clean:,} could be compared, and "
        f"{omitting:,} fell short on a topic. Read the report to confirm an omission. "
        "A report with no listed topic may still omit one."
    )
    if dated := [row for row in verdicts if row["year"] is not None]:
        found.figures.append(_by_year(dated))
    if omitting:
        found.figures.append(_topics(reader))
        leads = _top_omissions(reader)
        found.cards = list(map(_card, leads))
        found.cards_caption = (
            f"{first(len(leads), leads[0]['leads'], 'lead')}, by {'' if reader.firm is None else 'year and '}score. "
            "Each sentence is a peer's or the previous report's, not this report's."
        )
    if unjudged:
        found.grids.append(_reasons(reader))
    for row in reader.rows("""
        SELECT method, cutoff, count(*) AS topics FROM risk_topics GROUP BY method, cutoff, vintage
        ORDER BY vintage DESC NULLS LAST LIMIT 1"""):
        fitted = f", fitted on documents up to {row['cutoff']}" if row["cutoff"] else " in the newest yearly model"
        found.models.append(f"{short(row['method'])} with {counted(row['topics'], 'topic')}{fitted}")
    return found


def _by_year(rows: list[Row]) -> Figure:
    rows = [row | {"order": list(_COLOURS).index(row["verdict"])} for row in rows]
    chart = charts.counts_by_year(rows, "reports", charts.colours("verdict", _COLOURS, rows)).encode(order="order:Q")
    caption = "A report gets no verdict without enough peers. Far more is found where the year before is in the lake."
    return Figure("Reports by verdict", caption, rows, chart, 250 if any(row["reports"] > 2 for row in rows) else 130)


def _topics(reader: Reader) -> Figure:
    topics = reader.rows(f"""
        SELECT arg_max(keywords, coalesce(vintage, 0)) AS keywords, count(*) AS reports, count(*) OVER () AS topics
        FROM risk_omissions SEMI JOIN own USING (doc_id) GROUP BY topic
        ORDER BY reports DESC, topic LIMIT {_MAX_TOPICS}""")
    rows = [
        {"label": charts.ranked(place, ", ".join(topic["keywords"][:3])), "reports": topic["reports"]}
        for place, topic in enumerate(topics)
    ]
    reports = alt.X("reports:Q", title="Reports that omit it", axis=charts.counts())
    chart = charts.bars(len(rows)).encode(reports, charts.names(), color=alt.value(charts.ORANGE))
    caption = f"{first(len(rows), topics[0]['topics'], 'omitted topic')}. Each is named by its main keywords."
    return Figure("Topics omitted most often", caption, rows, chart, 250 if len(rows) > 2 else 130)


def _top_omissions(reader: Reader) -> list[Row]:
    return reader.rows(f"""
        SELECT o.*, own.name, own.year, coalesce(peer.name, evidence_id) AS peer, count(*) OVER () AS leads
        FROM risk_omissions o JOIN own USING (doc_id) LEFT JOIN docs peer ON peer.doc_id = evidence_id
        ORDER BY {"" if reader.firm is None else "own.year DESC, "}score DESC, o.doc_id, topic LIMIT {_MAX_CARDS}""")


def _card(lead: Row) -> Card:
    before = "" if lead["previous_sentences"] is None else f", and had {lead['previous_sentences']:,} a year before"
    about = (
        f"{short(lead['name'])}, {lead['year']} ({short(lead['doc_id'])}) has {counted(lead['sentences'], 'sentence')} "
        f"on it{before}. {lead['peer_share']:.0%} of {counted(lead['peers'], 'peer')} report it, and the peers' "
        f"median is {lead['peer_sentences']:g}. Score {lead['score']:.1f}."
    )
    quotes = [Quote(f"A peer: {short(lead['peer'])}", short(lead["evidence"], 320))]
    if lead["cut_sentence"]:
        quotes.append(Quote("Cut since the previous report", short(lead["cut_sentence"], 320)))
    return Card(short(", ".join(lead["keywords"][:5]), 100), about, quotes)


def _reasons(reader: Reader) -> Grid:
    rows = reader.rows(f"""
        SELECT reason, count(*) AS reports FROM risk_coverage SEMI JOIN own USING (doc_id) WHERE reason IS NOT NULL
        GROUP BY reason ORDER BY reports DESC, reason LIMIT {_MAX_REASONS}""")
    cells = [(short(row["reason"], 200), number(row["reports"])) for row in rows]
    return Grid("Reports without a verdict", "", ("Reason", "#Reports"), cells)
