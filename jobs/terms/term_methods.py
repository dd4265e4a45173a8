"""A row is one of the FinSim systems for ranking a term's classes, fitted on users' labels and cross-validated."""

from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.fitting import is_available_by, model_rows
from finlake.jobs.job import Context, job, optional
from finlake.jobs.terms.term_training import LEAST_TERMS, Trainer
from finlake.runtime.progress import log
from finlake.schemas.terms import TERM_METHODS

_MAX_TERMS = 5000
_MAX_SENTENCES = 30_000
_MAX_GLOSSARY_ROWS = 200_000


@job(
    TERM_METHODS,
    inputs=[
        "term_labels",
        optional("glossary"),
        optional("documents"),
        optional("sentences"),
        optional("term_mentions"),
    ],
    unit="table",
    version=2,
    settings=["terms"],
    models=["terms", "terms.bert"],
)
def term_methods(
    term_labels: DataFrame,
    glossary: DataFrame,
    documents: DataFrame,
    sentences: DataFrame,
    term_mentions: DataFrame,
    context: Context,
) -> DataFrame:
    settings, model = context.settings.terms, context.models["terms"]
    known = documents.where((F.col("kind") == "prospectus") & is_available_by(settings.cutoff))
    texts, mentions = (rows.join(known, "doc_id", "left_semi") for rows in (sentences, term_mentions))
    acronyms = mentions.where("is_acronym").groupBy("text").agg(F.mode("term", deterministic=True).alias("term"))
    parts = [
        _sample_triples(term_labels, "term", F.lit("label"), "label", _MAX_TERMS),
        _sample_triples(glossary, "concept", F.col("relation"), "value", _MAX_GLOSSARY_ROWS),
        _sample_triples(acronyms, "text", F.lit("acronym"), "term", _MAX_TERMS),
        _sample_triples(mentions, "term", F.lit("example"), "hypernym", _MAX_TERMS),
        _sample_triples(texts.withColumn("nothing", F.lit("")), "nothing", F.lit("text"), "text", _MAX_SENTENCES),
    ]
    rows = reduce(DataFrame.union, parts).withColumn("known_at", F.lit(None).cast("timestamp"))
    if not (fitted := context.fit(Trainer(model, context.models["terms.bert"], settings.seed), rows)):
        log.warning("no term classes: training needs %s labelled terms, of two classes or more", LEAST_TERMS)
    shared = {"model": model.name, "model_revision": model.revision, "cutoff": settings.cutoff}
    methods = fitted.summary["methods"] if fitted else []
    own = [each | shared | {"is_default": each["method"] == settings.default} for each in methods]
    return model_rows(context, TERM_METHODS, [(fitted, own)])


def _sample_triples(rows: DataFrame, subject: str, relation: Column, value: str, count: int) -> DataFrame:
    rows = rows.select(F.col(subject).alias("subject"), relation.alias("relation"), F.col(value).alias("value"))
    return rows.dropna().distinct().orderBy(F.xxhash64("subject"), F.xxhash64("value"), *rows.columns).limit(count)
