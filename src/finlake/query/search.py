"""BM25 search over sections, in DuckDB. It scans the text that passes the filters, so there is no index to update."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from finlake.errors import FinlakeError
from finlake.query.sql import Result, duckdb_views
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.text import SECTIONS
from finlake.store.tables import Store
from finlake.udfs.text.passages import best_passage, term_patterns

K1, B = 1.2, 0.75

_COLUMNS = ("score", "company", "form", "filed_on", "item", "doc_id", "passage")


@dataclass(frozen=True)
class Search:
    words: str
    items: Sequence[str] = ()
    """Item numbers or topics."""
    weights: Mapping[str, float] = field(default_factory=dict)
    companies: Sequence[str] = ()
    """CIKs, tickers, or parts of names."""
    since: date | None = None
    until: date | None = None
    limit: int = 10


def search(store: Store, request: Search) -> Result:
    if not store.exists(SECTIONS):
        raise FinlakeError(f"the lake {store.root} has no sections yet: run finlake run sections")
    patterns = term_patterns(request.words)
    connection = duckdb_views(store, "", also=(DOCUMENTS, SECTIONS))
    ranked = connection.execute(
        _ranking(len(patterns)),
        {
            **{f"p{n}": pattern for n, pattern in enumerate(patterns)},
            "items": [item.lower() for item in request.items],
            "weighted": [item.lower() for item in request.weights],
            "weights": list(request.weights.values()),
            "companies": [company.lower() for company in request.companies],
            "since": request.since,
            "until": request.until,
            "limit": request.limit,
        },
    ).fetchall()
    texts = connection.execute(
        "SELECT doc_id, item, text FROM sections WHERE is_preferred AND doc_id IN (SELECT unnest($ids::VARCHAR[]))"
        " AND item IN (SELECT unnest($items::VARCHAR[]))",
        {"ids": [row[5] for row in ranked], "items": [row[4] for row in ranked]},
    ).fetchall()
    by_key = {(doc_id, item): text for doc_id, item, text in texts}
    return Result(_COLUMNS, [(*row, best_passage(by_key[row[5], row[4]], patterns)) for row in ranked])


def _ranking(terms: int) -> str:
    """Build the BM25 query. Lengths are in characters, not words, since BM25 uses only their ratio to the mean."""
    each = range(terms)
    counts = ", ".join(f"len(regexp_extract_all(body, $p{n})) AS c{n}" for n in each)
    idfs = ", ".join(
        f"ln(1 + (count(*) - count_if(c{n} > 0) + 0.5) / (count_if(c{n} > 0) + 0.5)) AS idf{n}" for n in each
    )
    bm25 = " + ".join(f"idf{n} * c{n} * {K1 + 1} / (c{n} + {K1} * ({1 - B} + {B} * size / mean_size))" for n in each)
    return f"""
        WITH chosen AS (
            SELECT doc_id, company, form, filed_on FROM documents
            WHERE ($since::DATE IS NULL OR coalesce(filed_on, make_date(filing_year, 1, 1)) >= $since)
              AND ($until::DATE IS NULL OR coalesce(filed_on, make_date(filing_year, 12, 31)) <= $until)
              AND (len($companies::VARCHAR[]) = 0 OR EXISTS (
                  FROM unnest($companies::VARCHAR[]) named(name)
                  WHERE TRY_CAST(name AS BIGINT) = cik OR name = lower(ticker)
                     OR contains(' ' || lower(company), ' ' || name)))
        ), counted AS MATERIALIZED (
            SELECT * EXCLUDE (body), length(body) AS size, {counts}
            FROM (
                SELECT chosen.*, item, topic, lower(text) AS body FROM sections JOIN chosen USING (doc_id)
                WHERE is_preferred AND text IS NOT NULL
                  AND (len($items::VARCHAR[]) = 0 OR list_has_any($items::VARCHAR[], [lower(item), topic]))
            )
        ), corpus AS (SELECT avg(size) AS mean_size, {idfs} FROM counted)
        SELECT ({bm25}) * coalesce(
                   ($weights::DOUBLE[])[list_position($weighted::VARCHAR[], lower(item))],
                   ($weights::DOUBLE[])[list_position($weighted::VARCHAR[], topic)], 1) AS score,
               company, form, filed_on, item, doc_id
        FROM counted, corpus WHERE score > 0 ORDER BY score DESC, doc_id, item LIMIT $limit
    """
