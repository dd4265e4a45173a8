"""Firms near a firm, near a theme, or along the axis between two firms. DuckDB scans their vectors for each."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

import numpy as np

from finlake.errors import FinlakeError, UsageError
from finlake.models.model import Model
from finlake.models.roles import sifi_encoder
from finlake.query.firm_names import firm_named
from finlake.query.sql import Result, duckdb_views
from finlake.schemas.firms import CARRIED_EMBEDDINGS, FIRM_DOCUMENTS, FIRM_EMBEDDINGS, FIRM_VECTORS
from finlake.schemas.market import COMPANIES
from finlake.schemas.settings import FirmsSettings
from finlake.store.paths import local_copy
from finlake.store.tables import Store
from finlake.udfs.drift.groups import Floats
from finlake.udfs.firms.fitted import CLASSIC_METHODS, embedder
from finlake.udfs.firms.nearest import units

_TABLES = (FIRM_VECTORS, FIRM_EMBEDDINGS, FIRM_DOCUMENTS, CARRIED_EMBEDDINGS, COMPANIES)
_NAMES = "cik, ticker, company, year"
_MAX_THEME_CHARACTERS = 10_000
_BY_YEAR = """
    CREATE TEMP VIEW vectors AS FROM firm_vectors
    WHERE {year} IS NOT NULL OR corpus = (SELECT min(corpus) FROM firm_vectors)"""
_AS_OF = """
    CREATE TEMP TABLE vectors AS
    WITH own AS (
        FROM firm_embeddings JOIN (SELECT * EXCLUDE (words, corpus) FROM firm_documents) USING (doc_id)
        WHERE method = $method AND known_at < $end AND corpus = coalesce($corpus, corpus)
        QUALIFY (corpus, -year) = min((corpus, -year)) OVER ()
    ), carried AS (
        SELECT *, source_id AS doc_id FROM carried_embeddings SEMI JOIN own USING (year, corpus, method)
        WHERE available_at < $end
    )
    FROM (FROM own UNION ALL BY NAME FROM carried) WHERE $day - available_at::DATE <= $max_age
    QUALIFY row_number() OVER (PARTITION BY firm ORDER BY available_at DESC, doc_id DESC) = 1"""
"""Each firm's latest text by the end of a day, in the newest vintage that was known by then."""


@dataclass(frozen=True)
class _Firm:
    name: str
    vectors: dict[int | None, list[float]]
    """The firm's vector for each year."""


@lru_cache(maxsize=1)
def _encoder(model: Model) -> Any:
    from finlake.models.encoder import Encoder

    return Encoder(model)


