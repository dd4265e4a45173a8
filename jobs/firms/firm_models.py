"""A row is one model for a year's texts of a corpus, fitted on each firm's latest text before that year."""

from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from finlake.errors import UsageError
from finlake.jobs.common.arrow import Row
from finlake.jobs.common.companies import firms_of, rows_of_firms
from finlake.jobs.common.fitting import Fitted, Trainer, is_available_by, model_rows, rows_of
from finlake.jobs.common.vintages import fit_vintage, window
from finlake.jobs.common.years import closing_of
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

_WINDOW_YEARS = 3
_LEAST_TEXTS, _ENOUGH_TEXTS, _MAX_TEXTS = 5, 100, 5000
"""A past with fewer than the least calls for a warm-up. Firms' older texts are added only to make up enough."""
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
    inputs=[
        *(window(name, _WINDOW_YEARS) for name in ("documents", "sections", "firm_documents")),
        "firm_corpora",
        optional("companies", when="firms.methods=tuned"),
        window("prices", 1 + _PRICE_MONTHS // 12, "optional", when="firms.methods=tuned"),
    ],
    unit="vintage",
    whole_if="firms.cutoff",
    version=2,
    settings=[f"firms.{key}" for key in ("methods", "cutoff", "dimensions", "doc2vec_epochs", "tuned.epochs", "seed")],
    models=[Use("firms.tuned", when="firms.methods=tuned")],
    on_request=OnRequest(),
)
def firm_models(
    documents: DataFrame,
    sections: DataFrame,
    firm_documents: DataFrame,
    firm_corpora: DataFrame,
    companies: DataFrame,
    prices: DataFrame,
    context: Context,
) -> DataFrame:
    settings, trainers, texts = context.settings.firms, _trainers(context), firm_texts(documents, sections)
    corpora = sorted({row.corpus for row in firm_corpora.select("corpus").collect()})
    if corpora and trainers and settings.cutoff and firm_documents.where(is_available_by(settings.cutoff)).isEmpty():
        raise UsageError(
            f"no business section or call was available by firms.cutoff, {settings.cutoff}; set a later date"
        )

    def fit(method: str, known: DataFrame) -> Fitted | None:
        sample = _sample(known, settings.seed).join(texts.drop("corpus"), "doc_id", "inner")
        if method == "tuned":
            return context.fit(trainers[method], _with_targets(sample, documents, companies, prices, settings))
        return context.fit(trainers[method], sample.select("doc_id", "firm", "text", "risks"))

    models, unfitted = [], list[Row]()
    for corpus, method in product(corpora, trainers):
        own, fit_one = firm_documents.where(F.col("corpus") == corpus), partial(fit, method)
        if found := fit_vintage(own, fit_one, context.year, settings.cutoff, _WINDOW_YEARS, _LEAST_TEXTS):
            models.append((found.model, [found.row | {"corpus": corpus, "method": method}]))
        else:
            needs = _TUNING_NEEDS if method == "tuned" else "three texts that share words"
            which = " by firms.cutoff" if settings.cutoff else f" for {context.year or 'the undated'}"
            log.warning("%s texts get no %s vectors, as fitting%s needs %s", corpus, method, which, needs)
            # Without a row that is yet to be known, the year's further texts would not bring another try.
            facts = {"vintage": context.year, "known_at": closing_of(context.year), "corpus": corpus, "method": method}
            unfitted += [facts] * bool(context.year)
    return model_rows(context, FIRM_MODELS, models).union(rows_of(context, FIRM_MODELS, unfitted))


def _sample(known: DataFrame, seed: int) -> DataFrame:
    """`turn` is 1 for a firm's latest text."""
    turn = F.row_number().over(Window.partitionBy("firm").orderBy(F.desc("available_at"), "doc_id"))
    ranked = known.select("doc_id", "firm", "year", turn.alias("turn"))
    drawn = ranked.orderBy("turn", F.xxhash64("doc_id", F.lit(seed)), "doc_id")
    return drawn.limit(_MAX_TEXTS).where("turn = 1").union(drawn.limit(_ENOUGH_TEXTS).where("turn > 1"))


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


def _with_targets(
    sample: DataFrame, documents: DataFrame, companies: DataFrame, prices: DataFrame, settings: FirmsSettings
) -> DataFrame:
    """Each firm's latest text, with its sector and returns. SIC divisions serve only if the user gave no sectors."""
    [(last_year,)] = sample.agg(F.max("year")).collect()
    returns = monthly_returns(prices, _PRICE_MONTHS, settings.cutoff or (last_year and date(last_year, 12, 31)))
    latest = sample.where("turn = 1").select("doc_id", opening().alias("text"))
    firms = latest.join(firms_of(documents, companies), "doc_id", "inner")
    longest = F.max(F.struct(F.size("returns"), "security_id", "returns")).alias("best")
    priced = rows_of_firms(firms, returns).groupBy("doc_id").agg(longest)
    sector = _division() if companies.where(F.col("sector").isNotNull()).isEmpty() else F.col("sector")
    return firms.join(priced, "doc_id", "left").select("doc_id", "text", sector.alias("sector"), "best.returns")


def _division() -> Column:
    code = F.col("sic").cast("int")
    return F.coalesce(*(F.when(code.between(first, last), name) for name, (first, last) in DIVISIONS.items()))
