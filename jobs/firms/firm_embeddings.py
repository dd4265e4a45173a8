"""A row is one method's vector for a business section or a call, by the model of the document's year."""

from pyspark.sql import DataFrame

from finlake.jobs.common.vintages import of_its_year
from finlake.jobs.firms.embedding import ENCODERS, embedded
from finlake.jobs.firms.firm_texts import firm_texts
from finlake.jobs.job import Context, OnRequest, job
from finlake.schemas.firms import FIRM_EMBEDDINGS


@job(
    FIRM_EMBEDDINGS,
    inputs=["documents", "sections", "firm_documents", of_its_year("firm_models")],
    unit="document",
    models=ENCODERS,
    on_request=OnRequest(),
)
def firm_embeddings(
    documents: DataFrame, sections: DataFrame, firm_documents: DataFrame, firm_models: DataFrame, context: Context
) -> DataFrame:
    return embedded(firm_texts(documents, sections), firm_documents, firm_models, context)
