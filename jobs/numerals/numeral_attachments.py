"""A row is one quantity with the entity and the vector that the span model gives it."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from finlake.jobs.common.fitting import rows_of
from finlake.jobs.job import Context, OnRequest, job
from finlake.jobs.numerals.masked_numerals import OWN_VECTOR, masked_quantities
from finlake.models.roles import tuned_encoder
from finlake.schemas.columns import REJECT_REASON
from finlake.schemas.numerals import NUMERAL_ATTACHMENTS


@job(
    NUMERAL_ATTACHMENTS,
    inputs=["numerals", "sentences", "numeral_model"],
    unit="document",
    version=2,
    settings=["numerals.items"],
    models=["numerals"],
    on_request=OnRequest(),
)
def numeral_attachments(
    numerals: DataFrame, sentences: DataFrame, numeral_model: DataFrame, context: Context
) -> DataFrame:
    if not (fitted := numeral_model.first()):
        return rows_of(context, NUMERAL_ATTACHMENTS)
    fingerprint = fitted["fingerprint"]
    model = tuned_encoder(context.models["numerals"], context.fitted_models / fingerprint)
    rows = context.encode(model, masked_quantities(numerals, sentences, context.settings.numerals.items))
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
    """The offset in `vector[place]` as an offset in the sentence. The model saw the figure as one character."""
    offset = F.col("vector")[place].cast("int")
    is_after = offset > F.col("figure_start") - F.col("sentence_offset")
    return offset + F.when(is_after, F.col("figure_end") - F.col("figure_start") - 1).otherwise(0)
