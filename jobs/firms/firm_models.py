"""A row is one model fitted to a corpus, on a sample of its texts that is spread evenly over the firms."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.common.companies import rows_of_firms
from finlake.jobs.common.fitting import Trainer, is_available_by, model_rows, spread_over_firms
from finlake.jobs.firms.firm_texts import firm_texts, opening
from finlake.jobs.firms.returns import monthly_returns
from finlake.jobs.job import Context, OnRequest, Use, job, optional
from finlake.models.model import Model
from finlake.runtime.progress import log
from finlake.schemas.firms import FIRM_MODELS
from finlake.schemas.settings import FirmsSettings
from finlake.udfs.edgar.sic import DIVISIONS
from finlake.udfs.firms.doc2vec import Doc2VecTrainer
from finlake.udfs.firms.lsa import LsaTrainer

_MAX_TEXTS = 5000
_PRICE_MONTHS = 60
_TUNING_NEEDS = "8 firms, in two sectors or with a year of prices: see `finlake ingest companies` and `ingest prices`"


@dataclass(frozen=True)
class Tuner:
    STORED_NAME = "Tuner"

    model: Model
    epochs: int
    seed: int

    def __call__(self, rows: pa.Table, folder: Path) -> dict[str, Any] | None:
        from finlake.models.tuning import Firm, tune

        firms = [
            Firm(row["text"], row["sector"], {each["month"]: each["value"] for each in row["returns"] or ()})
            for row in rows.sort_by("doc_id").to_pylist()
        ]
        useful = [firm for firm in firms if firm.sector or firm.returns]
        return tune(self.model, useful, self.epochs, self.seed, folder)


@job(
    FIRM_MODELS,
    inputs=["documents", "sections", optional("companies"), optional("prices", when="firms.methods=tuned")],
    unit="table",
    settings=[
        "firms.methods",
        "firms.cutoff",
        "firms.dimensions",
        "firms.doc2vec_epochs",
        "firms.tuned.epochs",
        "firms.seed",
    ],
    models=[Use("firms.tuned", when="firms.methods=tuned")],
    on_request=OnRequest(),
)
def firm_models(
    documents: DataFrame, sections: DataFrame, companies: DataFrame, prices: DataFrame, context: Context
) -> DataFrame:
    settings, trainers = context.settings.firms, _trainers(context)
    texts, is_early = firm_texts(documents, sections, companies), is_available_by(settings.cutoff)
    corpora = {row[0]: row[1] for row in texts.groupBy("corpus").agg(F.bool_or(is_early)).collect()}
    if not corpora:
        log.warning("there is nothing to embed: the lake has no business section, such as Item 1, and no call")
    elif trainers and not any(corpora.values()):
        raise UsageError(
            f"no business section or call was available by firms.cutoff, {settings.cutoff}; set a later date"
        )
    models = []
    for corpus in sorted(corpora):
        own = texts.where(is_early & (F.col("corpus") == corpus))
        sample = spread_over_firms(own, _MAX_TEXTS, settings.seed)
        plain = sample.select("doc_id", "firm", "text", "risks", F.col("available_at").alias("known_at"))
        for method, trainer in trainers.items():
            rows = _with_targets(own, companies, prices, settings) if method == "tuned" else plain
            if not (fitted := context.fit(trainer, rows)):
                needs = _TUNING_NEEDS if method == "tuned" else "three texts that share words"
                early = " by firms.cutoff" if settings.cutoff else ""
                log.warning("%s texts get no %s vectors, as fitting%s needs %s", corpus, method, early, needs)
            models.append((fitted, [{"corpus": corpus, "method": method, "cutoff": settings.cutoff}]))
    return model_rows(context, FIRM_MODELS, models)


def _trainers(context: Context) -> dict[str, Trainer]:
    settings, trainers = context.settings.firms, dict[str, Trainer]()
    for method in sorted(settings.methods):
        if method in ("blend", "lsa"):
            trainers[method] = LsaTrainer(method == "blend", settings.dimensions)
        elif method == "doc2vec":
            trainers[method] = Doc2VecTrainer(settings.dimensions, settings.doc2vec_epochs, settings.seed)
        elif method == "tuned":
            base = replace(context.models["firms.tuned"], precision="float32")
            trainers[method] = Tuner(base, settings.tuned.epochs, settings.seed)
    return trainers


def _with_targets(texts: DataFrame, companies: DataFrame, prices: DataFrame, settings: FirmsSettings) -> DataFrame:
    """Each firm's latest text, with its sector and returns. SIC divisions serve only if the user gave no sectors."""
    newest = F.row_number().over(Window.partitionBy("firm").orderBy(F.desc("available_at"), "doc_id"))
    latest = texts.withColumn("text", opening()).drop("risks").withColumn("rank", newest).where("rank = 1")
    firms = spread_over_firms(latest, _MAX_TEXTS, settings.seed)
    longest = F.max(F.struct(F.size("returns"), "security_id", "returns", "last_day")).alias("best")
    returns = monthly_returns(prices, _PRICE_MONTHS, settings.cutoff)
    priced = rows_of_firms(firms, returns).groupBy("doc_id").agg(longest)
    sector = _division() if companies.where(F.col("sector").isNotNull()).isEmpty() else F.col("sector")
    priced_at = F.timestamp_seconds((F.unix_date("best.last_day").cast("long") + 1) * 86_400 - 1)
    known_at = F.when(F.col("available_at").isNotNull(), F.greatest("available_at", priced_at))
    return firms.join(priced, "doc_id", "left").select(
        "doc_id", "text", sector.alias("sector"), "best.returns", known_at.alias("known_at")
    )


def _division() -> Column:
    code = F.col("sic").cast("int")
    return F.coalesce(*(F.when(code.between(first, last), name) for name, (first, last) in DIVISIONS.items()))
