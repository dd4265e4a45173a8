"""A row is every measure of one document that was known when the document was available.

Omissions, peers, text industries and SAFE rest on all filings of a year, later ones included, and so are left out.
"""

import logging
from functools import reduce

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from finlake.jobs.common.companies import firms_of
from finlake.jobs.common.sums import exact_sum
from finlake.jobs.job import Job
from finlake.jobs.tone.scorers import needless_inputs
from finlake.jobs.tone.section_tone import needless_for_tone
from finlake.schemas.features import CATEGORIES, DOCUMENT_CUES, FEATURES, PARTS, SCORERS, SIMILARITIES, TOPICS
from finlake.schemas.firms import FIRM_EMBEDDINGS
from finlake.schemas.market import COMPANIES
from finlake.schemas.non_gaap import NON_GAAP_DELTAS
from finlake.schemas.risks import RISK_CHANGES, RISK_COVERAGE, RISK_PROFILES, RISK_TOPICS
from finlake.schemas.settings import Settings
from finlake.schemas.sources import DOCUMENTS
from finlake.schemas.table import Table
from finlake.schemas.text import SENTENCE_SENTIMENT
from finlake.schemas.tone import DOCUMENT_TONE, SECTION_CHANGES
from finlake.schemas.volatility import EVENTS, PRICE_FEATURES

log = logging.getLogger(__name__)

_TONES = (DOCUMENT_TONE, NON_GAAP_DELTAS, SECTION_CHANGES)
_RISKS = (RISK_TOPICS, RISK_PROFILES, RISK_COVERAGE, RISK_CHANGES)
_FITTED = (*_RISKS, FIRM_EMBEDDINGS)
_MEASURES = (PRICE_FEATURES, DOCUMENT_CUES, *_TONES, *_FITTED)


def features(
    documents: DataFrame, companies: DataFrame, params: str, absent: frozenset[str] = frozenset(), **tables: DataFrame
) -> DataFrame:
    if lacking := [table.name for table in _TONES if table.name in absent]:
        log.info("features has no tone or change until you build %s", ", ".join(lacking))
    if RISK_CHANGES.name in absent:  # or no change would pass for none found
        tables[RISK_COVERAGE.name] = tables[RISK_COVERAGE.name].limit(0)
    firms = firms_of(documents, companies).select("doc_id", "firm", "cik", "ticker", "company", "available_at")
    parts = [
        firms.select("doc_id", "cik", F.col("ticker").alias("listed_ticker"), "company"),
        tables["events"].select("doc_id", "timing", "trading_day", "security_id", "priced_ticker"),
        tables["price_features"],
        tables["document_cues"],
        _tone(tables["document_tone"]),
        _non_gaap(tables["non_gaap_deltas"]),
        _changes(tables["section_changes"]),
        _risks(firms, *(tables[table.name] for table in _RISKS)),
        _embedding_similarity(firms, tables["firm_embeddings"].where(F.col("method") == params)),
    ]
    rows = documents.select("doc_id", "kind", "form", "filed_on", "available_at", "available_basis", "ticker")
    rows = reduce(lambda left, right: left.join(right, "doc_id", "left"), parts, rows)
    return rows.withColumn("ticker", F.coalesce("ticker", "priced_ticker", "listed_ticker")).select(*FEATURES.names)


def _of(value: Column | str, where: Column) -> Column:
    """Over a document's rows: the value of the one that meets the condition, or of the longest if several do."""
    chosen = F.when(where, F.struct(F.coalesce("words", F.lit(0)), F.col(value) if isinstance(value, str) else value))
    return F.max(chosen.cast("struct<words: long, value: double>"))["value"]


