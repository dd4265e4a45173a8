"""Access to the optional Spark NLP. It is not imported, and its jars are not fetched, until a setting needs it."""

from importlib import import_module, metadata

from pyspark.ml import PipelineModel, Transformer
from pyspark.sql import DataFrame

from finlake.errors import FinlakeError, UsageError


def spark_nlp_package() -> str:
    try:
        return f"com.johnsnowlabs.nlp:spark-nlp_2.13:{metadata.version('spark-nlp')}"
    except metadata.PackageNotFoundError:
        raise UsageError(
            "sentences.splitter=spark_nlp and spark_nlp.pipeline need the `spark-nlp` extra: "
            'pip install ".[spark-nlp]" in a clone'
        ) from None


def detect_sentences(paragraphs: DataFrame) -> DataFrame:
    """Adds `detected`, the rule-based detector's annotations of `text`."""
    from sparknlp.annotator import SentenceDetector
    from sparknlp.base import DocumentAssembler

    try:
        assembler = DocumentAssembler().setInputCol("text").setOutputCol("assembled")
    except TypeError as error:  # how Py4J reports a class that the JVM lacks
        raise FinlakeError(f"the running Spark session lacks Spark NLP; start it with {spark_nlp_package()}") from error
    detector = SentenceDetector().setInputCols(["assembled"]).setOutputCol("detected")
    return PipelineModel([assembler, detector]).transform(paragraphs).drop("assembled")


def load_stages(folder: str) -> list[Transformer]:
    """A saved pipeline's stages, without those that discard annotations, and set not to multiply rows."""
    import_module("sparknlp")  # it registers the Python wrappers of its Java classes
    stages = [each for each in PipelineModel.load(f"file://{folder}").stages if not each.hasParam("cleanAnnotations")]
    for stage in stages:
        if stage.hasParam("explodeSentences"):
            stage.set(stage.getParam("explodeSentences"), False)
    return stages