class Firms:
    def __init__(self, store: Store, method: str | None, year: int | None, limit: int) -> None:
        if not store.exists(FIRM_VECTORS):
            raise FinlakeError(f"the lake {store.root} has no firm_vectors yet: run finlake run firm_vectors")
        self._store, self._year, self._limit = store, year, limit
        self._connection = duckdb_views(store, "", also=_TABLES)
        self._connection.execute(_BY_YEAR.format(year="NULL" if year is None else int(year)))
        present = self._rows("SELECT DISTINCT is_default, method FROM firm_vectors ORDER BY 1 DESC, 2")
        if not present:
            raise FinlakeError("the lake has too few business sections or calls to embed: ingest three or more")
        methods = [name for _, name in present]
        self.method = method.lower() if method else methods[0]
        if self.method not in methods:
            raise UsageError(f"the lake has vectors by {', '.join(methods)}; firms.methods adds others")

    def go_back_to(self, day: date, settings: FirmsSettings) -> None:
        """From now on, use only what was known by the end of that day in UTC."""
        if not self._store.exists(CARRIED_EMBEDDINGS):
            raise FinlakeError(
                "a date needs last year's texts by each year's model: run finlake run carried_embeddings"
            )
        end = datetime.combine(day, time(), UTC) + timedelta(days=1)
        self._connection.execute("DROP VIEW vectors")
        self._rows(_AS_OF, method=self.method, day=day, end=end, corpus=settings.corpus, max_age=settings.max_age_days)
        if not self._rows("FROM vectors LIMIT 1"):
            raise FinlakeError(
                f"no recent vector was known on {day}. Those of the lake's first year are known only once it has closed"
            )

    def near_company(self, written: str) -> Result:
        firm = self._find(written)
        year = self._shared_year(firm)
        query = f"""
            SELECT {_NAMES}, list_inner_product(vector, $vector::FLOAT[]) AS similarity FROM vectors
            WHERE method = $method AND year IS NOT DISTINCT FROM $year AND firm != $firm
            ORDER BY similarity DESC, firm LIMIT $limit"""
        result = self._ranked(query, vector=firm.vectors[year], year=year, firm=firm.name)
        if not result.rows:
            raise FinlakeError(f"no other firm has a vector for {year}")
        return result

    def near_theme(self, theme: str) -> Result:
        """Rank firms by similarity to a theme. By default, use each firm's latest vector of the last two years."""
        if not any(map(str.isalpha, theme)) or len(theme) > _MAX_THEME_CHARACTERS:
            raise UsageError(f"a theme needs words, and has {_MAX_THEME_CHARACTERS:,} characters at most")
        latest = """
            SELECT *, coalesce(vintage, 0) AS model_year FROM vectors
            WHERE method = $method AND CASE WHEN $year::INT IS NOT NULL THEN year = $year
                ELSE coalesce(year >= (SELECT max(year) FROM vectors) - 1, true) END
            QUALIFY row_number() OVER (PARTITION BY firm ORDER BY year DESC) = 1"""
        models = self._rows(f"SELECT DISTINCT model_year, corpus FROM ({latest})", method=self.method, year=self._year)
        if not models:
            raise UsageError(f"no firm has a vector for {self._year}")
        themes = {
            year: vector.tolist()
            for year, corpus in models
            if (vector := self._embedded(theme, year, corpus)) is not None
        }
        if not themes:
            raise FinlakeError(f"the method {self.method} knows none of the theme's words; try others")
        query = f"""
            SELECT {_NAMES}, list_inner_product(vector, theme) AS similarity FROM ({latest})
            JOIN (SELECT unnest($years::INT[]) AS model_year, unnest($themes::FLOAT[][]) AS theme) USING (model_year)
            ORDER BY similarity DESC, firm LIMIT $limit"""
        return self._ranked(query, years=list(themes), themes=list(themes.values()), year=self._year)

    def between(self, first: str, second: str) -> Result:
        """List the firms closest to the line through two firms, with positions from 0 (first) to 1 (second)."""
        ends = self._find(first), self._find(second)
        year = self._shared_year(*ends)
        start, end = (np.array(firm.vectors[year]) for firm in ends)
        if not (span := float((end - start) @ (end - start))):
            raise UsageError(f"{first} and {second} have the same vector, so there is no axis between them")
        query = f"""
            FROM (
                SELECT {_NAMES}, (list_inner_product(vector::DOUBLE[], $axis::DOUBLE[]) - $origin) / $span AS position,
                    sqrt(greatest(0, list_distance(vector::DOUBLE[], $start::DOUBLE[]) ** 2 - position ** 2 * $span))
                    AS distance
                FROM vectors WHERE method = $method AND year IS NOT DISTINCT FROM $year
                ORDER BY distance, firm LIMIT $limit + 2
            ) SELECT * REPLACE (round(position, 6) + 0 AS position, round(distance, 6) AS distance) ORDER BY position"""
        geometry = {"axis": (end - start).tolist(), "start": start.tolist(), "origin": float(start @ (end - start))}
        return self._result(query, span=span, year=year, **geometry)

    def _find(self, written: str) -> _Firm:
        rows = "FROM vectors WHERE method = $method"
        if (firm := firm_named(self._connection, rows, written, method=self.method)) is None:
            raise UsageError(
                f"no firm with a vector has the CIK, ticker or name {written}. `finlake ingest companies` adds tickers"
            )
        query = "SELECT year, vector FROM vectors WHERE method = $method AND firm = $firm"
        return _Firm(firm, dict(self._rows(query, method=self.method, firm=firm)))

    def _shared_year(self, *firms: _Firm) -> int | None:
        """Choose a year that all the firms have: by default the latest with at least half the year before's firms."""
        years = sorted(set.intersection(*(set(firm.vectors) for firm in firms)), key=lambda year: year or 0)
        if not years:
            raise UsageError("the two firms have no year in common")
        if self._year not in (None, *years):
            raise UsageError(f"there is no vector for {self._year}; choose from {', '.join(map(str, years))}")
        query = "SELECT year, count(*) FROM vectors WHERE method = $method GROUP BY year"
        sizes = dict(self._rows(query, method=self.method))
        full = [year for year in years if year and 2 * sizes[year] >= max(4, sizes.get(year - 1, 0))]
        return self._year or (full or years)[-1]

    def _embedded(self, theme: str, model_year: int, corpus: str) -> Floats | None:
        """Each vintage has a vector of its own for the theme, unless it knows none of its words."""
        query = """
            SELECT model, model_revision, fingerprint FROM firm_embeddings
            WHERE method = $method AND corpus = $corpus AND coalesce(vintage, 0) = $year LIMIT 1"""
        [(name, revision, fingerprint)] = self._rows(query, method=self.method, corpus=corpus, year=model_year)
        if self.method in CLASSIC_METHODS:
            return embedder(self.method, local_copy(self._store.models / fingerprint)).of_theme(theme)
        tuned = fingerprint and str(local_copy(self._store.models / fingerprint))
        model = sifi_encoder(tuned) if tuned else sifi_encoder(name, revision)
        if not fingerprint and model.revision != revision:
            raise FinlakeError(f"the model {name} has changed: run finlake run firm_vectors")
        encoded = _encoder(replace(model, pooling="first") if self.method == "long" else model).encode([theme])
        if encoded.faults:
            raise FinlakeError(f"the theme has no vector: {encoded.faults[0]}")
        return units(encoded.vectors[0])

    def _ranked(self, query: str, **values: object) -> Result:
        result = self._result(query, **values)
        return Result(["rank", *result.columns], [(rank, *row) for rank, row in enumerate(result.rows, 1)])

    def _result(self, query: str, **values: object) -> Result:
        rows = self._rows(query, method=self.method, limit=self._limit, **values)
        return Result([column[0] for column in self._connection.description], rows)

    def _rows(self, query: str, **values: object) -> list[Any]:
        return self._connection.execute(query, values).fetchall()
