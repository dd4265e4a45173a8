"""A pipeline stage that annotates as Spark NLP's do, with UTF-16 offsets and an inclusive end, but needs no jar."""

from pyspark.ml import PipelineModel, Transformer
from pyspark.ml.param.shared import HasInputCol, HasOutputCol
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import functions as F

_ANNOTATIONS = (
    "array<struct<annotatorType:string,begin:int,end:int,result:string,metadata:map<string,string>,"
    "embeddings:array<float>>>"
)


class Clauses(Transformer, HasInputCol, HasOutputCol, DefaultParamsReadable, DefaultParamsWritable):
    """Cuts at each comma and full stop."""

    def _transform(self, rows):
        def annotate(text):
            import re

            def units(position):
                return len(text[:position].encode("utf-16-le")) // 2

            found = re.finditer(r"[^\s,.][^,.]*[,.]", text)
            return [("document", units(m.start()), units(m.end()) - 1, m[0], {"by": "stand-in"}, []) for m in found]

        return rows.withColumn(self.getOutputCol(), F.udf(annotate, _ANNOTATIONS)(self.getInputCol()))


def clauses(source, target):
    return Clauses()._set(inputCol=source, outputCol=target)


def save_pipeline(folder):
    PipelineModel([clauses("body", "clause")]).save(f"file://{folder}")
    return str(folder)
