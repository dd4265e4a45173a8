"""A row is one quantity with the entity and the vector that the span model gives it."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.encoding import Encode, encoded
from finlake.jobs.common.fitting import model_rows
from finlake.jobs.job import Job, always
from finlake.jobs.numerals.masked_numerals import OWN_VECTOR, Params, encoder_params, masked_quantities
from finlake.models.firm_encoders import tuned_encoder
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.numerals import NUMERAL_ATTACHMENTS, NUMERAL_MODEL, NUMERALS
from finlake.schemas.text import SENTENCES
from finlake.store.paths import AnyPath


def numeral_attachments(
    numerals: DataFrame, sentences: DataFrame, numeral_model: DataFrame, params: Params, encode: Encode, models: AnyPath
) -> DataFrame:
    if not (fitted := numeral_model.first()):
        return model_rows(numerals, NUMERAL_ATTACHMENTS, [])
    fingerprint = fitted["fingerprint"]
    model = tuned_encoder(params.model, models / fingerprint)
    rows = encoded(encode, model, masked_quantities(numerals, sentences, params.items))
    start, end, is_found = _in_sentence(0), _in_sentence(1), F.col("vector")[2] > 0
    entity = {
        "entity": F.col("sentence").substr(start + 1, end - start),
        "entity_start": F.col("sentence_offset") + start,
        "entity_end": F.col("sentence_offset") + end,
    }
    rows = rows.withColumns(
        {
            **{name: F.when(is_found, each) for name, each in entity.items()},
            "probability": F.col("vector")[2].cast("double"),
            "fingerprint": F.lit(fingerprint),
            "vector": F.expr(OWN_VECTOR),
        }
    )
    return rows.select(*NUMERAL_ATTACHMENTS.names, REJECT_REASON.name)


def _in_sentence(place: int) -> Column:
    """The model counts the masked figure as one character."""
    offset = F.col("vector")[place].cast("int")
    is_after = offset > F.col("figure_start") - F.col("sentence_offset")
    return offset + F.when(is_after, F.col("figure_end") - F.col("figure_start") - 1).otherwise(0)


JOB = Job(
    NUMERAL_ATTACHMENTS,
    inputs=(NUMERALS, SENTENCES, NUMERAL_MODEL),
    unit="document",
    version=1,
    build=numeral_attachments,
    params=encoder_params,
    is_on_request=always,
)
