"""The firms of one embedding and period, laid out in a plane and coloured by the SAFE enrichment of one variable."""

import altair as alt
import numpy as np

from finlake.errors import UsageError
from finlake.report import charts
from finlake.report.parts import Figure, Grid, Row, Section, counted, model_of, number, short
from finlake.report.reader import Reader
from finlake.schemas.firms import FIRM_EMBEDDINGS, FIRM_VECTORS, SAFE_NODES, SAFE_SCORES
from finlake.schemas.settings import FirmsSettings

TABLES = (SAFE_SCORES, SAFE_NODES, FIRM_EMBEDDINGS, FIRM_VECTORS)

_FIRMS, _MAX_VARIABLES, _MAX_EXTREMES = 800, 12, 4
_HEIGHT = 300
_COLOURS = {
    "low, p ≤ 0.01": "#1f5799",
    "low, p ≤ 0.05": "#86b7de",
    "neither": "#d3d8df",
    "high, p ≤ 0.05": "#f2b27a",
    "high, p ≤ 0.01": "#c2451e",
}
# SAFE builds one graph of firms for each corpus, embedding and period. A case is one variable scored on one graph.
_GRAPH = ("corpus", "embedding", "period")
_CASE = (*_GRAPH, "variable", "origin")
_IS_GRAPH = "corpus = $corpus AND embedding = $embedding AND period IS NOT DISTINCT FROM $period"
_IS_CASE = f"{_IS_GRAPH} AND variable = $variable AND origin = $origin"
_IN_PERIOD = """CASE WHEN $period = 'all' THEN true
    WHEN $period LIKE '%Q%' THEN $period = year || 'Q' || quarter(filed_on)
    ELSE $period IS NOT DISTINCT FROM year::VARCHAR OR ($period IS NULL AND filed_on IS NULL AND $by_quarter) END"""


def section(reader: Reader, variable: str | None) -> Section:
    found = Section("Firm map", TABLES)
    if gap := reader.unbuilt(SAFE_SCORES, SAFE_NODES, may_be_empty=True):
        return found.lacking(f"{gap} It needs `finlake ingest fundamentals`, or numeric columns in `ingest texts`.")
    named = _variables(reader, variable)
    case = _choose_case(reader, named)
    if not case:
        return found.lacking(_why_none(reader, named))
    key = {name: case[name] for name in _CASE}
    placed = _with_coordinates(reader, case, _nodes(reader, key, f"ORDER BY is_own DESC, md5(firm) LIMIT {_FIRMS}"))
    name, period = short(case["variable"]), {None: "undated texts", "all": "all years"}.get(case["period"])
    found.title = f"Firm map: {name}"
    found.lead = (
        f"Do firms with similar texts share high or low values of {name}? SAFE compares each firm's neighbourhood "
        f"with shuffles. For {counted(case['firms'], 'firm')} in {period or short(case['period'])}, the total score "
        f"is {number(case['ratio'], '.2f')} times that of chance (p = {number(case['p_value'], '.2g')})."
    )
    if variable is None and case["rivals"] > 1:
        found.lead += (
            f" It is the highest of {case['rivals']:,} variables, so its p is too small. `--variable` shows another."
        )
    if len(placed) > 3:
        found.figures.append(_map(placed, case))
    else:
        found.gaps.append("The firms' vectors no longer match the scores. `finlake run safe_nodes` renews them.")
    found.figures.append(_ratios(reader, key))
    found.grids.append(_extremes(reader, key))
    query = """
        SELECT coalesce(method || ' of ' || model, method) AS model, model_revision, cutoff FROM firm_embeddings
        WHERE corpus = $corpus AND method = $method GROUP BY ALL ORDER BY ALL LIMIT 3"""
    models = reader.rows(query, corpus=case["corpus"], method=case["embedding"])
    found.models = [f"{model_of(row)}, on {short(case['corpus'])} texts" for row in models]
    return found


def _variables(reader: Reader, variable: str | None) -> list[str] | None:
    """List the variables that match the user's spelling, ignoring case if needed. None means any variable."""
    present = [row["variable"] for row in reader.rows("SELECT DISTINCT variable FROM safe_scores ORDER BY 1")]
    if variable is None or not present:
        return None
    named = [variable] if variable in present else [name for name in present if name.lower() == variable.lower()]
    if not named:
        some = ", ".join(map(short, present[:20])) + (" and more" if present[20:] else "")
        raise UsageError(f"safe_scores has no variable {variable!r}; it has {some}")
    return named


