"""Spark NLP with its real jar, through the installed command."""

import subprocess
import sys

import pytest

from benchmarks.splitting import has_spark_nlp_jar
from finlake.jobs.text.spark_nlp import spark_nlp_package
from tests.lakes import finlake, sql, write_jsonl

pytestmark = pytest.mark.system

SAVE = """
import sys
from finlake.settings.loading import load_settings
from finlake.engines.session import Session
from pyspark.ml import Pipeline
from sparknlp.annotator import SentenceDetector, Tokenizer
from sparknlp.base import DocumentAssembler, Finisher

with Session(load_settings(None, {"sentences.splitter": "spark_nlp"})) as session:
    empty = session.spark.createDataFrame([("",)], "body string")
    stages = [
        DocumentAssembler().setInputCol("body").setOutputCol("whole"),
        SentenceDetector().setInputCols(["whole"]).setOutputCol("sentence").setExplodeSentences(True),
        Tokenizer().setInputCols(["sentence"]).setOutputCol("token"),
        Finisher().setInputCols(["token"]),
    ]
    Pipeline(stages=stages).fit(empty).save(f"file://{sys.argv[1]}")
"""


def test_its_detector_and_a_saved_pipeline(tmp_path):
    if not has_spark_nlp_jar():
        pytest.skip(f"Maven did not fetch {spark_nlp_package()}")
    subprocess.run([sys.executable, "-c", SAVE, tmp_path / "mine"], check=True, cwd=tmp_path)
    lake, text = tmp_path / "lake", "Sales 😀 rose in May. Costs fell."
    finlake("--lake", lake, "ingest", "texts", write_jsonl(tmp_path / "a.jsonl", {"item": "7", "text": text}))
    options = ["--set", "sentences.splitter=spark_nlp", "--set", f"spark_nlp.pipeline={tmp_path / 'mine'}"]
    finlake("--lake", lake, *options, "run", "sentences", "annotations")
    found = sql(lake, "SELECT text FROM sentences ORDER BY start_offset")
    assert [row["text"] for row in found] == ["Sales 😀 rose in May.", "Costs fell."]
    tokens = sql(lake, "FROM annotations WHERE annotator = 'token' ORDER BY annotation_no")
    assert [text[row["start_offset"] : row["end_offset"]] for row in tokens] == [row["result"] for row in tokens]
    assert [row["result"] for row in tokens[-3:]] == ["Costs", "fell", "."]