def _tone(document_tone: DataFrame) -> DataFrame:
    is_whole = F.col("item").isNull()
    sections = {topic: F.col("topic") == topic for topic in TOPICS} | {part: F.col("item") == part for part in PARTS}
    return document_tone.groupBy("doc_id").agg(
        *(_of(name, is_whole).alias(name) for name in ("tone", "model_tone", "fog", "flesch_kincaid")),
        *(_of(F.try_divide(name, "words"), is_whole).alias(f"{name}_share") for name in CATEGORIES),
        *(
            _of(name, is_chosen).alias(f"{section}_{name}")
            for section, is_chosen in sections.items()
            for name in ("tone", "model_tone")
        ),
    )


def _non_gaap(non_gaap_deltas: DataFrame) -> DataFrame:
    return non_gaap_deltas.groupBy("doc_id").agg(
        F.max(F.try_divide("non_gaap_sentences", "sentences")).alias("non_gaap_share"),
        *(F.max(F.when(F.col("scorer") == name, F.col("delta"))).alias(f"non_gaap_delta_{name}") for name in SCORERS),
    )


def _changes(section_changes: DataFrame) -> DataFrame:
    compared = section_changes.where(F.col("cosine").isNotNull())
    return compared.groupBy("doc_id").agg(
        *(
            F.try_divide(exact_sum(F.col(name) * F.col("words")), F.sum("words")).alias(f"change_{name}")
            for name in SIMILARITIES
        ),
        *(
            _of(name, F.col("topic") == topic).alias(f"{topic}_{name}")
            for topic in TOPICS
            for name in (*SIMILARITIES, "added_tone", "removed_tone")
        ),
    )


def _is_after_cutoff() -> Column:
    """Without a cut-off, a later document would refit the model and change this row."""
    return F.unix_seconds("available_at") >= (F.unix_date("cutoff").cast("long") + 1) * 86_400


def _risks(
    firms: DataFrame, topics: DataFrame, profiles: DataFrame, coverage: DataFrame, changes: DataFrame
) -> DataFrame:
    later = firms.crossJoin(topics.agg(F.max("cutoff").alias("cutoff"))).where(_is_after_cutoff()).select("doc_id")
    reported = profiles.groupBy("doc_id").agg(
        F.count("*").alias("risk_topics"), exact_sum(F.col("share") ** 2).alias("risk_concentration")
    )
    counts = {f"{each}_risk_topics": F.count_if(F.col("change") == each) for each in ("new", "dropped")}
    compared = coverage.where(F.col("previous_id").isNotNull()).select("doc_id").join(changes, "doc_id", "left")
    changed = compared.groupBy("doc_id").agg(*(count.alias(name) for name, count in counts.items()))
    return later.join(reported, "doc_id", "inner").join(changed, "doc_id", "left")


def _embedding_similarity(firms: DataFrame, embeddings: DataFrame) -> DataFrame:
    rows = embeddings.join(firms.where(F.col("available_at").isNotNull()), "doc_id", "inner")
    previous = F.lag("vector").over(Window.partitionBy("firm", "corpus").orderBy("available_at", "doc_id"))
    products = F.zip_with("vector", "previous", lambda now, before: now.cast("double") * before)
    cosine = F.aggregate(products, F.lit(0.0), lambda total, each: total + each)
    safe = rows.withColumn("previous", previous).where(F.col("fingerprint").isNull() | _is_after_cutoff())
    return safe.select("doc_id", cosine.alias("embedding_similarity"))


def _costly(settings: Settings) -> tuple[Table, ...]:
    """Those that need a model."""
    tone = () if SENTENCE_SENTIMENT in needless_for_tone(settings) else (DOCUMENT_TONE, SECTION_CHANGES)
    return (*_FITTED, *tone, *(() if SENTENCE_SENTIMENT in needless_inputs(settings) else (NON_GAAP_DELTAS,)))


JOB = Job(
    FEATURES,
    inputs=(DOCUMENTS, COMPANIES, EVENTS, *_MEASURES),
    unit="table",
    version=1,
    build=features,
    params=lambda settings: settings.firms.methods[0],
    optional=(COMPANIES, *_MEASURES),
    if_built=_costly,
)
