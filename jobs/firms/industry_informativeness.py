"""A row is the variation of one variable across industries, by which the SIFI study compares schemes.

Each year, the firms with a SIC code and a value are clustered into as many industries as they have three-digit codes.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.arrow import Row, per_group
from finlake.jobs.common.companies import firms_of
from finlake.jobs.common.encoding import matrix
from finlake.jobs.common.fitting import last_known_of
from finlake.jobs.firms.cross_sections import recent
from finlake.jobs.firms.variables import document_values, tell_of_missing
from finlake.jobs.job import Context, OnRequest, job, optional
from finlake.schemas.firms import INDUSTRY_INFORMATIVENESS
from finlake.schemas.settings import FirmsSettings
from finlake.udfs.firms.industries import assigned, centres_of, informativeness
from finlake.udfs.firms.ratios import PAPER_RATIOS, spellings_in, terms_of, values_of


@job(
    INDUSTRY_INFORMATIVENESS,
    inputs=["documents", optional("companies"), recent("fundamentals"), "firm_vectors"],
    unit="year",
    settings=["firms.ratios", "firms.max_age_days", "firms.seed"],
    on_request=OnRequest(),
)
def industry_informativeness(
    documents: DataFrame, companies: DataFrame, fundamentals: DataFrame, firm_vectors: DataFrame, context: Context
) -> DataFrame:
    settings = context.settings.firms
    named = {term for ratio in settings.ratios for term in terms_of(ratio)}
    coded = firm_vectors.where(F.col("sic").isNotNull())
    members = coded.select("method", "year", "firm", F.explode("doc_ids").alias("doc_id"))
    firms = firms_of(documents, companies).join(members, "doc_id", "left_semi")
    values = document_values(documents, firms, fundamentals, named or spellings_in(PAPER_RATIOS), settings.max_age_days)
    if not coded.isEmpty():
        tell_of_missing(values, fundamentals, named, "firms.ratios", context.year)
    tested, columns = partial(_tested, settings), INDUSTRY_INFORMATIVENESS.columns
    return per_group(["method", "year"], tested, columns, coded, members.join(values, "doc_id", "inner"))


def _tested(settings: FirmsSettings, firms: pa.Table, values: pa.Table) -> Iterator[Row]:
    firms = firms.sort_by("firm")
    known_at = last_known_of(firms)
    cells = values.sort_by([("doc_id", "ascending"), ("origin", "ascending")]).to_pylist()
    for ratio in dict.fromkeys(settings.ratios) or PAPER_RATIOS:
        by_firm = values_of(ratio, cells, with_spellings=not settings.ratios)
        have = firms.filter(pa.array([firm in by_firm for firm in firms["firm"].to_pylist()], pa.bool_()))
        codes, by_sic = np.unique([sic[:3] for sic in have["sic"].to_pylist()], return_inverse=True)
        if len(codes) < 2:
            continue
        vectors, own = matrix(have["vector"]), np.array([by_firm[firm] for firm in have["firm"].to_pylist()])
        by_text, _ = assigned(vectors, centres_of(vectors, len(codes), settings.seed))
        shared = {name: have[name][0].as_py() for name in ("year", "method")} | {"known_at": known_at}
        for scheme, labels in (("sic3", by_sic), ("text", by_text)):
            if found := informativeness(own, labels, settings.seed):
                yield shared | found._asdict() | {"scheme": scheme, "variable": ratio, "firms": len(own)}
