from finlake.jobs.common.arrow import flat_map
from finlake.schemas.sources import DOCUMENTS


def test_an_embedded_worker_imports_the_installed_pyspark_and_searches_no_jar(spark):
    def places(row):
        import sys

        return [{"text": each} for each in (sys.modules["pyspark"].__file__, sys.modules["py4j"].__file__, *sys.path)]

    pyspark, py4j, *path = (row.text for row in flat_map(spark.range(1), places, DOCUMENTS.pick("text")).collect())
    assert ".zip" not in pyspark + py4j
    assert not [each for each in path if each.endswith(".jar")]
