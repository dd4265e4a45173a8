"""A measure by a sentence classifier: each sentence's probabilities, and their means by section and by document."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.errors import FinlakeError, UsageError
from finlake.jobs.common.sums import exact_sum
from finlake.jobs.job import Context, FeatureColumns, Job
from finlake.jobs.measures.scope import Scope, of_whole_documents
from finlake.models.roles import labeller
from finlake.runtime.progress import log
from finlake.schemas.columns import MODEL, MODEL_REVISION, REJECT_REASON
from finlake.schemas.measures import classifier_tables
from finlake.schemas.settings import Settings
from finlake.schemas.table import Column, Table
from finlake.udfs.keywords.spelling import tokens_of

_LONGEST_NAME = 58
"""A column's name may have 63 characters, and may need a number after it."""


def classifier_jobs(name: str, settings: Settings, stored: Mapping[str, Table]) -> tuple[list[Job], FeatureColumns]:
    key, scope, labels = f"measures.{name}", Scope.of(settings.measures[name]), _labels(name, settings, stored)
    sentences, means = classifier_tables(name, labels)
    scored = partial(_probabilities, key, scope, labels, sentences)
    jobs = [
        Job(scored, sentences, "document", inputs=scope.inputs, settings=[key], models=[key]),
        Job(partial(_means, labels, sentences, means), means, "document", inputs=[sentences]),
    ]
    return jobs, of_whole_documents(means, labels)


def label_columns(name: str, labels: Sequence[str]) -> list[Column]:
    """The label "Non-specific FLS" gives `NAME_non_specific_fls`. Labels that come out alike get their number too."""
    spelled = (b" ".join(tokens_of(re.sub(r"^-(?=\d)", "minus ", each))).decode() for each in labels)
    names = ["_".join([name, *(re.findall("[a-z0-9]+", each) or ["label"])])[:_LONGEST_NAME] for each in spelled]
    return [
        Column(
            each if names.count(each) == 1 else f"{each}_{number}",
            "double",
            f"The probability of the label `{label}`: a sentence's, or the mean over the sentences.",
        )
        for number, (each, label) in enumerate(zip(names, labels, strict=True))
    ]


def _labels(name: str, settings: Settings, stored: Mapping[str, Table]) -> list[Column]:
    """A model that is not at hand stops only a run that needs it. Until then, the stored columns stay."""
    own = settings.measures[name]
    try:
        return label_columns(name, labeller(own.model, own.revision, own.precision, f"measures.{name}.model").labels)
    except FinlakeError as error:
        table = stored.get(classifier_tables(name, [])[0].name)
        labels = [each for each in table.columns if each.type == "double"] if table else []
        advice = f"`finlake settings --reset measures.{name}` drops the measure"
        if isinstance(error, UsageError):
            raise
        if settings.run.models and not labels:
            raise FinlakeError(f"{error}. If the lake remembers it, {advice}") from error
        if not labels:
            log.warning(
                "the model %s is not at hand, so the measure %s has no columns yet; %s", own.model, name, advice
            )
        return labels


def _probabilities(
    key: str, scope: Scope, labels: Sequence[Column], table: Table, /, context: Context, **tables: DataFrame
) -> DataFrame:
    values = {each.name: F.col("vector")[number].cast("double") for number, each in enumerate(labels)}
    return context.encode(key, scope.sentences(tables)).withColumns(values).select(*table.names, REJECT_REASON.name)


def _means(
    labels: Sequence[Column], sentences: Table, table: Table, /, context: Context, **tables: DataFrame
) -> DataFrame:
    rows = tables[sentences.name]
    as_whole = rows.withColumns(dict.fromkeys(("item", "topic"), F.lit(None).cast("string")))
    groups = as_whole.union(rows.where(F.col("item").isNotNull())).groupBy(
        "doc_id", "item", "topic", MODEL.name, MODEL_REVISION.name
    )
    means = ((exact_sum(F.col(each.name)) / F.count("*")).alias(each.name) for each in labels)
    return groups.agg(F.count("*").alias("sentences"), *means).select(*table.names)
