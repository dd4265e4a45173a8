"""A row is one of the FinSim systems for ranking a term's classes, as fitted for one year's prospectuses.

The classes come from users' labels. The word vectors, acronyms and examples come from the years before.
"""

from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row
from finlake.jobs.common.fitting import Fitted, model_rows
from finlake.jobs.common.vintages import fit_vintage, window
from finlake.jobs.common.years import year_of
from finlake.jobs.job import Context, job, optional
from finlake.jobs.terms.term_training import LEAST_TERMS, Trainer
from finlake.runtime.progress import log
from finlake.schemas.terms import TERM_METHODS, TERM_MODELS

_WINDOW_YEARS = 3
_MAX_TERMS = 5000
_MAX_SENTENCES = 30_000
_MAX_GLOSSARY_ROWS = 200_000
_MODELS = ("terms", "terms.bert")


@job(
    TERM_MODELS,
    inputs=[
        *("term_labels", optional("glossary")),
        *(window(name, _WINDOW_YEARS) for name in ("documents", "sentences", "term_mentions")),
    ],
    unit="vintage",
    whole_if="terms.cutoff",
    settings=["terms"],
    models=_MODELS,
)
def term_models(
    term_labels: DataFrame,
    glossary: DataFrame,
    documents: DataFrame,
    sentences: DataFrame,
    term_mentions: DataFrame,
    context: Context,
) -> DataFrame:
    def fit(known: DataFrame) -> Fitted | None:
        texts, mentions = (rows.join(known, "doc_id", "left_semi") for rows in (sentences, term_mentions))
        return _fitted(context, term_labels, glossary, *_mined(texts, mentions))

    texts = documents.where(F.col("kind") == "prospectus").select("doc_id", "available_at", year_of())
    found = fit_vintage(texts, fit, context.year, context.settings.terms.cutoff, _WINDOW_YEARS)
    return model_rows(context, TERM_MODELS, [(found.model, _methods(context, found.model, found.row))] if found else [])


@job(
    TERM_METHODS,
    inputs=["term_labels", optional("glossary"), optional("term_models")],
    unit="table",
    settings=["terms"],
    models=_MODELS,
)
def term_methods(term_labels: DataFrame, glossary: DataFrame, term_models: DataFrame, context: Context) -> DataFrame:
    """The newest vintage. A lake without prospectuses has none, and gets a model of the labels and the glossary."""
    if newest := term_models.orderBy(F.desc_nulls_last("vintage")).first():
        return term_models.where(F.col("vintage").eqNullSafe(F.lit(newest.vintage)))
    if not (fitted := _fitted(context, term_labels, glossary)):
        log.warning("no term classes: training needs %s labelled terms, of two classes or more", LEAST_TERMS)
    return model_rows(context, TERM_METHODS, [(fitted, _methods(context, fitted, {}))] if fitted else [])


def _fitted(context: Context, term_labels: DataFrame, glossary: DataFrame, *mined: DataFrame) -> Fitted | None:
    given = (
        _sample_triples(term_labels, "term", F.lit("label"), "label", _MAX_TERMS),
        _sample_triples(glossary, "concept", F.col("relation"), "value", _MAX_GLOSSARY_ROWS),
    )
    trainer = Trainer(context.models["terms"], context.models["terms.bert"], context.settings.terms.seed)
    return context.fit(trainer, reduce(DataFrame.union, (*given, *mined)))


def _mined(sentences: DataFrame, mentions: DataFrame) -> list[DataFrame]:
    acronyms = mentions.where("is_acronym").groupBy("text").agg(F.mode("term", deterministic=True).alias("term"))
    return [
        _sample_triples(acronyms, "text", F.lit("acronym"), "term", _MAX_TERMS),
        _sample_triples(mentions, "term", F.lit("example"), "hypernym", _MAX_TERMS),
        _sample_triples(sentences.withColumn("nothing", F.lit("")), "nothing", F.lit("text"), "text", _MAX_SENTENCES),
    ]


def _methods(context: Context, fitted: Fitted, shared: Row) -> list[Row]:
    model, default = context.models["terms"], context.settings.terms.default
    shared = shared | {"model": model.name, "model_revision": model.revision}
    return [each | shared | {"is_default": each["method"] == default} for each in fitted.summary["methods"]]


def _sample_triples(rows: DataFrame, subject: str, relation: Column, value: str, count: int) -> DataFrame:
    rows = rows.select(F.col(subject).alias("subject"), relation.alias("relation"), F.col(value).alias("value"))
    return rows.dropna().distinct().orderBy(F.xxhash64("subject"), F.xxhash64("value"), *rows.columns).limit(count)