def _choose_case(reader: Reader, variables: list[str] | None) -> Row:
    """Choose the case to map: the default corpus and embedding, in the last period whose firms have not halved."""
    query = f"""
        WITH scored AS (
            FROM safe_scores s SEMI JOIN (FROM safe_nodes WHERE $firm::VARCHAR IS NULL OR firm = $firm) n
                ON {_same(_CASE)}
            WHERE isfinite(ratio) AND ($variables::VARCHAR[] IS NULL OR list_contains($variables, variable))
        ), sizes AS (
            SELECT corpus, embedding, period, 2 * max(firms) >= lag(max(firms), 1, 0) OVER (
                PARTITION BY corpus, embedding ORDER BY period NULLS LAST) AS is_full
            FROM scored GROUP BY corpus, embedding, period
        ), usual AS (SELECT any_value(corpus) AS corpus, any_value(method) AS method FROM firm_vectors WHERE is_default)
        SELECT s.*, count(*) OVER (PARTITION BY s.corpus, s.embedding, s.period) AS rivals
        FROM scored s JOIN sizes n ON {_same(_GRAPH)}, usual
        ORDER BY s.corpus IS DISTINCT FROM usual.corpus, s.corpus, s.embedding != coalesce(usual.method, $method),
            s.embedding, s.period IS NULL, is_full DESC, s.period DESC, ratio DESC, variable, origin
        LIMIT 1"""
    return reader.row(query, firm=reader.firm, variables=variables, method=FirmsSettings().methods[0])


def _same(columns: tuple[str, ...]) -> str:
    return " AND ".join(f"s.{name} IS NOT DISTINCT FROM n.{name}" for name in columns)


def _why_none(reader: Reader, variables: list[str] | None) -> str:
    if gap := reader.unbuilt(SAFE_SCORES):
        return f"{gap} That is business sections or calls, and `finlake ingest fundamentals`."
    query = """
        SELECT count(ratio) AS scored, min(reason) AS reason FROM safe_scores
        WHERE $variables::VARCHAR[] IS NULL OR list_contains($variables, variable)"""
    scores = reader.row(query, variables=variables)
    if not scores["scored"]:
        return f"SAFE gave no score: {short(scores['reason'], 200)}. `finlake run safe_scores safe_nodes` tries again."
    if reader.firm is None:
        return "The neighbourhoods no longer match the scores. `finlake run safe_scores safe_nodes` renews them."
    return "The company is on no map: that needs its business section or a call, and its value of the variable."


def _nodes(reader: Reader, key: Row, chosen: str) -> list[Row]:
    query = f"""
        SELECT firm, coalesce(name, firm) AS name, value, neighbours, score, firm IS NOT DISTINCT FROM $firm AS is_own,
            p_high < p_low AS is_high, least(1, 2 * least(p_high, p_low)) AS p
        FROM safe_nodes LEFT JOIN (
            SELECT firm, latest_name(name, company, day, doc_id) AS name FROM docs GROUP BY firm
        ) USING (firm)
        WHERE {_IS_CASE} {chosen}"""
    return reader.rows(query, firm=reader.firm, **key)


def _with_coordinates(reader: Reader, case: Row, nodes: list[Row]) -> list[Row]:
    """Add t-SNE coordinates. Vectors are summed from documents, as `firm_vectors` has only years and one corpus.

    A graph of all years is in the newest vintage, and so shows only the firms that have a text of that year.
    """
    from sklearn.manifold import TSNE

    query = f"""
        SELECT firm, list(total::FLOAT ORDER BY axis) AS vector FROM (
            SELECT firm, axis, sum(value) AS total FROM (
                SELECT firm, unnest(vector) AS value, generate_subscripts(vector, 1) AS axis
                FROM firm_embeddings JOIN docs USING (doc_id)
                WHERE corpus = $corpus AND method = $embedding AND firm IN (SELECT unnest($firms)) AND {_IN_PERIOD}
                    AND vintage IS NOT DISTINCT FROM $vintage
            ) GROUP BY firm, axis
        ) GROUP BY firm"""
    by_quarter = bool(reader.rows("FROM safe_scores WHERE period LIKE '%Q%' LIMIT 1"))
    graph = {name: case[name] for name in (*_GRAPH, "vintage")}
    found = reader.rows(query, firms=[node["firm"] for node in nodes], by_quarter=by_quarter, **graph)
    vectors = {row["firm"]: row["vector"] for row in found}
    nodes = sorted((node for node in nodes if node["firm"] in vectors), key=lambda node: node["firm"])
    if len(nodes) <= 3:
        return []
    layout = TSNE(perplexity=min(30, (len(nodes) - 1) / 3), metric="cosine", random_state=0)
    places = layout.fit_transform(np.array([vectors[node["firm"]] for node in nodes]))
    return [node | {"x": float(x), "y": float(y)} for node, (x, y) in zip(nodes, places, strict=True)]


def _significance(node: Row) -> str:
    level = next((level for level in (0.01, 0.05) if node["p"] <= level), None)
    return f"{'high' if node['is_high'] else 'low'}, p ≤ {level}" if level else "neither"


