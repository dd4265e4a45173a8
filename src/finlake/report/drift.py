"""One word whose use differs between years or other groups: its clusters, with sentences from each."""

import shlex

import altair as alt

from finlake.errors import UsageError
from finlake.report import charts
from finlake.report.parts import Card, Figure, Quote, Row, Section, counted, first, model_of, short
from finlake.report.reader import Reader
from finlake.runtime.progress import printable
from finlake.schemas.drift import WORD_CLUSTERS, WORD_DRIFT, WORD_DRIFT_GROUPS, WORD_USES

TABLES = (WORD_DRIFT, WORD_DRIFT_GROUPS, WORD_CLUSTERS, WORD_USES)

_MAX_CLUSTERS = len(charts.PALETTE)
_COLOURS = {str(n): colour for n, colour in enumerate(charts.PALETTE, 1)} | {"others": charts.GREY}
_MAX_WORDS, _MAX_GROUPS, _MAX_QUOTES, _CONTEXT_CHARACTERS = 10, 10, 2, 150
_MEMBERS = """
    SELECT word, cluster, unnest(members, recursive := true), generate_subscripts(members, 1) AS place
    FROM word_clusters WHERE word = $word"""


def section(reader: Reader, word: str | None) -> Section:
    found = Section("Word drift", TABLES)
    word = None if word is None else short(word, 200).lower()
    command = f"`finlake --set {shlex.quote('word_drift.words=' + (word or 'WORD,WORD'))} run word_drift`"
    if gap := reader.unbuilt(WORD_DRIFT):
        return found.lacking(f"{gap} For chosen words only, which is far quicker: {command}.")
    chosen = _choose_word(reader, word)
    if not chosen and word is not None:
        best = reader.rows("SELECT word FROM word_drift GROUP BY word ORDER BY min(rank), word LIMIT 8")
        some = ", ".join(short(row["word"]) for row in best)
        raise UsageError(f"word_drift has no word {word!r}; it has, among others, {some}. {command} studies it")
    word, dimension = chosen["word"], short(chosen["dimension"])
    found.title, found.models = f"Word drift: “{short(word)}”", [model_of(chosen)]
    measures = {"q-value {:.2g}": chosen["q_value"], "Jensen-Shannon divergence {:.2f} bits": chosen["jsd"]}
    known = ", ".join(form.format(value) for form, value in measures.items() if value is not None)
    found.lead = (
        f"The word's uses are sampled and clustered by their context. By {dimension}, it ranks {chosen['rank']:,} of "
        f"{counted(chosen['words'], 'word')} in how much its use differs{known and f' ({known})'}. "
        "`--word` shows another."
    )
    found.figures += _shares(reader, chosen)
    clusters = _clusters(reader, word)
    if not clusters:
        found.gaps.append(f"The word is not among those that vary most, so it has no clusters. {command} clusters it.")
    elif reader.firm is not None and not any(cluster["own_uses"] for cluster in clusters):
        found.gaps.append("The word's sample has no sentence of this company. The examples are other companies'.")
    elif reader.firm is not None:
        found.figures.append(_against_lake(clusters))
    if len(found.figures) < 2:
        found.figures += _ranking(reader, chosen)
    found.cards = [_card(reader, word, cluster) for cluster in clusters[:_MAX_CLUSTERS]]
    found.cards_caption = (
        f"The {_MAX_CLUSTERS} largest of {len(clusters)} clusters" if len(clusters) > _MAX_CLUSTERS else "Each cluster"
    ) + f", with the sentences nearest to its centre{'' if reader.firm is None else ', those of the company first'}."
    return found


def _choose_word(reader: Reader, word: str | None) -> Row:
    """Prefer a clustered word, then one in the company's `own` documents and most unlike others', then by year."""
    query = """
        WITH used AS (SELECT DISTINCT word FROM word_uses SEMI JOIN own USING (doc_id)), ranks AS (
            SELECT word, min(rank) AS own_rank FROM word_drift_groups
            WHERE $firm::VARCHAR IS NOT NULL AND dimension = 'company' AND group_name IN (SELECT stated_firm FROM own)
            GROUP BY word)
        FROM (SELECT *, count(*) OVER (PARTITION BY dimension) AS words FROM word_drift) LEFT JOIN ranks USING (word)
        WHERE $word::VARCHAR IS NULL OR word = $word
        ORDER BY jsd IS NULL, word NOT IN (FROM used), own_rank NULLS LAST, dimension != 'year', rank, dimension
        LIMIT 1"""
    return reader.row(query, word=word, firm=reader.firm)


def _shares(reader: Reader, chosen: Row) -> list[Figure]:
    query = """
        SELECT group_name, uses, cluster_shares, count(*) OVER () AS groups, TRY_CAST(group_name AS INT) AS year,
            coalesce(name, group_name) AS name
        FROM word_drift_groups LEFT JOIN (
            SELECT stated_firm, latest_name(name, company, day, doc_id) AS name FROM docs GROUP BY 1
        ) ON dimension = 'company' AND stated_firm = group_name
        WHERE word = $word AND dimension = $dimension AND cluster_shares IS NOT NULL
        ORDER BY departure DESC, group_name LIMIT 100"""
    groups = reader.rows(query, word=chosen["word"], dimension=chosen["dimension"])
    if not groups:
        return []
    # An attribute named `year` replaces the filing year, and may hold anything.
    is_time = chosen["dimension"] == "year" and all(str(each["year"]) == each["group_name"] for each in groups)
    is_time = is_time and max(each["year"] for each in groups) - min(each["year"] for each in groups) < 100
    groups = groups if is_time else groups[:_MAX_GROUPS]
    rows = [
        row | {"year": group["year"], "label": charts.ranked(place, group["name"])}
        for place, group in enumerate(groups)
        for row in _merge_small_clusters(group["cluster_shares"])
    ]
    least = min(each["uses"] for each in groups)
    caption = f"A bar divides its group's uses, {least:,} or more, among the clusters below."
    if len(groups) < groups[0]["groups"]:
        caption += f" These are the {len(groups)} of {groups[0]['groups']:,} groups that stand furthest apart."
    title = f"Clusters by {short(chosen['dimension'])}{'' if reader.firm is None else ', in the whole lake'}"
    return [Figure(title, caption, rows, _stacked(rows, is_time))]