def _map(placed: list[Row], case: Row) -> Figure:
    middle = (min(node["x"] for node in placed) + max(node["x"] for node in placed)) / 2
    rows = [
        {name: node[name] for name in ("x", "y", "is_own")}
        | {"name": short(node["name"], 30), "verdict": _significance(node), "is_right": node["x"] > middle}
        | {"about": charts.hover(f"{short(node['name'])}: {number(node['value'], ',.6g')}")}
        for node in sorted(placed, key=lambda node: (node["is_own"], node["score"]))  # high scores are drawn on top
    ]
    bare, scale = alt.Axis(labels=False, ticks=False, grid=False), alt.Scale(zero=False, nice=False, padding=12)
    base = alt.Chart().encode(
        alt.X("x:Q", title="t-SNE 1, without a unit", axis=bare, scale=scale),
        alt.Y("y:Q", title="t-SNE 2", axis=bare, scale=scale),
    )
    dots = base.mark_circle(size=min(90, max(22, 9000 // len(rows))), opacity=1, stroke="white", strokeWidth=0.5)
    dots = dots.encode(charts.colours("verdict", _COLOURS, rows, columns=3), description="about:N")
    own = base.transform_filter("datum.is_own")
    side: Row = {"align": alt.expr("datum.is_right ? 'right' : 'left'"), "dx": alt.expr("datum.is_right ? -12 : 12")}
    label = own.encode(text="name:N")
    chart = alt.layer(
        dots,
        own.mark_point(size=230, color=charts.INK, strokeWidth=1.5, opacity=1),
        label.mark_text(fontWeight="bold", stroke="white", strokeWidth=3, strokeJoin="round", **side),
        label.mark_text(fontWeight="bold", color=charts.INK, **side),
    )
    caption = (
        "A dot is a firm, and near dots have similar texts; long distances mean little. Its colour says whether the "
        "values of its neighbourhood, not its own alone, are higher or lower than chance."
    )
    if len(rows) < case["firms"]:
        caption += f" A sample of {len(rows):,} of the {case['firms']:,} firms is drawn."
    return Figure(f"Neighbourhoods by {short(case['variable'])}", caption, rows, chart, _HEIGHT)


def _ratios(reader: Reader, key: Row) -> Figure:
    query = f"""
        SELECT variable, origin, ratio, variable = $variable AND origin = $origin AS is_shown,
            count(*) OVER () AS variables, count(*) OVER (PARTITION BY variable) AS origins
        FROM safe_scores WHERE {_IS_GRAPH} AND isfinite(ratio)
        ORDER BY is_shown DESC, ratio DESC, variable, origin LIMIT {_MAX_VARIABLES}"""
    scores = sorted(reader.rows(query, **key), key=lambda row: -row["ratio"])
    rows = [
        {
            "label": charts.ranked(place, row["variable"] + (f" ({row['origin']})" if row["origins"] > 1 else "")),
            "ratio": row["ratio"],
            "colour": charts.INK if row["is_shown"] else charts.GREY,
        }
        for place, row in enumerate(scores)
    ]
    ratio = alt.X("ratio:Q", title="Total score over that of shuffles", axis=alt.Axis(tickCount=5))
    bars = charts.bars(len(rows)).encode(ratio, charts.names(), alt.Color("colour:N", scale=None))
    chance = alt.Chart().transform_sample(1).mark_rule(color=charts.ORANGE, strokeDash=[4, 3]).encode(x=alt.datum(1))
    caption = "The longer the bar, the more the texts reflect the variable. Noise gives about 1, the dashed line."
    if len(rows) < scores[0]["variables"]:
        caption += f" Of {scores[0]['variables']:,} variables, these are the one on the map and the highest."
    return Figure("Enrichment by variable", caption, rows, bars + chance, _HEIGHT)


def _extremes(reader: Reader, key: Row) -> Grid:
    chosen = f"""
        QUALIFY is_own
            OR (p <= 0.05 AND row_number() OVER (PARTITION BY is_high ORDER BY score DESC, firm) <= {_MAX_EXTREMES})
        ORDER BY is_own DESC, is_high DESC, score DESC, firm"""
    rows = [
        (
            short(node["name"]),
            _significance(node),
            number(node["value"], ",.0f" if 1e5 <= abs(node["value"]) < 1e18 else ",.5g"),
            number(node["neighbours"]),
            number(node["score"], ".2f"),
        )
        for node in _nodes(reader, key, chosen)
    ]
    caption = (
        f"{'Up' if reader.firm is None else 'The company, then up'} to {_MAX_EXTREMES} high and {_MAX_EXTREMES} low "
        "ones. The score is −log10 of the two-sided p. By chance alone, about one firm in 20 has p ≤ 0.05."
    )
    columns = ("Firm", "Neighbourhood", "#Own value", "#Firms in it", "#Score")
    return Grid("The most enriched neighbourhoods", caption if rows else "None has p ≤ 0.05.", columns, rows)