def _merge_small_clusters(shares: list[float]) -> list[Row]:
    rows = [{"cluster": str(n), "share": share} for n, share in enumerate(shares[:_MAX_CLUSTERS], 1)]
    return [*rows, {"cluster": "others", "share": sum(shares[_MAX_CLUSTERS:])}] if shares[_MAX_CLUSTERS:] else rows


def _stacked(rows: list[Row], is_time: bool) -> alt.Chart:
    share = (alt.Y if is_time else alt.X)("share:Q", title="Share of the word's uses")
    legend = alt.Legend(title="Cluster", titleOrient="left", titleFontWeight="normal")
    chart: alt.Chart = alt.Chart().mark_bar() if is_time else charts.bars(len({row["label"] for row in rows}))
    return chart.encode(
        share.axis(format="%", tickCount=5).scale(domain=[0, 1]),
        charts.years(rows, "Year") if is_time else charts.names(),
        charts.colours("cluster", _COLOURS, rows).legend(legend),
        alt.Order("cluster:N"),
    )


def _clusters(reader: Reader, word: str) -> list[Row]:
    query = f"""
        SELECT cluster, uses, share, keywords, coalesce(own_uses, 0) AS own_uses FROM word_clusters LEFT JOIN (
            SELECT cluster, count(*) AS own_uses FROM ({_MEMBERS}) SEMI JOIN own USING (doc_id) GROUP BY cluster
        ) USING (cluster) WHERE word = $word ORDER BY cluster"""
    return reader.rows(query, word=word)


def _against_lake(clusters: list[Row]) -> Figure:
    rows = []
    for place, (label, column) in enumerate([("The company", "own_uses"), ("Whole sample", "uses")]):
        total = sum(cluster[column] for cluster in clusters)
        shares = _merge_small_clusters([cluster[column] / total for cluster in clusters])
        rows += [row | {"label": charts.ranked(place, f"{label} ({total:,})")} for row in shares]
    caption = "The number of sampled uses is in brackets. With few of them, a difference may well be chance."
    return Figure("The company beside the lake", caption, rows, _stacked(rows, False))


def _ranking(reader: Reader, chosen: Row) -> list[Figure]:
    query = "SELECT word, score FROM word_drift WHERE dimension = $dimension AND isfinite(score) ORDER BY rank"
    words = reader.rows(f"{query} LIMIT {_MAX_WORDS}", dimension=chosen["dimension"])
    rows = [
        {
            "label": charts.ranked(place, row["word"]),
            "score": row["score"],
            "colour": charts.INK if row["word"] == chosen["word"] else charts.GREY,
        }
        for place, row in enumerate(words)
    ]
    score = alt.X("score:Q", title="Drift score", axis=alt.Axis(tickCount=5))
    chart = charts.bars(len(rows)).encode(score, charts.names(), alt.Color("colour:N", scale=None))
    caption = f"{first(len(rows), chosen['words'], 'word')}. Scores have no unit, and compare only within one run."
    title = f"Words that differ most by {short(chosen['dimension'])}"
    return [Figure(title, caption, rows, chart)] if len(rows) > 1 else []


def _card(reader: Reader, word: str, cluster: Row) -> Card:
    query = f"""
        SELECT text, start_offset - sentence_offset AS start, end_offset - sentence_offset AS stop, name, year
        FROM ({_MEMBERS} AND cluster = $cluster) JOIN word_uses USING (word, doc_id, start_offset)
            JOIN docs USING (doc_id)
        QUALIFY row_number() OVER (PARTITION BY text ORDER BY firm IS DISTINCT FROM $firm, place) = 1
        ORDER BY firm IS DISTINCT FROM $firm, place LIMIT {_MAX_QUOTES}"""
    uses = reader.rows(query, word=word, cluster=cluster["cluster"], firm=reader.firm)
    title = f"Cluster {cluster['cluster']}: {cluster['share']:.0%} of uses"
    keywords = short(", ".join(cluster["keywords"][:6]), 120)
    return Card(title, keywords, list(map(_quote, uses)), _COLOURS.get(str(cluster["cluster"])))


def _quote(use: Row) -> Quote:
    """Quote one use of the word. A long sentence is cut on both sides, so that the word stays in view."""
    text, start, stop = printable(use["text"]), use["start"], use["stop"]
    before, word, after = text[:start], text[start:stop], text[stop:]
    if len(before) > _CONTEXT_CHARACTERS:
        before = "…" + before[-_CONTEXT_CHARACTERS:].split(" ", 1)[-1]
    if len(after) > _CONTEXT_CHARACTERS:
        after = after[:_CONTEXT_CHARACTERS].rsplit(" ", 1)[0] + "…"
    return Quote(f"{short(use['name'])}, {use['year'] or 'undated'}", before, short(word, 200), after)
